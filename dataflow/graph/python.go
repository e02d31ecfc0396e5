package graph

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

func isPython(path string) bool { return strings.EqualFold(filepath.Ext(path), ".py") }

func (l *loader) readPython(d *draft) {
	d.python = d.spec.Python
	if d.python != "" && !isPython(d.spec.Path) && !l.unusable(d, "path") {
		l.errorf(d.at("python"), "only a node whose path is a .py file takes an interpreter")
	}
}

// venv returns the folder that the python key names, or "" if it names none.
func (n *Node) venv() string {
	folder := resolve(n.folder, n.python)
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return ""
	}
	return folder
}

func defaultPython() string {
	if runtime.GOOS == "windows" {
		return "python"
	}
	return "python3"
}

// interpreter follows no links, since Python finds its venv by the path that it was started under.
func (n *Node) interpreter() string {
	inVenv := "bin/python"
	if runtime.GOOS == "windows" {
		inVenv = `Scripts\python.exe`
	}
	if n.python == "" {
		return defaultPython()
	}
	if venv := n.venv(); venv != "" {
		return filepath.Join(venv, inVenv)
	}
	return locate(n.folder, n.python)
}

// findInterpreter returns why what the python key names cannot be started.
func (n *Node) findInterpreter() error {
	interpreter := n.interpreter()
	err := executable(interpreter, "PATH")
	_, absent := os.Stat(interpreter)
	switch {
	case err == nil:
		return nil
	case n.venv() != "":
		return fmt.Errorf("the folder is not a working venv, as %w; make one with `python3 -m venv %s`", err, n.venv())
	case absent != nil:
		return fmt.Errorf("there is no venv or interpreter %.80q beside the file or in PATH; a venv is made with `python3 -m venv`", n.python)
	}
	return err
}

// Explain returns the cause and the fix of a failure that the node's program has
// printed as this line, or "" if it is none that is known.
func (n *Node) Explain(line string) string {
	if line != "ModuleNotFoundError: No module named 'agentkit'" || !isPython(n.Path) {
		return ""
	}
	return fmt.Sprintf("its Python lacks the package agentkit: run `%s -m pip install CHECKOUT/python`, "+
		"or name a venv that has it with the node's python key (see docs/python.md)", n.interpreter())
}
