package bus

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

const hasDirect = true

// These calls never block. As raw ones they spare waking the runtime's monitor thread,
// which would take longer than they do.

// sendNow returns how much of data the socket took.
func sendNow(fd uintptr, data []byte) int {
	n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, fd, uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

// receiveNow reads what the socket has, and reports whether more may come.
func receiveNow(fd uintptr, into []byte) (int, bool) {
	for {
		n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, fd, uintptr(unsafe.Pointer(&into[0])), uintptr(len(into)), unix.MSG_DONTWAIT, 0, 0)
		if errno == 0 {
			return int(n), n > 0
		}
		if errno != unix.EINTR {
			return 0, errno == unix.EAGAIN
		}
	}
}

func unreadBytes(fd uintptr) int {
	n, _ := unix.IoctlGetUint32(int(fd), unix.SIOCINQ)
	return int(n)
}
