package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"testing"
	"testing/fstest"
)

// e2e/install unpacks only this machine's archive, which is never a zip.
func TestAZipHoldsEveryFile(t *testing.T) {
	packed, err := tree{"agentkit.exe": {content: []byte("MZ"), program: true}, "docs/cli.md": {content: []byte("#")}}.under("release").zip()
	if err != nil {
		t.Fatal(err)
	}
	opened, err := zip.NewReader(bytes.NewReader(packed), int64(len(packed)))
	if err != nil {
		t.Fatal(err)
	}
	if err := fstest.TestFS(opened, "release/agentkit.exe", "release/docs/cli.md"); err != nil {
		t.Error(err)
	}
	if content, err := fs.ReadFile(opened, "release/agentkit.exe"); err != nil || string(content) != "MZ" {
		t.Errorf("the program is %q: %v", content, err)
	}
}

func TestTheSameFilesGiveTheSameBytes(t *testing.T) {
	files := tree{}
	for i := range 30 { // enough for a map's order to differ
		files[fmt.Sprintf("folder%d/file%d", i%4, i)] = file{content: fmt.Append(nil, i)}
	}
	for name, pack := range map[string]func() ([]byte, error){
		"tar.gz": files.tarGz, "zip": files.zip, "deb": func() ([]byte, error) { return deb("arm64", files) },
	} {
		first, err := pack()
		if again, _ := pack(); err != nil || !bytes.Equal(first, again) {
			t.Errorf("%s differs between two packings: %v", name, err)
		}
	}
}
