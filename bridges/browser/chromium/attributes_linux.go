package chromium

import "syscall"

// attributes has the kernel end a browser whose parent dies, even one too stuck to notice its pipes.
func attributes(keptProfile bool) *syscall.SysProcAttr {
	signal := syscall.SIGKILL
	if keptProfile {
		signal = syscall.SIGTERM
	}
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: signal}
}
