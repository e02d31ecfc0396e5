//go:build unix

package pipe

import (
	"os"
	"syscall"
)

// readNow takes what a non-blocking pipe holds, in one read that ignores its deadline.
func readNow(file *os.File, buffer []byte) (n int) {
	if raw, err := file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), buffer) })
	}
	return max(n, 0)
}
