package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"path"
	"slices"
	"time"
)

// stamp dates every file, so that a build does not depend on when it was made.
var stamp = time.Date(2026, time.January, 1, 0, 0, 0, 0, time.UTC)

type file struct {
	content []byte
	program bool
}

func (f file) mode() fs.FileMode {
	if f.program {
		return 0o755
	}
	return 0o644
}

// tree holds files by their paths.
type tree map[string]file

func join(trees ...tree) tree {
	all := tree{}
	for _, t := range trees {
		maps.Copy(all, t)
	}
	return all
}

func (t tree) under(folder string) tree {
	moved := tree{}
	for name, f := range t {
		moved[folder+"/"+name] = f
	}
	return moved
}

func (t tree) names() []string { return slices.Sorted(maps.Keys(t)) }

// tarGz lists each folder before its files, as dpkg needs, and gives all to root.
func (t tree) tarGz() ([]byte, error) {
	headers := map[string]*tar.Header{}
	for name, f := range t {
		headers[name] = &tar.Header{Typeflag: tar.TypeReg, Mode: int64(f.mode()), Size: int64(len(f.content))}
		for folder, _ := path.Split(name); folder != ""; folder, _ = path.Split(folder[:len(folder)-1]) {
			headers[folder] = &tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}
		}
	}
	var out bytes.Buffer
	squeezed := gzip.NewWriter(&out)
	archive := tar.NewWriter(squeezed)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		header := headers[name]
		header.Name, header.ModTime, header.Uname, header.Gname, header.Format = name, stamp, "root", "root", tar.FormatGNU
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(t[name].content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), squeezed.Close())
	return out.Bytes(), err
}

func (t tree) zip() ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range t.names() {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: stamp}
		header.SetMode(t[name].mode())
		entry, err := archive.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(t[name].content); err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
