package relay_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/relay"
)

// awaitState reads states until the wanted one, and returns when that was.
func awaitState(n *nodetest.Node, state bool) time.Time {
	for nodetest.Next[bool](n, "state") != state {
		continue
	}
	return time.Now()
}

func level(n *nodetest.Node) string {
	text, _ := os.ReadFile(filepath.Join(n.SimDir, "gpio", "GPIO17"))
	return string(text)
}

func TestMinOffDelaysOnlySwitchingOn(t *testing.T) {
	t.Parallel()
	const minOff = 300 * time.Millisecond
	offAt := time.Now()
	n := nodetest.Start(t, relay.Kind, nodetest.Setup{Config: map[string]any{"line": "pin 11", "active_low": true, "min_off": minOff.String()}, Inputs: []string{"set"}})
	for range 2 {
		n.Send("set", true)
		if rest := awaitState(n, true).Sub(offAt); rest < minOff || level(n) != "0\n" {
			t.Fatalf("on after %s, at level %q", rest, level(n))
		}
		offAt = time.Now()
		if got, err := nodetest.Call[map[string]any](n, "set", map[string]any{"state": false}); err != nil || got["state"] != false || level(n) != "1\n" {
			t.Fatalf("got %v, %v at level %q", got, err, level(n))
		}
	}
}

func TestMinOffIsRefusedWhereItWouldDoNothing(t *testing.T) {
	_, err := nodetest.Try(t, relay.Kind, nodetest.Setup{Config: map[string]any{"line": "GPIO17", "safe": true, "min_off": "3m"}})
	if err == nil || !strings.Contains(err.Error(), "config.min_off") {
		t.Errorf("got %v", err)
	}
}

func TestPulse(t *testing.T) {
	t.Parallel()
	const length = 100 * time.Millisecond
	n := nodetest.Start(t, relay.Kind, nodetest.Setup{Config: map[string]any{"line": "GPIO17", "pulse": length.String()}, Inputs: []string{"pulse"}})
	for name, pulse := range map[string]func(){
		"wire": func() { n.Send("pulse", true) },
		"action": func() {
			if _, err := nodetest.Call[map[string]any](n, "pulse", nil); err != nil {
				t.Fatal(err)
			}
		},
	} {
		start := time.Now()
		pulse()
		awaitState(n, true)
		if lasted := awaitState(n, false).Sub(start); lasted < length || level(n) != "0\n" {
			t.Errorf("a pulse by %s lasted %s and left level %q", name, lasted, level(n))
		}
	}
}
