//go:build unix

package home

import (
	"io/fs"
	"os"
	"syscall"
)

// settleDir works on a descriptor, since a user who can write the folder above could
// swap the path for a link under root's hands.
func settleDir(path string) error {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer dir.Close()
	return settle(dir, SharedMode)
}

// giveToOwnerOf does what it can: some file systems have no owners.
func giveToOwnerOf(dir string, made *os.File) {
	if os.Geteuid() != 0 {
		return
	}
	// A sticky folder is everyone's, so its owner has no claim to what is in it.
	if info, err := os.Stat(dir); err == nil && info.Mode()&fs.ModeSticky == 0 {
		if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
			_ = made.Chown(int(owner.Uid), int(owner.Gid))
		}
	}
}
