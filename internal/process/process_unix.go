//go:build unix

package process

import (
	"errors"
	"syscall"
)

func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Terminate asks one process to end.
func Terminate(pid int) { _ = syscall.Kill(pid, syscall.SIGTERM) }

// KillGroup ends the process group that pid leads, frozen or not.
func KillGroup(pid int) { _ = syscall.Kill(-pid, syscall.SIGKILL) }

// Alive reports whether a process exists.
func Alive(pid int) bool {
	return pid > 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}

// Shell returns the arguments that run a script, up to its first line that fails.
func Shell(script string) []string { return []string{"/bin/sh", "-ec", script} }
