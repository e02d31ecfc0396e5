package kernel

import (
	"context"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"agentkit/e2e/kernel/machine"
)

const (
	rig = machine.Rig("../../.cache/kernel/rig")

	// pollInterval leaves most of the guest's one core to the flow.
	pollInterval = 100 * time.Millisecond
)

// patience bounds every wait. It is long because a busy host slows the
// guest down, and only a failing test ever uses it up.
var patience = 90 * time.Second

var agentkitBinary = sync.OnceValues(func() ([]byte, error) {
	return machine.Build(context.Background(), "agentkit/cmd/agentkit")
})

// guest is a machine in the hands of one test, which any error fails.
type guest struct {
	*testing.T
	machine *machine.Machine
}

// boot gives a test a machine of its own, with agentkit on its PATH, and runs
// the scripts that attach its hardware.
func boot(t *testing.T, hardware ...string) guest {
	t.Helper()
	return bootWith(t, nil, hardware...)
}

// bootWith is [boot] with further arguments for QEMU, which add devices.
func bootWith(t *testing.T, qemuArgs []string, hardware ...string) guest {
	t.Helper()
	return bootHolding(t, machine.Files{}, qemuArgs, hardware...)
}

// bootHolding is [bootWith] with further files in the guest.
func bootHolding(t *testing.T, files machine.Files, qemuArgs []string, hardware ...string) guest {
	t.Helper()
	if testing.Short() {
		t.Skip("boots a kernel, which -short leaves out")
	}
	if err := rig.Check(); err != nil {
		stop := t.Skipf
		if os.Getenv("CI") == "true" {
			stop = t.Fatalf
		}
		stop("the kernel rig is absent (%v): run e2e/kernel/setup.sh", err)
	}
	t.Parallel()

	binary, err := agentkitBinary()
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	files["bin/agentkit"] = binary
	m, err := rig.Boot(ctx, files, qemuArgs...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("console:\n%s", m.Console())
		}
		if err := m.Close(); err != nil {
			t.Error(err)
		}
	})
	g := guest{t, m}
	for _, script := range hardware {
		g.sh(script)
	}
	return g
}

// run runs a subtest on the same machine.
func (g guest) run(name string, test func(guest)) {
	g.Run(name, func(t *testing.T) { test(guest{t, g.machine}) })
}

// deadline outlives the test's own context, so that clean-ups can use the guest.
func (g guest) deadline() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(g.Context()), patience)
}

func (g guest) wait(job *machine.Job) machine.Result {
	g.Helper()
	ctx, cancel := g.deadline()
	defer cancel()
	result, err := job.Wait(ctx)
	if err != nil {
		g.Fatal(err)
	}
	return result
}

// try runs a script that may fail.
func (g guest) try(script string) machine.Result {
	g.Helper()
	return g.wait(g.machine.Start(script))
}

// sh runs a script that must succeed, and returns its trimmed output.
func (g guest) sh(script string) string {
	g.Helper()
	result := g.try(script)
	if result.Code != 0 {
		g.Fatalf("%s: %s", script, result)
	}
	return strings.TrimSpace(result.Stdout)
}

// eventually waits until check holds. What check last saw goes into the failure.
func (g guest) eventually(what string, check func() (saw any, ok bool)) {
	g.Helper()
	for start := time.Now(); ; time.Sleep(pollInterval) {
		saw, ok := check()
		if ok {
			return
		}
		if time.Since(start) > patience {
			g.Fatalf("gave up waiting for %s; last saw: %v", what, saw)
		}
	}
}

// wantFailure checks that a command exited 1 and said each of the phrases.
func (g guest) wantFailure(result machine.Result, phrases ...string) {
	g.Helper()
	if result.Code != 1 {
		g.Errorf("want exit status 1, got %s", result)
	}
	for _, phrase := range phrases {
		if !strings.Contains(result.Stdout+result.Stderr, phrase) {
			g.Errorf("want %q in: %s", phrase, result)
		}
	}
}
