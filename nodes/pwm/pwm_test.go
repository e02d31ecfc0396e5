package pwm_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/pwm"
	pb "agentkit/proto/agentkit/v1"
)

type config = map[string]any

func TestDuty(t *testing.T) {
	n := nodetest.Start(t, pwm.Kind, nodetest.Setup{Config: config{"line": "pin 12", "frequency": 25000, "active_low": true, "safe": 0.1}})
	next := func(duty float64, signal string) {
		t.Helper()
		for got := nodetest.Next[float64](n, "state"); got != duty; got = nodetest.Next[float64](n, "state") {
			if got > 1 {
				t.Fatalf("drove %v", got)
			}
		}
		if got, err := os.ReadFile(filepath.Join(n.SimDir, "pwm", "GPIO18")); string(got) != signal {
			t.Fatalf("at %v the signal is %q (%v), want %q", duty, got, err, signal)
		}
	}
	next(0.1, "0.900000 25000Hz\n")
	n.Send("set", 40)
	n.Send("set", 1)
	next(1, "0.000000 25000Hz\n")
	if _, err := nodetest.Call[config](n, "set", config{"state": -0.1}); node.ClassOf(err) != node.Invalid {
		t.Errorf("a negative duty gave %v", err)
	}
	n.Halt()
	next(0.1, "0.900000 25000Hz\n")
}

func TestClaims(t *testing.T) {
	for line, claim := range map[string]string{"18": "GPIO line GPIO18", "1-0040:03": "PWM channel 1-0040:3"} {
		if got := pwm.Kind.Describe(&pb.Setup{Config: `{"line":"` + line + `"}`}).GetClaims(); !slices.Equal(got, []string{claim}) {
			t.Errorf("%s claims %q", line, got)
		}
	}
}

func TestBadConfigs(t *testing.T) {
	for message, c := range map[string]config{
		"not a line with hardware PWM": {"line": "GPIO17"},
		"config.frequency":             {"line": "GPIO18", "frequency": 0},
		"config.safe: a duty":          {"line": "GPIO18", "safe": 2},
		"config.on_fault: a duty":      {"line": "GPIO18", "on_fault": 100},
	} {
		if _, err := nodetest.Try(t, pwm.Kind, nodetest.Setup{Config: c}); err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%v gave %v", c, err)
		}
	}
}
