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

func TestALongTableProvesNoRowGone(t *testing.T) {
	r := start(t, func(*simulator) *part {
		return el("application", "Desktop", el("window", "Mail",
			el("table", "Inbox", el("row", "First", el("cell", "Ann"))).is(uitree.Partial), el("toolbar", "Tools", el("button", "Go"))))
	})
	r.fails(node.Perception, "wait", object{"target": named("Bob"), "gone": true, "timeout": 0}, `may be out of view in table "Inbox"`)
	for _, target := range []object{{"name": "Bob", "within": named("Tools")}, {"role": "dialog"}} {
		r.do("wait", object{"target": target, "gone": true})
	}
	for want, targets := range map[bool][]object{
		true:  {named("Bob"), {"role": "row"}, {"role": "cell", "within": named("Inbox")}},
		false: {named("Go"), named("Inbox"), {"role": "cell", "within": named("First")}, {"role": "dialog"}},
	} {
		for _, target := range targets {
			if found := r.do("find", object{"target": target}); found["truncated"] != want {
				t.Errorf("find %v: %v", target, found)
			}
		}
	}
	if r.do("snapshot", object{})["truncated"] != true || r.do("read", object{"target": named("Inbox")})["truncated"] != true ||
		r.do("read", object{"target": named("Ann")})["truncated"] == true {
		t.Error("what is read is not truncated just where it takes in the table")
	}
}
