package library

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"agentkit/internal/home"
)

// read returns the content of a file, or as much as shows that it is too large for a skill.
func read(path string) ([]byte, error) {
	// Opening a named pipe would block.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	content, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(io.LimitReader(content, maxHashed))
}

// write replaces a file in one step. It keeps the file's mode, and a link stays a link.
func write(path string, content []byte) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = home.WriteFile(path, content)
	}
	if err == nil {
		_ = os.Chmod(path, mode) // Some file systems have no modes.
	}
	return unwritable(filepath.Dir(path), err)
}

// unwritable words an error without the name of a temporary file.
func unwritable(dir string, err error) error {
	if err == nil {
		return nil
	}
	if inner := errors.Unwrap(err); inner != nil {
		err = inner
	}
	return fmt.Errorf("cannot write in %s (%w); make it a folder that this user can write", dir, err)
}

func previousPath(path string) string {
	return filepath.Join(filepath.Dir(path), previousDir, filepath.Base(path))
}

// keep makes old the previous version of the file at path. The one before gets the next free number.
func keep(path string, old []byte) error {
	latest := previousPath(path)
	if _, err := os.Lstat(latest); err == nil {
		for n := 1; ; n++ {
			older := filepath.Join(filepath.Dir(latest), fmt.Sprintf("%s~%d%s", stem(path), n, filepath.Ext(path)))
			if _, err := os.Lstat(older); err == nil {
				continue
			}
			if err := os.Rename(latest, older); err != nil {
				return unwritable(filepath.Dir(latest), err)
			}
			break
		}
	}
	if err := write(latest, old); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil {
		_ = os.Chmod(latest, info.Mode().Perm()) // Some file systems have no modes.
	}
	return nil
}

// replace keeps the old version first, so that no failure loses it.
func replace(path string, old, content []byte) error {
	if err := keep(path, old); err != nil {
		return err
	}
	return write(path, content)
}
