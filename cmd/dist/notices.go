package main

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const noticesFile = "THIRD-PARTY-NOTICES.txt"

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)

// notices gathers the licences of Go and of each module that is linked into the
// programs. Most of them demand that they go with a binary.
func notices(programs tree) (tree, error) {
	modules := map[string]bool{}
	for name, program := range programs {
		info, err := buildinfo.Read(bytes.NewReader(program.content))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, module := range info.Deps {
			modules[module.Path] = true
		}
	}
	root, err := goTool(nil, "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	folders, err := goTool(nil, slices.Concat([]string{"list", "-m", "-f", "{{.Path}} {{.Version}}\t{{.Dir}}"}, slices.Sorted(maps.Keys(modules)))...)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for line := range strings.Lines("Go\t" + string(root) + string(folders)) {
		title, dir, _ := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		if err := addNotices(&text, title, dir); err != nil {
			return nil, fmt.Errorf("the licence of %s: %w", title, err)
		}
	}
	return tree{noticesFile: {content: text.Bytes()}}, nil
}

func addNotices(text *bytes.Buffer, title, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	before := text.Len()
	for _, entry := range entries {
		if entry.IsDir() || !noticeName.MatchString(entry.Name()) {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		fmt.Fprintf(text, "===== %s: %s\n\n%s\n", title, entry.Name(), content)
	}
	// Some systems package Go with its licence elsewhere.
	if text.Len() == before {
		fmt.Fprintf(text, "===== %s\n\nIts folder holds no licence file; see its home page.\n\n", title)
	}
	return nil
}
