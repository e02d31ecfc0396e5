package screen

import (
	"slices"
	"strings"
	"testing"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

type object = map[string]any

func named(name string) object { return object{"name": name} }

// rig is a node on a simulated screen, with an owner who approves nothing.
type rig struct {
	*simulator
	t     *testing.T
	node  *nodetest.Node
	asked []string
}

func start(t *testing.T, build func(s *simulator) *part) *rig {
	t.Helper()
	r := &rig{simulator: new(simulator), t: t}
	r.root = build(r.simulator)
	r.node = nodetest.Start(t, r.kind(), nodetest.Setup{Unheard: true})
	r.node.Approve = func(target string) bool { r.asked = append(r.asked, target); return false }
	return r
}

func (r *rig) do(action string, params object) object {
	r.t.Helper()
	result, err := nodetest.Call[object](r.node, action, params)
	if err != nil {
		r.t.Fatalf("%s %v: %s: %v", action, params, node.ClassOf(err), err)
	}
	return result
}

func (r *rig) fails(class node.Class, action string, params object, says ...string) string {
	r.t.Helper()
	result, err := nodetest.Call[object](r.node, action, params)
	if err == nil || node.ClassOf(err) != class {
		r.t.Fatalf("%s %v: got %v and error %s: %v; want class %s", action, params, result, node.ClassOf(err), err, class)
	}
	for _, part := range says {
		if !strings.Contains(err.Error(), part) {
			r.t.Errorf("%s: no %q in: %v", action, part, err)
		}
	}
	return err.Error()
}

func (r *rig) saw(want ...string) {
	r.t.Helper()
	if got := r.seen(); !slices.Equal(got, want) {
		r.t.Errorf("the screen saw %q, want %q", got, want)
	}
}
