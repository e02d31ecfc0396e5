package mapper_test

import (
	"strings"
	"testing"

	"agentkit/dataflow/node/nodetest"
	"agentkit/nodes/mapper"
	pb "agentkit/proto/agentkit/v1"
)

func TestWaitsForEveryInputThatItUses(t *testing.T) {
	n := nodetest.Start(t, mapper.Kind, nodetest.Setup{
		Config: map[string]any{"expr": "inside.celsius - outside"}, Inputs: []string{"inside", "outside", "tick"},
	})
	n.Send("inside", &pb.Temperature{Celsius: 21.5})
	n.Send("outside", 4)
	if got := nodetest.Next[float64](n, "value"); got != 17.5 {
		t.Errorf("got %v", got)
	}
}

func TestNilFiltersAndErrorsAreLogged(t *testing.T) {
	n := nodetest.Start(t, mapper.Kind, nodetest.Setup{Config: map[string]any{"expr": "x > 2 ? {big: x} : nil"}, Inputs: []string{"x"}})
	for _, x := range []any{1, "text", 3} {
		n.Send("x", x)
	}
	if got := nodetest.Next[map[string]int](n, "value"); got["big"] != 3 {
		t.Errorf("got %v", got)
	}
	if err := n.Stop(); err != nil || !strings.Contains(n.Logs(), `"level":"ERROR"`) {
		t.Errorf("got %v and:\n%s", err, n.Logs())
	}
}
