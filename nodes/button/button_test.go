package button_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/devices/gpio"
	"agentkit/nodes/button"
)

type config = map[string]any

func start(t *testing.T, c config) (n *nodetest.Node, play func(string)) {
	t.Parallel()
	c["line"] = "GPIO5"
	n = nodetest.Start(t, button.Kind, nodetest.Setup{Config: c})
	return n, func(text string) {
		if err := os.WriteFile(filepath.Join(n.SimDir, "gpio", "GPIO5"), []byte(text+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func want[T comparable](t *testing.T, n *nodetest.Node, output string, v T) {
	t.Helper()
	if got := nodetest.Next[T](n, output); got != v {
		t.Fatalf("%s sent %v, want %v", output, got, v)
	}
}

func TestPressToGround(t *testing.T) {
	n, play := start(t, config{"long_press": "50ms"})
	want(t, n, "state", false)
	play("0")
	want(t, n, "state", true)
	want(t, n, "press", true)
	want(t, n, "long_press", true)
	if got, err := nodetest.Call[gpio.Reading](n, "read", nil); err != nil || got != (gpio.Reading{State: true, Count: 1}) {
		t.Errorf("got %v, %v", got, err)
	}
	play("1")
	want(t, n, "state", false)
	want(t, n, "release", true)
	n.Send("tick", nil)
	want(t, n, "state", false)
	want(t, n, "count", 1)
	if err := n.Stop(); err != nil {
		t.Error(err)
	}
}

func TestActiveLowFollowsTheBiasUnlessGiven(t *testing.T) {
	for name, c := range map[string]struct {
		config         config
		atRest, atHigh bool
	}{
		"pull_down":       {config{"bias": "pull_down"}, false, true},
		"none":            {config{"bias": "none"}, false, true},
		"normally closed": {config{"bias": "pull_down", "active_low": true}, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			n, play := start(t, c.config)
			want(t, n, "state", c.atRest)
			play("1")
			want(t, n, "state", c.atHigh)
		})
	}
}

func TestMeter(t *testing.T) {
	n, play := start(t, config{"debounce": 0})
	play("2000Hz")
	want(t, n, "press", true)
	// A busy machine can blur one interval.
	var rates []float64
	for range 30 {
		n.Send("tick", nil)
		time.Sleep(200 * time.Millisecond)
		n.Send("tick", nil)
		rates = append(rates, nodetest.Next[float64](n, "rate"))
		if rate := rates[len(rates)-1]; rate > 1800 && rate < 2200 {
			return
		}
	}
	t.Errorf("the rates were %v, want about 2000", rates)
}

func TestAFailedLineIsSilentAndRecovers(t *testing.T) {
	n, play := start(t, config{})
	want(t, n, "state", false)
	play("maybe")
	for deadline := time.Now().Add(30 * time.Second); !strings.Contains(n.Logs(), "not a level"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("nothing was logged")
		}
	}
	for range 5 {
		n.Send("tick", nil)
	}
	if _, err := nodetest.Call[gpio.Reading](n, "read", nil); node.ClassOf(err) != node.Transient {
		t.Errorf("read gave %v", err)
	}
	play("0")
	want(t, n, "state", true) // so no tick sent the old state
	if errors := strings.Count(n.Logs(), "not a level"); errors != 1 {
		t.Errorf("logged %d errors, want 1", errors)
	}
}

func TestBadConfigs(t *testing.T) {
	for message, c := range map[string]config{
		"config.line: ":           {"line": "a/b"},
		"config.bias: ":           {"line": "GPIO5", "bias": "up"},
		"config.debounce: must b": {"line": "GPIO5", "debounce": 20},
	} {
		if _, err := nodetest.Try(t, button.Kind, nodetest.Setup{Config: c}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%v gave %v", c, err)
		}
	}
}
