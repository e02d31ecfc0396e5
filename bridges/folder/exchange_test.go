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

func TestCreateAndRenameReplaceNothing(t *testing.T) {
	f := Folder{Path: filepath.Join(t.TempDir(), "new"), MaxSize: 10}
	for _, want := range []string{"a.txt", "a (2).txt"} {
		file, err := f.Create("a.txt")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := file.WriteString(want); err != nil || file.Close() != nil || filepath.Base(file.Name()) != want || !filepath.IsAbs(file.Name()) {
			t.Fatalf("it made %s: %v", file.Name(), err)
		}
	}
	path, err := f.Rename("a (2).txt", "a.txt")
	if content, _ := os.ReadFile(path); err != nil || filepath.Base(path) != "a (3).txt" || string(content) != "a (2).txt" {
		t.Errorf("%s holds %q: %v", path, content, err)
	}
	if _, err := f.Rename("a (2).txt", "b.txt"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a file that is gone gives %v", err)
	}
	if _, err := f.Rename("a.txt", "../b.txt"); !errors.Is(err, ErrOutside) {
		t.Errorf("a name outside gives %v", err)
	}
	if _, err := f.Create("../b.txt"); !errors.Is(err, ErrOutside) {
		t.Errorf("a name outside gives %v", err)
	}
	if entries, _ := os.ReadDir(f.Path); len(entries) != 2 {
		t.Errorf("the folder holds %v", entries)
	}
}
