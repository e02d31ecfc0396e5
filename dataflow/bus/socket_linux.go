package bus

import (
	"errors"
	"net"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hasDirect = true

// detach closes conn, and returns its socket as a file that the runtime does not poll.
func detach(conn *net.UnixConn) (*os.File, error) {
	defer func() { _ = conn.Close() }()
	raw, _ := conn.SyscallConn() // fails only for a nil conn
	var fd int
	var err error
	if closed := raw.Control(func(own uintptr) { fd, err = unix.FcntlInt(own, unix.F_DUPFD_CLOEXEC, 0) }); closed != nil || err != nil {
		return nil, errors.Join(closed, err)
	}
	_ = unix.SetNonblock(fd, false) // fails only for a bad descriptor
	return os.NewFile(uintptr(fd), "direct"), nil
}

// sendNow returns how much of data the socket took. It never blocks, and as a raw call
// spares waking the runtime's monitor thread, which would take longer than it does.
func sendNow(fd int, data []byte) int {
	n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), unix.MSG_NOSIGNAL|unix.MSG_DONTWAIT, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

// receiveNow reads what the socket has, and reports whether more may come. It is no raw
// call, since only that monitor can interrupt a handler that computes, as for a halt.
func receiveNow(fd int, into []byte) (int, bool) {
	for {
		n, _, errno := unix.Syscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(&into[0])), uintptr(len(into)), unix.MSG_DONTWAIT, 0, 0)
		if errno == 0 {
			return int(n), n > 0
		}
		if errno != unix.EINTR {
			return 0, errno == unix.EAGAIN
		}
	}
}

func unreadBytes(fd int) int {
	n, _ := unix.IoctlGetUint32(fd, unix.SIOCINQ)
	return int(n)
}

// shutDown wakes all who wait on a socket. The far end can still read what it was sent.
func shutDown(fd int) { _ = unix.Shutdown(fd, unix.SHUT_RDWR) }
