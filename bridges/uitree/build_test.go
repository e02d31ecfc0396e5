package uitree

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// sketch is a subtree before it has ids.
type sketch struct {
	Node
	below []*sketch
}

// el takes a name, states, actions, an id, children, and functions that set the rest.
func el(role Role, parts ...any) *sketch {
	s := &sketch{Node: Node{Role: role}}
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			s.Name = part
		case State:
			s.State |= part
		case Actions:
			s.Actions |= part
		case ID:
			s.ID = part
		case *sketch:
			s.below = append(s.below, part)
		case []*sketch:
			s.below = append(s.below, part...)
		case func(*Node):
			part(&s.Node)
		default:
			panic(part)
		}
	}
	return s
}

func page(parts ...any) *sketch    { return el("rootWebArea", parts...) }
func div(parts ...any) *sketch     { return el("genericContainer", parts...) }
func text(parts ...any) *sketch    { return el("label", parts...) }
func button(parts ...any) *sketch  { return el("button", append(parts, Click)...) }
func value(v string) func(*Node)   { return func(n *Node) { n.Value = v } }
func author(id string) func(*Node) { return func(n *Node) { n.AuthorID = id } }
func href(url string) func(*Node)  { return func(n *Node) { n.URL = url } }
func span(rows, columns int) func(*Node) {
	return func(n *Node) { n.RowSpan, n.ColumnSpan = rows, columns }
}
func scrolled(y, extent float64) func(*Node) {
	return func(n *Node) { n.Scroll = &Scroll{Y: y, MaxY: extent} }
}

// row makes a cell of the given role for each string.
func row(cell Role, cells ...any) *sketch {
	for i, c := range cells {
		if name, ok := c.(string); ok {
			cells[i] = el(cell, name)
		}
	}
	return el("row", cells...)
}

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// build numbers the nodes that have no id in document order. The root is 1.
func build(t failer, root *sketch) *Tree { return buildFrom(t, root, 2) }

func buildFrom(t failer, root *sketch, next ID) *Tree {
	t.Helper()
	var nodes []*Node
	var add func(s *sketch, id ID) ID
	add = func(s *sketch, id ID) ID {
		n := s.Node
		if n.ID == 0 {
			n.ID = id
		}
		nodes = append(nodes, &n)
		for _, child := range s.below {
			next++
			n.Children = append(n.Children, add(child, next-1))
		}
		return n.ID
	}
	id := add(root, 1)
	return apply(t, nil, Update{Nodes: nodes, Root: id})
}

func apply(t failer, tree *Tree, u Update) *Tree {
	t.Helper()
	next, err := tree.Apply(u)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return next
}

func edit(t failer, tree *Tree, id ID, change func(*Node)) *Tree {
	t.Helper()
	n := *tree.Node(id)
	change(&n)
	return apply(t, tree, Update{Nodes: []*Node{&n}, Focus: tree.Focus()})
}

func expect(t failer, got, want string) {
	t.Helper()
	if want = strings.TrimPrefix(want, "\n"); got != want {
		t.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

// catalogue has five nodes for each product, and twenty products in view from the given one.
func catalogue(products, firstInView int) *sketch {
	var cards []*sketch
	for i := range products {
		where := Offscreen
		if firstInView <= i && i < firstInView+20 {
			where = 0
		}
		cards = append(cards, div(where,
			el("heading", where, fmt.Sprint("Product ", i)), text(where, fmt.Sprint("A fine thing, the best of batch ", i)),
			text(where, fmt.Sprintf("$%d.00", i%90)), button(where, "Add to cart")))
	}
	return page("Shop", scrolled(float64(firstInView*40), 1e5), el("main", cards))
}

// anySketch draws from few names and ids, so that they collide.
func anySketch(t *rapid.T, depth int) *sketch {
	someText := rapid.OneOf(
		rapid.SampledFrom([]string{"", "", "Save", "save ", "Item 7", "Item 70", "删除", ",", " ", "\u0301", "a\nbutton \"x\" [e1]", "\x1b[2J", "| # `"}),
		rapid.StringN(0, 5, -1), rapid.Just(strings.Repeat("long é ", 40)))
	s := el(rapid.SampledFrom([]Role{
		"genericContainer", "genericContainer", "label", "label", "button", "link", "textInput", "passwordInput", "checkBox", "comboBox",
		"menuListOption", "list", "listItem", "table", "row", "cell", "columnHeader", "heading", "image", "dialog", "status", "code",
	}).Draw(t, "role"), someText.Draw(t, "name"))
	s.AuthorID = rapid.SampledFrom([]string{"", "", "", "main", "total", "ember12"}).Draw(t, "id")
	s.State = rapid.SampledFrom([]State{0, 0, Inline, Offscreen, Covered, Modal, Disabled, Checked}).Draw(t, "state")
	s.Actions = rapid.SampledFrom([]Actions{0, 0, Click, SetValue | Focus}).Draw(t, "actions")
	s.ColumnSpan, s.RowSpan = rapid.IntRange(0, 2).Draw(t, "columns"), rapid.IntRange(0, 2).Draw(t, "rows")
	if traitsOf(s.Role)&field != 0 {
		s.Value = "typed"
	}
	for range rapid.IntRange(0, depth).Draw(t, "children") {
		s.below = append(s.below, anySketch(t, depth-1))
	}
	return s
}

func anyTree(t *rapid.T) *Tree { return build(t, page(anySketch(t, 4), anySketch(t, 4))) }
