package atspi

import (
	"net"
	"syscall"
)

// peerOf returns the id of the process that listens at a Unix socket's other end, or 0.
func peerOf(socket net.Conn) (pid int) {
	unix, ok := socket.(*net.UnixConn)
	if !ok {
		return 0
	}
	if raw, err := unix.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if peer, err := syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED); err == nil {
				pid = int(peer.Pid)
			}
		})
	}
	return pid
}
