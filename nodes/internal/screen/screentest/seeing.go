package screentest

import (
	"fmt"
	"strings"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

func seeing(s *session) {
	save := s.read(button("Save"))
	s.contains(s.snapshot(), "First", "Save", save["ref"].(string), "保存 🙂")
	s.equal(save["role"], "button")
	s.equal(save["perception"], "tree")
	s.equal(s.read(named("Serial"))["value"], "S-1")
	s.equal(hasState(s.read(button("Locked")), "disabled"), true)
	s.contains(s.do("read", nil)["text"], "First", "Alice")

	small := s.do("snapshot", object{"max_bytes": 300})
	if text := small["text"].(string); len(text) > 300 || small["truncated"] != true {
		s.Errorf("a snapshot of at most 300 bytes is %v", small)
	}
	if part := s.do("snapshot", object{"target": named("Rows")})["text"].(string); !strings.Contains(part, "Row 1") || strings.Contains(part, "Alice") {
		s.Errorf("the snapshot of Rows is:\n%s", part)
	}

	if s.app.InViewOnly {
		rowsByScrolling(s)
	} else {
		first, rest := s.do("find", object{"target": rows()}), s.do("find", object{"target": rows(), "offset": 50})
		s.equal(first["count"], int64(60))
		s.equal(first["truncated"], true)
		s.equal(rest["truncated"], false)
		s.equal(len(first["elements"].([]any))+len(rest["elements"].([]any)), 60)
	}
	s.equal(len(s.do("find", object{"target": button("Sav")})["elements"].([]any)), 0)
	for _, twin := range s.do("find", object{"target": button("Edit")})["elements"].([]any) {
		s.equal(s.read(twin.(object)["locator"].(object))["ref"], twin.(object)["ref"])
	}

	shot := s.do("screenshot", nil)
	image := shot["image"].(object)
	s.contains(image["mime"], "image/")
	if shot["width"].(int64) < 100 || shot["height"].(int64) < 100 || image["size"] == int64(0) {
		s.Errorf("the screenshot is %v", shot)
	}
	s.saw()
}

func rows() object { return object{"role": "button", "regex": "^Row [0-9]+$"} }

// rowsByScrolling meets all the rows, in order, a page at a time. No ref is ever that of two rows.
func rowsByScrolling(s *session) {
	first, rest := s.do("find", object{"target": rows(), "limit": 2}), s.do("find", object{"target": rows(), "offset": 2})
	s.equal(first["truncated"], true)
	s.equal(rest["truncated"], false)
	s.equal(int64(2+len(rest["elements"].([]any))), first["count"])

	met, names := 0, map[any]any{}
	for range 60 {
		for _, found := range s.do("find", object{"target": rows()})["elements"].([]any) {
			row := found.(object)
			if name, known := names[row["ref"]]; known {
				s.equal(row["name"], name)
			}
			if names[row["ref"]] = row["name"]; row["name"] == fmt.Sprint("Row ", met+1) {
				met++
			}
		}
		if notes := s.do("scroll", object{"target": named("Rows"), "direction": "down"})["notes"]; strings.Contains(fmt.Sprint(notes), "no further down") {
			s.equal(met, 60)
			return
		}
	}
	s.Errorf("the list has no end, and %d rows were met", met)
}

func readOnly(s *session) {
	s.contains(s.snapshot(), "Save")
	for _, action := range []string{"click", "type", "press", "select", "scroll", "drag", "back"} {
		s.fails(node.Invalid, action, nil, "does not serve")
	}
}

func treeOutput(s *session) {
	var tree *uitree.Tree
	var version uint64
	next := func() *pb.TreeUpdate {
		message := nodetest.Next[*pb.TreeUpdate](s.node, "tree")
		if message.GetWhole() {
			tree = nil
		} else if tree == nil || message.GetBase() != version {
			s.Fatalf("an update to version %d follows version %d", message.GetBase(), version)
		}
		update, err := uitree.FromProto(message)
		if err == nil {
			tree, err = tree.Apply(update)
		}
		if err != nil {
			s.Fatal(err)
		}
		version = message.GetVersion()
		return message
	}
	until := func(what string, done func(*pb.TreeUpdate) bool) *pb.TreeUpdate {
		for range 25 { // at least one comes each second
			if message := next(); done(message) {
				return message
			}
		}
		s.Fatalf("the tree output does not show %s:\n%s", what, tree.Snapshot(0, 0).Text)
		return nil
	}
	shows := func(name string) func(*pb.TreeUpdate) bool {
		return func(*pb.TreeUpdate) bool {
			found, _ := tree.Find(uitree.Locator{Role: "button", Name: name}, nil)
			return len(found) == 1
		}
	}
	until("the first screen", shows("Pay now"))
	until("a heartbeat", func(m *pb.TreeUpdate) bool { return len(m.GetNodes()) == 0 })
	s.click(button("Load"))
	if change := until("the late button", shows("Late")); change.GetWhole() || len(change.GetNodes()) >= tree.Len() {
		s.Errorf("one new button sent %d of %d nodes", len(change.GetNodes()), tree.Len())
	}
}
