// Package folder reads and writes the files below one folder, and no others.
package folder

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// The reasons for which a file is refused.
var (
	ErrOutside   = errors.New("it leads out of the node's folder; give a path below that folder")
	ErrProtected = errors.New("it belongs to the dataflow file, the skills or the state folder")
	ErrNotFile   = errors.New("it does not name a plain file")
	ErrTooLarge  = errors.New("over the size limit")
)

// ErrPartial marks the one failure after which a file is not as it was.
var ErrPartial = errors.New("a part may have been written")

// Folder is a folder and its limits. It is made when it is first written to.
type Folder struct {
	Path string
	// Protected holds absolute paths of files and folders that are neither read nor written.
	Protected []string
	// MaxSize bounds each file.
	MaxSize int64
}

// Read returns a file's content.
func (f Folder) Read(name string) ([]byte, error) {
	dir, below, err := f.locate(name)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }() // it holds nothing unwritten
	if _, err := plainFile(root, below); err != nil {
		return nil, err
	}
	return f.read(root, below)
}

// Write replaces a file. A reader, or the next boot, finds the old content or the new.
func (f Folder) Write(name string, content []byte) error {
	if err := f.fits(int64(len(content))); err != nil {
		return err
	}
	return f.change(name, func(root *os.Root, below string, old fs.FileInfo) error {
		return replace(root, below, old, content)
	})
}

// Append adds to a file, which need not exist, and returns its new size.
func (f Folder) Append(name string, content []byte) (size int64, err error) {
	err = f.change(name, func(root *os.Root, below string, old fs.FileInfo) error {
		if size = int64(len(content)); old != nil {
			size += old.Size()
		}
		switch err := f.fits(size); {
		case err != nil:
			return err
		case old == nil:
			return replace(root, below, nil, content)
		case !mayHaveOtherNames(old):
			return extend(root, below, old.Size(), content)
		}
		before, err := f.read(root, below)
		if err != nil {
			return err
		}
		return replace(root, below, old, append(before, content...))
	})
	return size, err
}

// Update passes a file's content, which is empty if there is no file, through edit.
// It writes only what was added, where that is all that changed.
func (f Folder) Update(name string, edit func(old []byte) ([]byte, error)) error {
	old, err := f.Read(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	content, err := edit(old)
	if err != nil || bytes.Equal(content, old) {
		return err
	}
	if added, ok := bytes.CutPrefix(content, old); ok {
		_, err = f.Append(name, added)
		return err
	}
	return f.Write(name, content)
}

func (f Folder) fits(size int64) error {
	if size > f.MaxSize {
		return fmt.Errorf("%w of %d bytes", ErrTooLarge, f.MaxSize)
	}
	return nil
}

func (f Folder) read(root *os.Root, below string) ([]byte, error) {
	file, err := root.Open(below)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, f.MaxSize+1))
	return content, errors.Join(err, f.fits(int64(len(content))))
}

// change makes the folders above a file and calls write, with a nil old if the file is new.
func (f Folder) change(name string, write func(root *os.Root, below string, old fs.FileInfo) error) error {
	dir, below, err := f.locate(name)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }() // it holds nothing unwritten
	if err := root.MkdirAll(filepath.Dir(below), 0o777); err != nil {
		return err
	}
	old, err := plainFile(root, below)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if old != nil && old.Mode().Perm()&0o222 == 0 {
		return fmt.Errorf("it is read-only: %w", fs.ErrPermission) // a rename would not care
	}
	return write(root, below, old)
}

// plainFile refuses folders, and pipes and devices, which could block for ever.
func plainFile(root *os.Root, below string) (fs.FileInfo, error) {
	info, err := root.Lstat(below)
	if err == nil && !info.Mode().IsRegular() {
		return nil, ErrNotFile
	}
	return info, err
}

func replace(root *os.Root, below string, old fs.FileInfo, content []byte) error {
	draft := filepath.Join(filepath.Dir(below), ".new-"+rand.Text())
	file, err := root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if old != nil {
		_ = file.Chmod(old.Mode().Perm()) // FAT has no modes
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = root.Rename(draft, below)
	}
	if err != nil {
		_ = root.Remove(draft)
		return err
	}
	if parent, err := root.Open(filepath.Dir(below)); err == nil {
		_ = parent.Sync() // not every system can sync a folder
		parent.Close()
	}
	return nil
}

// extend writes in place, which spares an SD card, and takes back a write that fails.
func extend(root *os.Root, below string, size int64, content []byte) error {
	file, err := root.OpenFile(below, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	defer file.Close() // Sync has reported all that could go wrong
	if _, err = file.Write(content); err == nil {
		err = file.Sync()
	}
	if err != nil && file.Truncate(size) != nil {
		return fmt.Errorf("%w; %w", err, ErrPartial)
	}
	return err
}
