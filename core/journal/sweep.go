package journal

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// grace is how long a new artifact may wait for the step that names it.
const grace = 10 * time.Minute

// sweep removes the artifacts that no run holds, and the half-written ones that a crash left.
func (j *Journal) sweep(ctx context.Context) error {
	entries, err := os.ReadDir(j.artifacts())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return j.explain(err)
	}
	for _, entry := range entries {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var holders int64
		err := j.ifExists(func(db *database) (err error) {
			holders, err = db.number("SELECT 1 FROM holds WHERE sha256 = ? LIMIT 1", entry.Name())
			return err
		})
		if err == nil && holders == 0 && entry.Type().IsRegular() {
			err = j.explain(discard(filepath.Join(j.artifacts(), entry.Name())))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// discard removes a file that is past its grace. Another flow may store the same content at this
// moment, so the file is first moved aside: either that flow finds it gone and writes it anew,
// or its fresh time shows here and it is moved back.
func discard(path string) error {
	if fresh(path) {
		return nil
	}
	aside := path + ".old"
	if err := os.Rename(path, aside); err != nil {
		return err
	}
	if fresh(aside) {
		return os.Rename(aside, path)
	}
	return os.Remove(aside)
}

func fresh(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()).Abs() < grace
}
