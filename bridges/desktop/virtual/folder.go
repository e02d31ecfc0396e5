package virtual

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"github.com/gofrs/flock"
)

const (
	folderPattern = "display-agentkit-*"
	// authorityFile is written only once its folder is claimed.
	authorityFile = "Xauthority"
)

// makeFolder keeps a socket's path within its 108 bytes, and free of what a bus address would have to escape.
// The claim on the folder says that it is in use, also to systemd's cleaner of temporary files.
func makeFolder(parent string) (dir string, claim *flock.Flock, err error) {
	parent, err = filepath.Abs(cmp.Or(parent, os.TempDir()))
	if err != nil || !regexp.MustCompile(`^[\w/.-]{1,56}$`).MatchString(parent) {
		parent = "/tmp"
	}
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return "", nil, err
	}
	removeAbandoned(parent)
	if dir, err = os.MkdirTemp(parent, folderPattern); err != nil {
		return "", nil, err
	}
	claim = claimOn(dir)
	if err := claim.Lock(); err != nil {
		return "", nil, errors.Join(err, os.Remove(dir))
	}
	return dir, claim, nil
}

func claimOn(dir string) *flock.Flock { return flock.New(dir, flock.SetFlag(os.O_RDONLY)) }

// removeAbandoned removes the folders of displays whose owners were killed.
func removeAbandoned(parent string) {
	used, _ := filepath.Glob(filepath.Join(parent, folderPattern, authorityFile))
	for _, authority := range used {
		dir := filepath.Dir(authority)
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			continue
		}
		claim := claimOn(dir)
		if free, _ := claim.TryLock(); free {
			_ = os.RemoveAll(dir) // the next start tries again
			_ = claim.Close()
		}
	}
}
