package graph

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

// Command returns the program and arguments that start a node which has a path,
// and nil for any other. A .py file runs under its interpreter.
func (n *Node) Command() []string {
	if n.Path == "" {
		return nil
	}
	// A build may have put a bare name into the file's folder since it was loaded.
	command := []string{locate(n.folder, n.Path)}
	if isPython(n.Path) {
		command = []string{n.interpreter(), command[0]}
	}
	return append(command, n.Args...)
}

func isBare(path string) bool { return filepath.Base(path) == path }

// locate makes path absolute, unless it is a bare name that is not in the folder.
// Python would not look a script up in PATH, so a script is always in the folder.
func locate(folder, path string) string {
	full := resolve(folder, path)
	if !isBare(path) || isPython(path) {
		return full
	}
	if info, err := os.Stat(full); err == nil && !info.IsDir() {
		return full
	}
	// On Windows this tries extensions such as .exe.
	if found, err := exec.LookPath(full); err == nil {
		return found
	}
	return path
}

// MissingPrograms returns an error for each program or working folder that is
// not on this machine and should be. [Load] gives the same as warnings, since a build may yet make them.
func (f *Flow) MissingPrograms() Problems {
	r := newReport(f)
	r.checkPrograms(false)
	return r.sorted()
}

func (r *report) checkPrograms(beforeBuild bool) {
	for _, n := range r.flow.Nodes {
		if n.Remote {
			continue
		}
		if info, err := os.Stat(n.Dir); n.Dir != r.flow.Dir && (err != nil || !info.IsDir()) {
			r.add(n.at("deploy", "working_dir"), 0, beforeBuild, fmt.Sprintf("there is no folder %q", n.Dir))
		}
		at, err := n.findProgram()
		if err == nil {
			continue
		}
		message := err.Error()
		if n.Build != "" && beforeBuild {
			message += " (the node's build has yet to run)"
		}
		r.add(at, 0, beforeBuild, message)
	}
}

// findProgram returns why the node's program cannot be started, and where the file names it.
func (n *Node) findProgram() (place, error) {
	if program := n.Declared.GetProgram(); program != "" {
		if !isBare(program) {
			program = resolve(n.Dir, program)
		}
		return n.at("config"), executable(program, "PATH")
	}
	at := n.at("path")
	switch command := n.Command(); {
	case command == nil:
		return at, nil
	case !isPython(n.Path):
		return at, executable(command[0], "the file's folder or in PATH")
	default:
		if info, err := os.Stat(command[1]); err != nil || info.IsDir() {
			return at, fmt.Errorf("there is no script %q", command[1])
		}
		if n.python != "" {
			return n.at("python"), n.findInterpreter()
		}
		return at, executable(command[0], "PATH")
	}
}

// executable checks a program. searched names where a bare one has been looked for.
func executable(program, searched string) error {
	if _, err := exec.LookPath(program); err == nil {
		return nil
	}
	info, err := os.Stat(program)
	switch {
	case isBare(program):
		return fmt.Errorf("there is no program %.80q in %s", program, searched)
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no program %q", program)
	case err != nil:
		return fmt.Errorf("cannot reach the program: %w", err)
	case info.IsDir():
		return fmt.Errorf("%q is a folder, not a program", program)
	case runtime.GOOS == "windows":
		return fmt.Errorf("%q is not a program: its extension is not in PATHEXT", program)
	}
	return fmt.Errorf("%q is not executable: allow that with chmod +x", program)
}
