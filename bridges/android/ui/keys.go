package ui

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentkit/bridges/uitree"
)

// Android's key codes.
const (
	keyBack          = 4
	key0             = 7
	keyA             = 29
	keyAlt           = 57
	keyShift         = 59
	keyTab           = 61
	keyEnter         = 66
	keyBackspace     = 67
	keyPageDown      = 93
	keyForwardDelete = 112
	keyControl       = 113
	keyMeta          = 117
	keyEnd           = 123
	keyF1            = 131
)

const (
	// chordLevel is the first API level whose "input keycombination" holds its modifiers down.
	chordLevel = 33
	// maxKeys keeps a command within what old phones take.
	maxKeys = 500
)

// codeOf returns the code of a key of [uitree.Chord], or 0.
func codeOf(key string) int {
	if len(key) == 1 {
		switch c := unicode.ToLower(rune(key[0])); {
		case 'a' <= c && c <= 'z':
			return keyA + int(c-'a')
		case '0' <= c && c <= '9':
			return key0 + int(c-'0')
		}
	} else if n, err := strconv.Atoi(strings.TrimPrefix(key, "F")); err == nil && 1 <= n && n <= 12 {
		return keyF1 + n - 1
	}
	return map[string]int{
		"Enter": keyEnter, "Tab": keyTab, "Escape": 111, " ": 62, "Backspace": keyBackspace, "Delete": keyForwardDelete,
		"ArrowUp": 19, "ArrowDown": 20, "ArrowLeft": 21, "ArrowRight": 22, "Home": 122, "End": keyEnd, "PageUp": 92, "PageDown": keyPageDown,
		"Insert": 124, "ContextMenu": 82, "Control": keyControl, "Alt": keyAlt, "Shift": keyShift, "Meta": keyMeta,
		",": 55, ".": 56, "`": 68, "-": 69, "=": 70, "[": 71, "]": 72, `\`: 73, ";": 74, "'": 75, "/": 76, "@": 77, "+": 81,
	}[key]
}

// Press sends a key, and refuses if focus no longer has the keyboard.
func (s *Screen) Press(ctx context.Context, focus uitree.ID, key uitree.Chord) error {
	return s.perform(ctx, func(g *gesture) error {
		r, size := utf8.DecodeRuneInString(key.Key)
		if size == len(key.Key) && r != ' ' && !key.Control && !key.Alt && !key.Meta && (!key.Shift || unicode.IsLetter(r)) {
			if key.Shift {
				r = unicode.ToUpper(r)
			}
			return g.character(ctx, focus, string(r))
		}
		line, err := s.keyLine(ctx, key)
		if err != nil {
			return err
		}
		if err := s.hasKeys(ctx, focus); err != nil {
			return err
		}
		return g.input(ctx, line)
	})
}

// TypeKeys is like Press, for a line of text.
func (s *Screen) TypeKeys(ctx context.Context, focus uitree.ID, text string) error {
	return s.perform(ctx, func(g *gesture) error { return g.character(ctx, focus, text) })
}

func (g *gesture) character(ctx context.Context, focus uitree.ID, text string) error {
	method, err := g.methodFor(ctx, text)
	if err != nil {
		return err
	}
	return g.write(ctx, method, focus, text, false)
}

func (s *Screen) keyLine(ctx context.Context, key uitree.Chord) (string, error) {
	code := codeOf(key.Key)
	if code == 0 {
		return "", uitree.Refuse(uitree.Malformed, "a phone has no key %q to press with a modifier", key.Key)
	}
	var codes []int
	for i, held := range [...]bool{key.Control, key.Alt, key.Shift, key.Meta} {
		if held {
			codes = append(codes, [...]int{keyControl, keyAlt, keyShift, keyMeta}[i])
		}
	}
	if codes == nil {
		return inputLine("keyevent", code), nil
	}
	api, err := s.level(ctx)
	if err == nil && api < chordLevel {
		err = uitree.Refuse(uitree.Malformed, "a key with Control, Alt, Shift or Meta needs Android 13 or later")
	}
	return inputLine("keycombination", append(codes, code)...), err
}

// hasKeys refuses unless keys would go where the latest look says.
func (s *Screen) hasKeys(ctx context.Context, focus uitree.ID) error {
	seen := locked(s, func() *sight { return s.latest })
	if seen == nil || seen.tree.Focus() != focus {
		return uitree.Refuse(uitree.Unready, "the keyboard has gone to another element")
	}
	if seen.app != seen.window.Package {
		return uitree.Refuse(uitree.Unready, "keys would not go to %.200q, whose window does not have the keyboard", seen.app)
	}
	w, err := s.front(ctx)
	if err == nil && !sameWindow(w, seen.window) {
		err = errMoved()
	}
	return err
}

// keys presses keys one after another.
func (g *gesture) keys(ctx context.Context, codes ...int) error {
	for some := range slices.Chunk(codes, maxKeys) {
		if err := g.input(ctx, inputLine("keyevent", some...)); err != nil {
			return err
		}
	}
	return nil
}
