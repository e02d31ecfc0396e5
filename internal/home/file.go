package home

import (
	"errors"
	"os"
	"path/filepath"
)

// WriteFile replaces a file that only its owner can read, or in the service's folder its group too.
// A reader, or the next boot after a power cut, finds the old content or the new and never a part.
func WriteFile(path string, content []byte) error {
	dir := filepath.Dir(path)
	if err := MkdirAll(dir); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, ".new-*")
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, settle(file, 0o660), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
		return err
	}
	syncDir(dir)
	return nil
}

// Remove deletes a file for good. One that is not there is no error.
func Remove(path string) error {
	if err := os.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	syncDir(filepath.Dir(path))
	return nil
}

// syncDir does what it can: Windows and some file systems cannot sync a folder.
func syncDir(path string) {
	if dir, err := os.Open(path); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
}
