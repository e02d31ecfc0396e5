package folder

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAddReplacesNothing(t *testing.T) {
	dir := t.TempDir()
	f := Folder{Path: dir, Protected: []string{filepath.Join(dir, "skills")}, MaxSize: 8}
	for _, want := range []string{"a.txt", "a (2).txt"} {
		path, size, err := f.Add("a.txt", strings.NewReader(want[:3]))
		if content, _ := os.ReadFile(path); err != nil || filepath.Base(path) != want || size != 3 || string(content) != want[:3] {
			t.Errorf("got %s, %d, %v, holding %q", path, size, err, content)
		}
	}
	for name, want := range map[string]error{"skills": ErrProtected, "../a": ErrOutside, "sub/a": ErrOutside, "very long": ErrTooLarge} {
		if _, _, err := f.Add(name, strings.NewReader(name)); !errors.Is(err, want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}
