package uitree

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	pb "agentkit/proto/agentkit/v1"
)

func TestApplySharesWhatIsTheSameAndDropsWhatIsUnreachable(t *testing.T) {
	tree := build(t, page(div(text("a"), text("b")), button("Go")))
	if copied := *tree.Node(5); apply(t, tree, Update{Nodes: []*Node{&copied, {ID: 99, Role: "label"}}, Focus: 99}) != tree {
		t.Error("an update that changes nothing made a new tree")
	}
	next := edit(t, tree, 1, func(n *Node) { n.Children = []ID{5} })
	if next.Len() != 2 || next.Node(3) != nil || next.Node(5) != tree.Node(5) || next.Parent(5).ID != 1 || tree.Len() != 5 {
		t.Errorf("got %s", next.Snapshot(0, 0).Text)
	}
	if below := slices.Collect(tree.Below(2)); len(below) != 2 || below[0].Name != "a" {
		t.Errorf("below: %v", below)
	}
}

func TestApplyRefusesWhatIsNoTree(t *testing.T) {
	tree := build(t, page(div(text("a")), div()))
	var deep []*Node
	for id := ID(1); id <= maxDepth+1; id++ {
		deep = append(deep, &Node{ID: id, Children: []ID{id + 1}})
	}
	for want, u := range map[string]Update{
		"node 4 has the child 9, which is missing": {Nodes: []*Node{{ID: 4, Children: []ID{9}}}},
		"node 2 is inside itself":                  {Nodes: []*Node{{ID: 3, Children: []ID{2}}}},
		"node 3 is a child twice, of 2 and of 4":   {Nodes: []*Node{{ID: 4, Children: []ID{3}}}},
		"the root, node 9, is missing":             {Root: 9},
		"a node has no id":                         {Nodes: []*Node{{}}},
		"more than 1,000 deep":                     {Nodes: deep},
		"more than 500,000":                        {Nodes: make([]*Node, maxNodes+1)},
	} {
		if _, err := tree.Apply(u); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestApplyCleansNodes(t *testing.T) {
	tree := build(t, page(el("passwordInput", value("hunter2"), text("hunter2")),
		el("x\nbutton", "\xff", func(n *Node) { n.Bounds.X0 = math.NaN() })))
	expect(t, tree.Snapshot(0, 0).Text, "document [e1]\n  textbox [e2] password filled\n  \"\uFFFD\"")
	if _, err := tree.AccessKit(); err != nil {
		t.Error(err)
	}
}

func TestTheEmptyTreeAnswersEverything(t *testing.T) {
	var tree *Tree
	_, err := tree.One(Locator{Role: "button"}, nil)
	expect(t, err.Error(), "nothing matches {role: button}: the screen is empty")
	expect(t, tree.Text(1)+tree.Snapshot(0, 0).Text+tree.Markdown(0)+Diff(nil, nil, 0).Text, "")
	if tree.Root() != nil || tree.Parent(1) != nil || tree.Tables(0) != nil || tree.Lists(0) != nil || tree.Locate(1) != (Locator{}) ||
		slices.Collect(tree.All()) != nil || apply(t, tree, tree.Since(nil)) != nil {
		t.Error("it holds something")
	}
}

func TestAnUpdateOverTheWireMakesTheNewTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		old, now := anyTree(t), anyTree(t)
		now = edit(t, apply(t, now, Update{Focus: 2}), 1, func(n *Node) {
			*n = Node{1, n.Role, n.Children, "n", "v", "d", "p", "a", "u", "s", 1<<18 - 1, 7, 1, 2, 3, &Range{1, 3, 2}, &Scroll{1, 2, 3, 4, true}, Rect{1, 2, 3, 4}}
		})
		wire, err := proto.Marshal(now.Since(old).Proto())
		var m pb.TreeUpdate
		if err != nil || proto.Unmarshal(wire, &m) != nil {
			t.Fatal(err)
		}
		u, err := FromProto(&m)
		if err != nil {
			t.Fatal(err)
		}
		got := apply(t, old, u)
		if !reflect.DeepEqual(slices.Collect(got.All()), slices.Collect(now.All())) || got.Focus() != 2 || got.Since(now).Nodes != nil {
			t.Fatalf("got %s", got.Snapshot(0, 0).Text)
		}
	})
}

func TestRefs(t *testing.T) {
	expect(t, ID(12).Ref()+" "+ID(1<<32|7).Ref()+" "+ID(22<<32).Ref(), "e12 f7 aa0")
	rapid.Check(t, func(t *rapid.T) {
		id := ID(rapid.Uint64Min(1).Draw(t, "id"))
		if got, err := ParseRef("[" + id.Ref() + "]"); got != id {
			t.Fatalf("%s gave %d, %v", id.Ref(), got, err)
		}
	})
	for _, bad := range []string{"", "e", "12", "e0", "a1", "e012", "e-1", "e4294967296", "zzzzzzzzzzzzzzz1", "e1x"} {
		if id, err := ParseRef(bad); err == nil {
			t.Errorf("%q gave %d", bad, id)
		}
	}
}
