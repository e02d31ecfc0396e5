package node_test

import (
	"context"
	"io"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

func TestANodeHaltsTheFlowOnceForEachRequest(t *testing.T) {
	kind := node.Define("stop", "A stop button.", func(d *node.Decl, _ node.None) node.Opener {
		pressed := node.Input[string](d, "pressed", "Halts.")
		done := node.Output[bool](d, "done", "Whether that worked.")
		work := node.Action[node.None, node.None](d, "work", node.Act, "Does nothing.")
		return func(context.Context) (io.Closer, error) {
			pressed.On(func(ctx context.Context, why string) error { return done.Send(ctx, node.Halt(ctx, why) == nil) })
			work.Serve(func(context.Context, node.None) (node.None, error) { return node.None{}, nil })
			return nil, nil
		}
	})
	n := nodetest.Start(t, kind, nodetest.Setup{})
	press := func(why string) {
		if n.Send("pressed", why); !nodetest.Next[bool](n, "done") {
			t.Fatalf("the halt for %q failed", why)
		}
	}
	for _, why := range []string{"first", "second"} {
		press(why)
		if got := n.AwaitHalt(); got != why {
			t.Errorf("the reason is %q, not %q", got, why)
		}
		press("while halted")
		n.Resume()
		if _, err := nodetest.Call[node.None](n, "work", nil); err != nil {
			t.Fatalf("after the resume: %v", err)
		}
	}
}
