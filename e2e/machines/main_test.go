//go:build linux

package machines

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"agentkit/e2e/machines/lab"
)

const (
	// parallel is above the core count of a small machine, since the tests mostly wait.
	parallel = "4"
	binVar   = "AGENTKIT_TEST_BIN"
)

var (
	// binDir holds agentkit and the probes. It is the boards' folder of programs too.
	// Setting the variable tests programs that are already built.
	binDir = os.Getenv(binVar)
	// noLab says why the tests that need hosts cannot run.
	noLab error
)

func TestMain(m *testing.M) {
	code, err := runInLab(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

// runInLab builds the programs, and then starts the tests again inside a lab.
func runInLab(m *testing.M) (int, error) {
	inside := lab.Inside()
	if err := flag.Set("test.parallel", parallel); err != nil {
		return 0, err
	}
	if flag.Parse(); inside || testing.Short() {
		return m.Run(), nil
	}
	if noLab = lab.Check(); noLab != nil {
		return m.Run(), nil
	}
	if binDir != "" {
		return lab.Enter()
	}
	dir, err := os.MkdirTemp("", "agentkit-machines-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", dir, "../../cmd/agentkit", "./testdata/probe")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("build: %w\n%s", err, output)
	}
	return lab.Enter(binVar + "=" + dir)
}

func needLab(t *testing.T) {
	t.Helper()
	switch {
	case testing.Short():
		t.Skip("builds and runs the binary")
	case noLab != nil && os.Getenv("CI") == "true":
		t.Fatal(noLab)
	case noLab != nil:
		t.Skip(noLab)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
