package planner

import (
	"slices"
	"testing"

	"agentkit/bridges/llm/llmtest"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
)

func (r *rig) repair(action string, script func(llmtest.Turn) llmtest.Answer) (repairResult, error) {
	r.serve = func(_ string, params object) (any, error) {
		if encode(params) == `{"target":{"ref":"f9"}}` {
			return nil, node.Errorf(node.Perception, "f9 is stale")
		}
		return nil, nil
	}
	r.start(script)
	return nodetest.Call[repairResult](r.node, "repair", object{
		"purpose": "Files a ticket", "step": "file", "action": action, "params": object{"target": object{"name": "Submit"}}, "error": "nothing is named Submit",
	})
}

func TestARepairOnlyLooksAtItsScreen(t *testing.T) {
	r := newRig(t)
	got, err := r.repair("web.click", inOrder(calls("web.click", `{"target":{"ref":"e3"}}`), calls("sensor.read", "{}"),
		calls("choose", `{"ref":"f9"}`), calls("choose", `{"ref":"[e2]","dismiss":"e3"}`)))
	if err != nil || encode(got) != `{"target":{"ref":"e2"},"dismiss":{"ref":"e3"}}` {
		t.Fatalf("got %s, %v", encode(got), err)
	}
	if got := toolNames(r.server.Turns()[0]); !slices.Equal(got, []string{"web.snapshot", "web.find", "web.read", "choose", "give_up"}) {
		t.Errorf("the tools are %q", got)
	}
	r.wantTold(0, "Files a ticket", "nothing is named Submit", `button "Save" [e2]`)
	r.wantTold(3, "f9 is stale")
	r.wantCalls("web.snapshot {}", `web.read {"target":{"ref":"f9"}}`, `web.read {"target":{"ref":"e2"}}`, `web.read {"target":{"ref":"e3"}}`)
}

func TestARepairThatFindsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		action  string
		answer  llmtest.Answer
		class   node.Class
		message string
	}{
		"gives up":  {"web.click", calls("give_up", `{"reason":"it is gone"}`), node.Perception, "it is gone"},
		"loops":     {"web.click", calls("choose", `{"ref":"Save"}`), node.Perception, "same mistake"},
		"no screen": {"led.set", finish(), node.Invalid, "not an action of a screen"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := newRig(t).repair(c.action, forEver(c.answer))
			wantError(t, err, c.class, c.message)
		})
	}
}
