package servo_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/servo"
)

type config = map[string]any

func TestSafeForms(t *testing.T) {
	const none, at0, at90, at180 = "0.000000 50Hz\n", "0.050000 50Hz\n", "0.075000 50Hz\n", "0.100000 50Hz\n"
	for _, c := range []struct {
		safe          any
		start, halted string
	}{{nil, none, none}, {"off", none, none}, {"hold", none, at180}, {0, at0, at0}, {90, at90, at90}} {
		n := nodetest.Start(t, servo.Kind, nodetest.Setup{Config: config{"line": "GPIO18", "safe": c.safe}})
		want := func(when, signal string) {
			t.Helper()
			if got, err := os.ReadFile(filepath.Join(n.SimDir, "pwm", "GPIO18")); string(got) != signal {
				t.Errorf("with safe %v, %s the signal is %q (%v), want %q", c.safe, when, got, err, signal)
			}
		}
		want("at start", c.start)
		n.Send("set", 180)
		for nodetest.Next[any](n, "state") != any(int64(180)) {
			continue
		}
		for _, state := range []any{180.5, -1, "left", true} {
			if _, err := nodetest.Call[config](n, "set", config{"state": state}); node.ClassOf(err) != node.Invalid {
				t.Errorf("%v gave %v", state, err)
			}
		}
		want("when turned", at180)
		n.Halt()
		want("when halted", c.halted)
	}
}

func TestBadConfigs(t *testing.T) {
	for message, c := range map[string]config{
		"min_pulse: must be more than 0":          {"min_pulse": 0},
		"min_pulse: 8m20s must be shorter":        {"min_pulse": 500},
		"max_pulse: 2ms must be shorter":          {"frequency": 500},
		"max_angle: must differ":                  {"max_angle": 0},
		"safe: the angle must be from -90 to 90 ": {"min_angle": 90, "max_angle": -90, "safe": 100},
		"config.on_fault":                         {"on_fault": "stay"},
	} {
		c["line"] = "GPIO18"
		if _, err := nodetest.Try(t, servo.Kind, nodetest.Setup{Config: c}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%v gave %v", c, err)
		}
	}
}
