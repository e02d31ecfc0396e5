package adbtest

import "syscall"

// endWithParent has the kernel end the server when a test is killed or times out.
func endWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
