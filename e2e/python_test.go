//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestPython runs the scripts of the folder python, whose nodes are in python/nodes.
func TestPython(t *testing.T) {
	runPython(t, "dev", testscript.Params{Dir: "python"})
}

func TestPythonWithOldestDependencies(t *testing.T) {
	runPython(t, "oldest", testscript.Params{Files: []string{"python/payloads.txtar"}})
}

// On Linux the SDK needs nats-py only for an external server. Elsewhere it always does, as here at its lower bound.
func TestPythonAsOnOtherSystems(t *testing.T) {
	runPython(t, "oldest", testscript.Params{Files: []string{"python/payloads.txtar", "python/cut_off.txtar"}}, "e2e/python/elsewhere")
}

// pythonEnv returns the folder of an environment that e2e/pip.sh has made.
func pythonEnv(t *testing.T, name string) string {
	t.Helper()
	venv, err := filepath.Abs("../.cache/python/" + name)
	check(t, err)
	if _, err := os.Stat(filepath.Join(venv, "requirements.txt")); err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skipf("needs the Python environment that `e2e/pip.sh python/requirements-%s.txt %[1]s` makes", name)
	}
	return venv
}

// runPython puts the SDK and these further folders of the repository on Python's path.
func runPython(t *testing.T, environment string, scripts testscript.Params, folders ...string) {
	t.Parallel()
	root, err := filepath.Abs("..")
	check(t, err)
	venv := pythonEnv(t, environment)
	path := filepath.Join(root, "python/src")
	for _, folder := range folders {
		path += ":" + filepath.Join(root, folder)
	}
	scripts.Cmds = commands
	scripts.Setup = func(env *testscript.Env) error {
		w := newWorld(env.T(), env.WorkDir)
		w.env = append(w.env, "PYTHONPATH="+path, "VENV="+venv, "ROOT="+root)
		// For pip, which may have been told where its index is.
		for _, variable := range os.Environ() {
			if match(`^(PIP_\w+|HOME|SSL_CERT_FILE|(?i:https?_proxy))=`, variable) == nil {
				w.env = append(w.env, variable)
			}
		}
		env.Values[worldKey{}] = w
		env.Defer(w.close)
		env.Vars = append(env.Vars, w.env...)
		return os.CopyFS(env.WorkDir, os.DirFS("python/nodes"))
	}
	testscript.Run(t, scripts)
}
