package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MkdirAll makes a folder of the state folder, and any above it, with the rights that [settle] gives.
func MkdirAll(dir string) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if parent := filepath.Dir(dir); parent != dir {
		if err := MkdirAll(parent); err != nil {
			return err
		}
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		if info, statErr := os.Stat(dir); statErr == nil && info.IsDir() {
			return nil // another process made it meanwhile
		}
		return err
	}
	return settleDir(dir)
}

// OpenFile is [os.OpenFile] for a file of the state folder. It makes one that is
// missing, and its folder, with the rights that [settle] gives.
func OpenFile(path string, flag int) (*os.File, error) {
	if err := MkdirAll(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, flag|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) && flag&os.O_EXCL == 0 {
		return os.OpenFile(path, flag&^os.O_CREATE, 0)
	} else if err != nil {
		return nil, err
	}
	if err := settle(file, 0o660); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// settle gives what was just made its rights. It stays private to its owner, except in
// the service's folder, where it gets the mode shared, so that the service and its
// group can each use what the other made. What root makes in a user's folder is that user's.
func settle(made *os.File, shared fs.FileMode) error {
	dir := filepath.Dir(made.Name())
	giveToOwnerOf(dir, made)
	if inService := strings.HasPrefix(dir+"/", string(service)+"/"); inService && isShared(dir) {
		return made.Chmod(shared)
	}
	return nil
}
