package led_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/led"
)

// awaitState reads states until the wanted one, and checks the simulated line's level.
func awaitState(t *testing.T, n *nodetest.Node, state bool, level string) {
	t.Helper()
	for nodetest.Next[bool](n, "state") != state {
		continue
	}
	wantLevel(t, n, level)
}

func wantLevel(t *testing.T, n *nodetest.Node, level string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(n.SimDir, "gpio", "GPIO17")); strings.TrimSpace(string(got)) != level {
		t.Fatalf("the level is %q (%v), want %s", got, err, level)
	}
}

func TestActiveLowIsHighWhenOff(t *testing.T) {
	n := nodetest.Start(t, led.Kind, nodetest.Setup{Config: map[string]any{"line": "17", "active_low": true}})
	awaitState(t, n, false, "1")
	n.Send("set", true)
	awaitState(t, n, true, "0")
	if got, err := nodetest.Call[map[string]any](n, "get", nil); err != nil || got["state"] != true {
		t.Errorf("got %v, %v", got, err)
	}
	if err := n.Stop(); err != nil {
		t.Fatal(err)
	}
	awaitState(t, n, false, "1")
}

func TestGarbageDoesNotHoldOffTheTimeout(t *testing.T) {
	n := nodetest.Start(t, led.Kind, nodetest.Setup{
		Config: map[string]any{"line": "GPIO17", "on_fault": true}, InputTimeout: 50 * time.Millisecond,
	})
	n.AwaitTimeout("set")
	awaitState(t, n, true, "1")
	n.Send("set", "maybe")
	n.FailInput("set")
	if got, err := nodetest.Call[map[string]any](n, "get", nil); err != nil || got["cause"] != "fault" {
		t.Errorf("got %v, %v", got, err)
	}
	if err := n.Stop(); err != nil || !strings.Contains(n.Logs(), "refused a command from test/set") {
		t.Errorf("got %v and:\n%s", err, n.Logs())
	}
	wantLevel(t, n, "0")
}

func TestLineIsRequired(t *testing.T) {
	if _, err := nodetest.Try(t, led.Kind, nodetest.Setup{}); err == nil || !strings.Contains(err.Error(), "config.line") {
		t.Errorf("got %v", err)
	}
}
