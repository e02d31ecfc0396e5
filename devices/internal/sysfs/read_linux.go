package sysfs

import (
	"errors"
	"io/fs"
	"os"
	"strings"
	"syscall"
)

// Read reads a sysfs file without its surrounding space. It bypasses
// Go's poller, which would wait for ever on a driver that answers EAGAIN.
func Read(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	var buffer [256]byte
	for {
		n, err := syscall.Read(int(file.Fd()), buffer[:])
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if err != nil {
			return "", &fs.PathError{Op: "read", Path: path, Err: err}
		}
		return strings.TrimSpace(string(buffer[:n])), nil
	}
}
