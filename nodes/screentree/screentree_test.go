package screentree

import (
	"strings"
	"testing"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node/nodetest"
	pb "agentkit/proto/agentkit/v1"
)

type object = map[string]any

func page(children ...*uitree.Node) uitree.Update {
	root := &uitree.Node{ID: 1, Role: "rootWebArea"}
	for i, child := range children {
		child.ID = uitree.ID(i + 2)
		root.Children = append(root.Children, child.ID)
	}
	return uitree.Update{Root: 1, Nodes: append(children, root)}
}

func label(text string) *uitree.Node { return &uitree.Node{Role: "label", AuthorID: "it", Name: text} }

func whole(version uint64, u uitree.Update) *pb.TreeUpdate {
	m := u.Proto()
	m.Whole, m.Version = true, version
	return m
}

func change(base, version uint64, u uitree.Update) *pb.TreeUpdate {
	m := u.Proto()
	m.Base, m.Version = base, version
	return m
}

// start asks one query of the elements with the id "it".
func start(t *testing.T, get string) *nodetest.Node {
	return nodetest.Start(t, Kind, nodetest.Setup{Config: object{"queries": object{"out": object{"target": object{"id": "it"}, "get": get}}}})
}

func want[T comparable](t *testing.T, n *nodetest.Node, values ...T) {
	t.Helper()
	for _, value := range values {
		if got := nodetest.Next[T](n, "out"); got != value {
			t.Fatalf("got %v, want %v", got, value)
		}
	}
}

func show(n *nodetest.Node, pages ...uitree.Update) {
	for _, p := range pages {
		n.Send("tree", whole(1, p))
	}
}

func TestEveryUpdateIsAnswered(t *testing.T) {
	n := start(t, "exists")
	n.Send("tree", whole(1, page()))
	n.Send("tree", change(1, 2, page(label("Fire"))))
	n.Send("tree", change(2, 2, uitree.Update{}))
	n.Send("tree", change(2, 3, page()))
	want(t, n, false, true, true, false)
}

func TestItIsSilentUntilItHasTheWholeTree(t *testing.T) {
	n := start(t, "text")
	n.Send("tree", change(0, 1, page(label("before the whole"))))
	n.Send("tree", whole(2, page(label("first"))))
	n.Send("tree", change(3, 4, page(label("wrong base"))))
	n.Send("tree", change(4, 5, page(label("built on that"))))
	n.Send("tree", whole(6, page(label("second"))))
	n.Send("tree", change(6, 7, uitree.Update{Nodes: []*uitree.Node{{ID: 1, Role: "rootWebArea", Children: []uitree.ID{2, 99}}}}))
	n.Send("tree", change(7, 7, uitree.Update{}))
	n.Send("tree", whole(8, page(label("third"))))
	n.Send("tree", "no update, and so a gap")
	n.Send("tree", change(8, 8, uitree.Update{}))
	n.Send("tree", whole(9, page(label("fourth"))))
	want(t, n, "first", "second", "third", "fourth")
}

func TestAbsenceIsNotClaimedOfAScreenThatCannotBeSeen(t *testing.T) {
	n, loading := start(t, "count"), page()
	loading.Nodes[0].State = uitree.Busy
	show(n, loading, page(&uitree.Node{Role: "alertDialog", State: uitree.Modal}), uitree.Update{}, page(label("a"), label("b")), page())
	want(t, n, 2, 0)
}

func TestOneElementIsNeededAndItsLackIsLoggedOnce(t *testing.T) {
	n := start(t, "number")
	gauge := &uitree.Node{Role: "slider", AuthorID: "it", Value: "Medium", Range: &uitree.Range{Max: 9, Now: 4}}
	empty := &uitree.Node{Role: "spinButton", AuthorID: "it", Name: "Zone 3", Range: &uitree.Range{}}
	show(n, page(), page(label("1"), label("2")), page(label("3 of 7")), page(empty), page(label("1,234.5 °C")), page(gauge))
	want(t, n, 1234.5, 4)
	if err := n.Stop(); err != nil || strings.Count(n.Logs(), "out is silent") != 1 {
		t.Errorf("got %v and the log:\n%s", err, n.Logs())
	}
}

func TestValuesAndChecks(t *testing.T) {
	it := func(role uitree.Role, value string, state uitree.State) uitree.Update {
		return page(&uitree.Node{Role: role, AuthorID: "it", Name: "Name", Value: value, State: state})
	}
	n := start(t, "value")
	show(n, it("passwordInput", "", uitree.Filled), it("label", "", 0), it("textInput", "你好", 0), it("textInput", "", 0))
	want(t, n, "你好", "")

	n = start(t, "checked")
	show(n, it("checkBox", "", uitree.Mixed), it("button", "", 0), it("checkBox", "", uitree.Checked), it("checkBox", "", uitree.Unchecked))
	want(t, n, true, false)
}

func TestMistakesAreFoundWhenDeclared(t *testing.T) {
	for queries, problem := range map[string]string{
		`{}`:                            "write from 1 to 256",
		`{"a":{"target":{"css":".a"}}}`: "a: target: css needs the page",
		`{"a":{"target":{"id":"a","within":{"css":"p"}}}}`:               "css needs the page",
		`{"a":{"target":{"regex":"("}}}`:                                 "regex",
		`{"a":{"target":{}}}`:                                            "a: target:",
		`{"a":{"target":{"id":"a"},"get":"txt"}}`:                        "text",
		`{"a":{"target":{"id":"a","within":{"role":"row","nmae":"b"}}}}`: `did you mean "name"`,
		`{"a":{"target":{"ref":"e1"}}}`:                                  "unknown key",
		`{"a.b":{"target":{"id":"a"}}}`:                                  "a name holds only",
	} {
		got := Kind.Describe(&pb.Setup{Config: `{"queries":` + queries + `}`}).GetProblems()
		if len(got) != 1 || !strings.Contains(got[0].GetMessage(), problem) {
			t.Errorf("%s gives %v, want %q", queries, got, problem)
		}
	}
}
