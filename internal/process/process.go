// Package process starts programs in such a way that all they start can be found
// and ended, whoever is by then its parent.
package process

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
)

// Spec is a program to start. It can be handed to another process as JSON.
type Spec struct {
	// Self starts this very binary with Args, where otherwise Args[0] is the program.
	Self bool     `json:"self,omitempty"`
	Args []string `json:"args"`
	// Env is added to this process's environment.
	Env []string `json:"env,omitempty"`
	// Hide holds globs over the names of the variables that are not passed on from it.
	Hide []string `json:"hide,omitempty"`
	Dir  string   `json:"dir,omitempty"`
	CPUs []int    `json:"cpus,omitempty"`
}

func (s Spec) hides(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.ContainsFunc(s.Hide, func(glob string) bool {
		matches, _ := path.Match(glob, name)
		return matches
	})
}

// Family is a set of process trees, each with a name. Every tree has a session of
// its own, and carries its name in an environment variable that it passes on.
type Family struct {
	// Marker is the name of that variable.
	Marker string

	mu       sync.Mutex
	doomed   map[string]int
	sweeping sync.Mutex
}

// NewFamily returns a family whose marker no other has.
func NewFamily() *Family { return &Family{Marker: "AGENTKIT_TREE_" + rand.Text()} }

// Start starts a tree. The files, any of which may be nil, stay the caller's to close.
func (f *Family) Start(name string, spec Spec, stdin, stdout, stderr *os.File) (*exec.Cmd, error) {
	spec.Env = append([]string{f.Marker + "=" + name}, spec.Env...)
	return Start(spec, stdin, stdout, stderr)
}

// Find returns the path of a program, or an error that names the packages to install.
func Find(name, packages string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is not installed, or not on the PATH: run `sudo apt install %s`, or your system's equivalent", name, packages)
	}
	return path, nil
}

// Start starts a program that the terminal's signals do not reach.
func Start(spec Spec, stdin, stdout, stderr *os.File) (*exec.Cmd, error) {
	args := spec.Args
	if spec.Self {
		self, err := SelfPath()
		if err != nil {
			return nil, fmt.Errorf("find this program: %w", err)
		}
		args = append([]string{self}, args...)
	}
	if _, err := os.Stat(spec.Dir); err != nil && spec.Dir != "" {
		// The error of exec would blame the program.
		return nil, fmt.Errorf("its working folder is gone: %w", err)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir, cmd.SysProcAttr = spec.Dir, detached()
	cmd.Env = append(slices.DeleteFunc(cmd.Environ(), spec.hides), spec.Env...)
	if stdin != nil {
		cmd.Stdin = stdin
	}
	if stdout != nil {
		cmd.Stdout = stdout
	}
	if stderr != nil {
		cmd.Stderr = stderr
	}
	return cmd, startOn(cmd, spec.CPUs)
}

// Kill ends what is left of trees, given by name with their first process's id,
// or 0 where that is not known. Calls made at the same time share one search.
func (f *Family) Kill(trees map[string]int) {
	f.mu.Lock()
	if f.doomed == nil {
		f.doomed = map[string]int{}
	}
	for name, pid := range trees {
		f.doomed[name] = pid
	}
	f.mu.Unlock()

	f.sweeping.Lock()
	defer f.sweeping.Unlock()
	f.mu.Lock()
	doomed := f.doomed
	f.doomed = nil
	f.mu.Unlock()
	if len(doomed) == 0 {
		return
	}
	sweep(f.Marker, doomed)
	for _, pid := range doomed {
		if pid > 0 {
			KillGroup(pid)
		}
	}
}
