//go:build !unix

package link

import (
	"os"
	"syscall"
)

func ownGroup() *syscall.SysProcAttr { return nil }

func hangUp(shell *os.Process) { kill(shell) }

func kill(shell *os.Process) { _ = shell.Kill() }

func exitStatus(state *os.ProcessState) int { return state.ExitCode() }
