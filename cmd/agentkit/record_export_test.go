package main

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestAnExportReplacesAFileOnlyOnceItIsWhole(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.csv")
	for _, step := range []struct {
		text    string
		failure error
		want    string
	}{{"first", nil, "first"}, {"half", errors.New("the disk is full"), "first"}, {"second", nil, "second"}} {
		err := writeWhole(path, true, func(out io.Writer) error {
			_, err := io.WriteString(out, step.text)
			return errors.Join(err, step.failure)
		})
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(filepath.Dir(path))
		if !errors.Is(err, step.failure) || string(got) != step.want || len(files) != 1 {
			t.Errorf("writing %q gave %v, and left %q among %d files", step.text, err, got, len(files))
		}
	}
}
