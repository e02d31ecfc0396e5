package system

import "golang.org/x/sys/unix"

func diskSpace(path string) (space, error) {
	var fs unix.Statfs_t
	if err := unix.Statfs(path, &fs); err != nil {
		return space{}, err
	}
	return space{used: (fs.Blocks - fs.Bfree) * uint64(fs.Frsize), available: fs.Bavail * uint64(fs.Frsize)}, nil
}
