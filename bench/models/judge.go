package main

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// wanted is all that a task should change or tell. Any other change is wrong.
type wanted struct {
	// on lists the pins that must be high, in order.
	on []string
	// file must hold text and nothing else, or else mention number.
	file, text, number string
	// answer is a number that the answer must mention, and decoys are numbers that it must not.
	answer  string
	decoys  []string
	tickets []string
}

// world is what a task left behind. Only the answer comes from AgentKit.
type world struct {
	on []string
	// files holds those that were made, changed or removed, by their path from the file node's folder.
	files   map[string]string
	tickets []string
	answer  string
}

// fault says what is wrong with the world, or returns "".
func (want wanted) fault(got world) string {
	if !slices.Equal(got.on, want.on) {
		return fmt.Sprintf("pins on: %v, not %v", got.on, want.on)
	}
	if !slices.Equal(got.tickets, want.tickets) {
		return fmt.Sprintf("tickets: %q, not %q", got.tickets, want.tickets)
	}
	for _, name := range slices.Sorted(maps.Keys(got.files)) {
		if name != want.file {
			return name + " was changed"
		}
	}
	switch text, written := got.files[want.file]; {
	case want.file != "" && !written:
		return want.file + " was not written"
	case want.text != "" && !strings.EqualFold(strings.TrimSpace(text), want.text),
		want.number != "" && !mentions(text, want.number):
		return fmt.Sprintf("%s holds %.40q", want.file, text)
	case want.answer != "" && !mentions(got.answer, want.answer):
		return "the answer lacks " + want.answer
	}
	for _, decoy := range want.decoys {
		if mentions(got.answer, decoy) {
			return "the answer also has " + decoy
		}
	}
	return ""
}

// mentions compares whole numbers by value, so that 23.40 is 23.4 and 147 is not 47.
func mentions(text, number string) bool {
	want, err := strconv.ParseFloat(number, 64)
	return err == nil && slices.ContainsFunc(regexp.MustCompile(`-?\d+(\.\d+)?`).FindAllString(text, -1), func(found string) bool {
		got, err := strconv.ParseFloat(found, 64)
		return err == nil && got == want
	})
}

// highPins reads the simulated board's folder of lines.
func highPins(dir string) ([]string, error) {
	levels, err := readTree(dir)
	maps.DeleteFunc(levels, func(_, level string) bool { return strings.TrimSpace(level) != "1" })
	return slices.Sorted(maps.Keys(levels)), err
}

// changes returns the files that differ, with no text for those that are gone.
func changes(before, after map[string]string) map[string]string {
	changed := maps.Clone(after)
	for name, text := range before {
		if now, kept := after[name]; !kept {
			changed[name] = ""
		} else if now == text {
			delete(changed, name)
		}
	}
	return changed
}

func readTree(dir string) (map[string]string, error) {
	texts := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := os.ReadFile(filepath.Join(dir, name))
		texts[name] = string(text)
		return err
	})
	return texts, err
}
