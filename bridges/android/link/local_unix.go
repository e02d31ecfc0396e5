//go:build unix

package link

import (
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func hangUp(shell *os.Process) { _ = syscall.Kill(-shell.Pid, syscall.SIGHUP) }

func kill(shell *os.Process) { _ = syscall.Kill(-shell.Pid, syscall.SIGKILL) }

func exitStatus(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
