package rule_test

import (
	"testing"
	"time"

	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/rule"
)

func start(t *testing.T, config map[string]any, inputs ...string) *nodetest.Node {
	return nodetest.Start(t, rule.Kind, nodetest.Setup{Config: config, Inputs: inputs})
}

type step struct {
	x    float64
	want bool
}

func play(t *testing.T, n *nodetest.Node, steps ...step) {
	t.Helper()
	for i, s := range steps {
		n.Send("x", s.x)
		if got := nodetest.Next[bool](n, "state"); got != s.want {
			t.Fatalf("step %d: %v gave %v", i, s.x, got)
		}
	}
}

func TestHysteresis(t *testing.T) {
	n := start(t, map[string]any{"when": "x > 30", "until": "x < 28"}, "x")
	play(t, n, step{29, false}, step{32.5, true}, step{29, true}, step{27, false}, step{29, false})
}

func TestWithoutUntilItFollowsWhen(t *testing.T) {
	play(t, start(t, map[string]any{"when": "x > 30"}, "x"), step{31, true}, step{31, true}, step{30, false})
}

func TestUntilWinsWhereBothHold(t *testing.T) {
	n := start(t, map[string]any{"when": "x > 10", "until": "x > 20"}, "x")
	play(t, n, step{25, false}, step{25, false}, step{15, true}, step{25, false})
}

func TestForWaitsAndNeedsNoFurtherMessage(t *testing.T) {
	play(t, start(t, map[string]any{"when": "x > 0", "for": "1h"}, "x"), step{1, false}, step{1, false})

	n, began := start(t, map[string]any{"when": "x > 0", "for": "100ms"}, "x"), time.Now()
	n.Send("x", 1)
	for !nodetest.Next[bool](n, "state") {
		continue
	}
	if early := 100*time.Millisecond - time.Since(began); early > 0 {
		t.Errorf("it turned true %s early", early)
	}
}
