package screen

import (
	"testing"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

func TestWhatCouldNotBeReadProvesNothingGone(t *testing.T) {
	r := start(t, func(*simulator) *part {
		return el("application", "Desktop", el("window", "Hung").is(uitree.Unread), el("window", "Well", el("button", "Go")))
	})
	const doubt = `may be in window "Hung", which could not be read`
	for _, target := range []object{named("Saving"), {"ref": "e999"}, {"name": "Saving", "within": named("Hung")}} {
		r.fails(node.Perception, "wait", object{"target": target, "gone": true, "timeout": 0}, doubt)
		r.fails(node.Perception, "click", object{"target": target, "timeout": 0}, doubt)
		if found := r.do("find", object{"target": target}); found["truncated"] != true {
			t.Errorf("find %v: %v", target, found)
		}
	}
	for _, action := range []string{"snapshot", "read"} {
		if r.do(action, object{})["truncated"] != true || r.do(action, object{"target": named("Well")})["truncated"] == true {
			t.Errorf("%s is not truncated just where it takes in the window", action)
		}
	}
	elsewhere := object{"name": "Saving", "within": named("Well")}
	r.do("wait", object{"target": elsewhere, "gone": true})
	for _, target := range []object{elsewhere, named("Go")} {
		if found := r.do("find", object{"target": target}); found["truncated"] == true {
			t.Errorf("find %v: %v", target, found)
		}
	}
}
