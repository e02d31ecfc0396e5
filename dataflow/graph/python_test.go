//go:build unix

package graph

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPythonPicksTheInterpreter(t *testing.T) {
	dir, bin := t.TempDir(), t.TempDir()
	t.Setenv("PATH", bin)
	installed := write(t, bin, "pypy3", "")
	for _, name := range []string{"node.py", "own/python", "empty/file"} {
		write(t, dir, name, "")
	}
	f, problems := Load(write(t, dir, "flow.yml", `nodes:
- {id: command, path: node.py, python: pypy3}
- {id: relative, path: node.py, python: own/python}
- {id: absolute, path: node.py, python: `+installed+`}
- {id: venv, path: node.py, python: .venv, build: make}
- {id: folder, path: node.py, python: empty}
`), testKinds())
	expect(t, problems,
		`5: warning: node "venv": python: there is no venv or interpreter ".venv" beside the file or in PATH`,
		`6: warning: node "folder": python: the folder is not a working venv, as there is no program`,
	)

	inVenv := write(t, dir, ".venv/bin/python", "")
	expect(t, f.MissingPrograms(), `6: node "folder": python: the folder is not a working venv`)
	for id, want := range map[string]string{
		"command": "pypy3", "relative": filepath.Join(dir, "own/python"), "absolute": installed, "venv": inVenv,
	} {
		if got := f.Node(id).Command()[0]; got != want {
			t.Errorf("%s runs under %q, want %q", id, got, want)
		}
	}
	if fix := f.Node("venv").Explain("ModuleNotFoundError: No module named 'agentkit'"); !strings.Contains(fix, inVenv+" -m pip install") {
		t.Errorf("the fix for a missing SDK is %q", fix)
	}
	if fix := f.Node("venv").Explain("ModuleNotFoundError: No module named 'numpy'"); fix != "" {
		t.Errorf("the fix for another module is %q", fix)
	}
}

func TestOnlyAScriptTakesAnInterpreter(t *testing.T) {
	_, problems := Load(write(t, t.TempDir(), "flow.yml", "nodes:\n- {id: a, path: dynamic, python: python3}"), testKinds())
	expect(t, problems, `2: node "a": python: only a node whose path is a .py file takes an interpreter`)
}
