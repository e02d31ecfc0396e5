package fleet

import (
	"testing"

	"agentkit/dataflow/supervisor"
)

// oneNode is a supervisor with a single node.
type oneNode struct {
	state   supervisor.State
	changed chan struct{}
}

func (n *oneNode) Facts(string) supervisor.Facts {
	return supervisor.Facts{Nodes: []supervisor.NodeFacts{{ID: "a", State: n.state}}}
}

func (n *oneNode) Changed(string) <-chan struct{} { return n.changed }

func (n *oneNode) become(state supervisor.State) {
	close(n.changed)
	n.state, n.changed = state, make(chan struct{})
}

func TestAnEndWaitsUntilAMarkBehindItHasCrossed(t *testing.T) {
	var marks []string
	c, node := courier{post: func(mark string) { marks = append(marks, mark) }}, &oneNode{supervisor.Starting, make(chan struct{})}
	expect := func(crossed string, onBeat bool, want supervisor.State, posted int) {
		t.Helper()
		if got := c.facts(node, "digest", crossed, onBeat).Nodes[0].State; got != want || len(marks) != posted {
			t.Fatalf("tells %s after %d marks, want %s after %d", got, len(marks), want, posted)
		}
	}
	expect("", false, supervisor.Starting, 0)
	node.become(supervisor.Running)
	expect("", false, supervisor.Running, 0)
	node.become(supervisor.Finished)
	expect("", false, supervisor.Running, 1)
	expect("", false, supervisor.Running, 1)
	expect("", true, supervisor.Running, 2)
	expect(marks[0], false, supervisor.Finished, 2)

	// The mark of one end does not release the next.
	node.become(supervisor.Running)
	expect(marks[0], false, supervisor.Running, 2)
	node.become(supervisor.Failed)
	expect(marks[0], false, supervisor.Running, 3)
	expect(marks[0], false, supervisor.Running, 3)
	expect(marks[2], false, supervisor.Failed, 3)

	if facts := c.facts(node, "another", marks[2], false); facts != nil {
		t.Errorf("the facts of one part go out with another: %v", facts)
	}
}
