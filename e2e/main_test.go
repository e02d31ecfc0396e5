//go:build linux

package e2e

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// parallel is above the core count of a small machine, since a script mostly waits.
const parallel = "4"

// binDir holds agentkit, and the outside programs of testdata/programs.
var binDir string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if config := os.Getenv(natsConfigVar); config != "" {
		return serveNATS(config)
	}
	if err := flag.Set("test.parallel", parallel); err != nil {
		return err
	}
	if flag.Parse(); testing.Short() {
		return nil
	}
	if binDir, err = os.MkdirTemp("", "agentkit-e2e-"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", binDir, "../cmd/agentkit", "../cmd/agentkit-native", "../examples/magnitude", "../examples/rig/device", "./testdata/programs")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, output)
	}
	m.Run()
	return nil
}

func TestScripts(t *testing.T) {
	thermostat, err := filepath.Abs("../dataflow.yml")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata", Cmds: commands, RequireUniqueNames: true,
		Condition: func(program string) (bool, error) { // such as [!cc] skip
			_, err := exec.LookPath(program)
			if os.Getenv("CI") == "true" {
				return true, err
			}
			return err == nil, nil
		},
		Setup: func(env *testscript.Env) error {
			w := newWorld(env.T(), env.WorkDir)
			env.Values[worldKey{}] = w
			env.Defer(w.close)
			env.Vars = append(append(env.Vars, w.env...),
				"THERMOSTAT="+thermostat, "BIN="+binDir,
				"LED="+filepath.Join(w.home, "sim/gpio/GPIO17"), "SENSOR="+filepath.Join(w.home, "sim/temperature/sensor"))
			return nil
		},
	})
}
