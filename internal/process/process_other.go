//go:build !linux

package process

import (
	"errors"
	"os"
	"os/exec"
)

// SelfPath returns a path that starts this program again.
func SelfPath() (string, error) { return os.Executable() }

func startOn(cmd *exec.Cmd, cpus []int) error {
	if len(cpus) > 0 {
		return errors.New("cpu_affinity needs Linux; remove it")
	}
	return cmd.Start()
}

// sweep needs /proc. Elsewhere a tree is its process group.
func sweep(string, map[string]int) {}

// RunTied is cmd.Run, since only Linux can tie a helper to this process.
func RunTied(cmd *exec.Cmd) error { return cmd.Run() }
