package virtual

import "syscall"

// endWithParent uses SIGTERM, on which each program removes its socket and ends what it started.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
