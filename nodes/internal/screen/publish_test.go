package screen

import (
	"context"
	"slices"
	"testing"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

func TestTheTreeOutputIsSilentWhileTheScreenCannotBeSeen(t *testing.T) {
	t.Parallel()
	s := new(simulator)
	s.root = oneButton(s)
	looks := 0
	// The failures span more than two heartbeats.
	s.fault = func(context.Context, string) error {
		if looks++; looks > 1 && looks < 5 {
			return uitree.Refuse(uitree.Unavailable, "an error page")
		} else if looks == 5 {
			s.root.Name = "Back again"
		}
		return nil
	}
	n := nodetest.Start(t, s.kind(), nodetest.Setup{})
	first, second := nodetest.Next[*pb.TreeUpdate](n, "tree"), nodetest.Next[*pb.TreeUpdate](n, "tree")
	recovered := slices.ContainsFunc(second.GetNodes(), func(n *pb.TreeNode) bool { return n.GetName() == "Back again" })
	if !first.GetWhole() || !second.GetWhole() || !recovered {
		t.Errorf("got %v\nand then %v", first, second)
	}
}
