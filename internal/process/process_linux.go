package process

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"

	"golang.org/x/sys/unix"
)

// SelfPath returns a path that starts this program again. It still works after the binary
// was deleted or replaced by an upgrade. It prefers the real path, which is what ps shows.
func SelfPath() (string, error) {
	const running = "/proc/self/exe"
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	onDisk, diskErr := os.Stat(path)
	inMemory, memoryErr := os.Stat(running)
	if memoryErr == nil && (diskErr != nil || !os.SameFile(onDisk, inMemory)) {
		return running, nil
	}
	return path, nil
}

// startOn forks from a thread that is pinned, so that all of the child's threads are.
func startOn(cmd *exec.Cmd, cpus []int) error {
	if len(cpus) == 0 {
		return cmd.Start()
	}
	started := make(chan error)
	go func() {
		runtime.LockOSThread() // never unlocked: the thread ends with the goroutine
		var set unix.CPUSet
		for _, cpu := range cpus {
			set.Set(cpu)
		}
		if err := unix.SchedSetaffinity(0, &set); err != nil {
			started <- fmt.Errorf("cpu_affinity %v: %w; this machine has %d CPUs, counted from 0", cpus, err, runtime.NumCPU())
			return
		}
		started <- cmd.Start()
	}()
	return <-started
}

// RunTied is cmd.Run for a helper that is killed when this process ends, however it does.
func RunTied(cmd *exec.Cmd) error {
	// To the kernel the parent is this thread, which must therefore last.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &unix.SysProcAttr{Pdeathsig: unix.SIGKILL}
	return cmd.Run()
}
