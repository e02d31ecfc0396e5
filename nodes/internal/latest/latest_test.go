package latest_test

import (
	"context"
	"io"
	"testing"
	"time"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/internal/expr"
	"agentkit/nodes/internal/latest"
)

// probe says, after every change, whether an expression over "a" could be evaluated.
var probe = node.Define("probe", "", func(d *node.Decl, _ node.None) node.Opener {
	inputs, known := latest.Declare(d), node.Output[bool](d, "known", "")
	inputs.Compile("expr", "a", expr.Compile)
	return func(context.Context) (io.Closer, error) {
		inputs.Watch(func(ctx context.Context) error {
			_, ok := inputs.Values()
			return known.Send(ctx, ok)
		})
		return nil, nil
	}
})

func want(t *testing.T, n *nodetest.Node, known bool) {
	t.Helper()
	if got := nodetest.Next[bool](n, "known"); got != known {
		t.Fatalf("known is %v", got)
	}
}

func TestAFailedSourceEndsTheNodeThoughAnotherInputLives(t *testing.T) {
	n := nodetest.Start(t, probe, nodetest.Setup{Inputs: []string{"a", "tick"}})
	n.Send("tick", 1)
	want(t, n, false)
	n.Send("a", 1)
	want(t, n, true)
	n.FailInput("a")
	if err := n.Wait(); err != nil {
		t.Error(err)
	}
}

func TestATimeoutLastsUntilTheInputSpeaks(t *testing.T) {
	n := nodetest.Start(t, probe, nodetest.Setup{Inputs: []string{"a"}, InputTimeout: 100 * time.Millisecond})
	want(t, n, false)
	n.Send("a", 1)
	want(t, n, true)
	want(t, n, false)
}
