package chromium

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/gofrs/flock"
)

const (
	scratchPrefix = "agentkit-browser-"
	// scratchLock is locked for as long as the folder's maker lives.
	scratchLock = "lock"
	// scratchProfile is made once the lock is held, and is the temporary profile.
	scratchProfile = "profile"
)

// scratch is a private folder for all that one browser writes and nobody keeps.
type scratch struct {
	dir  string
	lock *flock.Flock
}

func scratchRoot() string {
	// Chromium binds a socket some 75 bytes below this, and a socket's path has room for 107.
	if root := os.TempDir(); runtime.GOOS != "linux" || len(root) <= 30 {
		return root
	}
	return "/tmp"
}

func newScratch() (*scratch, error) {
	dir, err := os.MkdirTemp(scratchRoot(), scratchPrefix)
	if err != nil {
		return nil, fmt.Errorf("making the browser's temporary folder: %w", err)
	}
	s := &scratch{dir, flock.New(filepath.Join(dir, scratchLock))}
	if err = s.lock.Lock(); err == nil {
		err = os.Mkdir(filepath.Join(dir, scratchProfile), 0o700)
	}
	if err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s *scratch) remove() error {
	return errors.Join(s.lock.Close(), os.RemoveAll(s.dir))
}

// sweep removes the folders of this user's processes that were killed.
func sweep() {
	root := scratchRoot()
	entries, _ := os.ReadDir(root)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), scratchPrefix) {
			continue
		}
		dir := filepath.Join(root, entry.Name())
		if info, err := entry.Info(); err != nil || !ours(info) {
			continue
		}
		if _, err := os.Lstat(filepath.Join(dir, scratchProfile)); err != nil {
			continue
		}
		s := scratch{dir, flock.New(filepath.Join(dir, scratchLock))}
		if free, _ := s.lock.TryLock(); free {
			_ = s.remove() // The next start tries again.
		}
	}
}
