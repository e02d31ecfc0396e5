package nodetest

import (
	"context"
	"io"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/node"
)

func TestACallOutlastsAStallOfTheTest(t *testing.T) {
	counter := node.Define("counter", "Counts calls.", func(d *node.Decl, _ struct{}) node.Opener {
		add := node.Action[node.None, int](d, "add", node.Act, "Adds one.")
		return func(context.Context) (io.Closer, error) {
			count := 0
			add.Serve(func(context.Context, node.None) (int, error) { count++; return count, nil })
			return nil, nil
		}
	})
	n := Start(t, counter, Setup{})
	n.mu.Lock()
	n.report = proto.CloneOf(n.report)
	n.report.Beacon.UptimeNanos -= int64(2 * time.Second)
	n.mu.Unlock()
	if count, err := Call[int](n, "add", nil); count != 1 || err != nil {
		t.Errorf("got %d and %v, want the action done once", count, err)
	}
}
