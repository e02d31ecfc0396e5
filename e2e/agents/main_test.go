//go:build linux

package agents

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// binDir holds agentkit, and the site of examples/ticket.
var binDir string

func TestMain(m *testing.M) {
	if err := buildAndRun(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func buildAndRun(m *testing.M) (err error) {
	if flag.Parse(); testing.Short() {
		return nil
	}
	if binDir, err = os.MkdirTemp("", "agentkit-agents-"); err != nil {
		return err
	}
	defer os.RemoveAll(binDir)
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s", "-o", binDir, "../../cmd/agentkit", "../../examples/ticket/site")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build: %w\n%s", err, output)
	}
	m.Run()
	return nil
}
