package folder

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// maxNamesakes bounds the search for a free name.
const maxNamesakes = 10000

// Locate returns the absolute path, free of links, that a name leads to. It need not exist.
func (f Folder) Locate(name string) (string, error) {
	dir, below, err := f.locate(name)
	return filepath.Join(dir, below), err
}

// Lend returns the absolute path of a file that Read would read, for another program to open.
func (f Folder) Lend(name string) (string, error) {
	path, err := f.Locate(name)
	if err != nil {
		return "", err
	}
	info, err := os.Lstat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", ErrNotFile
	}
	return path, f.fits(info.Size())
}

// Add writes a new file at the top of the folder, and replaces none: where "a.txt" is taken,
// it tries "a (2).txt" and so on. It returns the file's absolute path.
func (f Folder) Add(name string, content io.Reader) (path string, size int64, err error) {
	draft := ".new-" + rand.Text()
	err = f.change(draft, func(root *os.Root, _ string, _ fs.FileInfo) error {
		file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err != nil {
			return err
		}
		defer func() { _ = root.Remove(draft) }() // it is gone if all went well
		size, err = io.Copy(file, io.LimitReader(content, f.MaxSize+1))
		if err = errors.Join(err, f.fits(size), file.Sync(), file.Close()); err != nil {
			return err
		}
		if name, err = f.reserve(root, name); err != nil {
			return err
		}
		path = filepath.Join(root.Name(), name)
		return root.Rename(draft, name)
	})
	return path, size, err
}

// Create makes an empty file, named as by Add, for a writer whose work is of use even if it is
// cut short. The writer keeps to MaxSize itself. The file's Name is its absolute path.
func (f Folder) Create(name string) (file *os.File, err error) {
	err = f.change(".new-"+rand.Text(), func(root *os.Root, _ string, _ fs.FileInfo) error {
		if name, err = f.reserve(root, name); err == nil {
			file, err = root.OpenFile(name, os.O_WRONLY, 0)
		}
		return err
	})
	return file, err
}

// Rename gives a file another name, which is chosen as by Add. It returns the new absolute path.
func (f Folder) Rename(old, name string) (path string, err error) {
	err = f.change(old, func(root *os.Root, below string, info fs.FileInfo) error {
		if info == nil {
			return fs.ErrNotExist
		}
		if name, err = f.reserve(root, name); err != nil {
			return err
		}
		path = filepath.Join(root.Name(), name)
		return root.Rename(below, name)
	})
	return path, err
}

// reserve makes an empty file, since a rename would replace one that came in the meantime.
func (f Folder) reserve(root *os.Root, wanted string) (string, error) {
	if wanted != filepath.Base(wanted) || !filepath.IsLocal(wanted) {
		return "", ErrOutside
	}
	extension := filepath.Ext(wanted)
	for n := 1; n <= maxNamesakes; n++ {
		name := wanted
		if n > 1 {
			name = fmt.Sprintf("%s (%d)%s", strings.TrimSuffix(wanted, extension), n, extension)
		}
		if _, err := root.Lstat(name); err == nil {
			continue
		}
		if _, _, err := f.locate(name); err != nil {
			return "", err
		}
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
		if err == nil {
			return name, file.Close()
		}
		if !errors.Is(err, fs.ErrExist) {
			return "", err
		}
	}
	return "", fmt.Errorf("the folder already has %d files named like %s", maxNamesakes, wanted)
}
