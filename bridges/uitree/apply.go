package uitree

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	maxNodes = 500_000
	maxDepth = 1000
)

var errTooMany = errors.New("the tree has more than 500,000 elements")

// Apply returns the tree after an update, or t itself if that changes nothing.
// The two share the nodes that are the same, and what can no longer be reached is dropped.
//
// A password loses its value and its children, and a role that AccessKit lacks becomes "unknown".
func (t *Tree) Apply(u Update) (*Tree, error) {
	if len(u.Nodes) > maxNodes {
		return nil, errTooMany
	}
	if t == nil && u.Root == 0 {
		if len(u.Nodes) > 0 {
			return nil, errors.New("the first update names no root")
		}
		return nil, nil
	}
	reshaped := t == nil || u.Root != 0 && u.Root != t.Root().ID
	fresh := make(map[ID]*Node, len(u.Nodes))
	for _, n := range u.Nodes {
		if n == nil || n.ID == 0 {
			return nil, errors.New("a node has no id")
		}
		n = admit(n)
		if old := t.Node(n.ID); old != nil && same(old, n) {
			delete(fresh, n.ID)
		} else {
			fresh[n.ID] = n
			reshaped = reshaped || old == nil || !slices.Equal(old.Children, n.Children)
		}
	}
	next := &Tree{}
	if reshaped {
		if u.Root == 0 {
			u.Root = t.Root().ID
		}
		size := max(t.Len(), len(fresh)) + min(t.Len(), len(fresh))/2
		next.entries, next.position = make([]entry, 0, size), make(map[ID]int, size)
		if err := next.graft(u.Root, -1, 1, t, fresh); err != nil {
			return nil, err
		}
	} else {
		next.entries, next.position = t.entries, t.position
		if len(fresh) > 0 {
			next.entries = slices.Clone(t.entries)
		}
		for id, n := range fresh {
			next.entries[t.position[id]].hold(n)
		}
	}
	if _, ok := next.position[u.Focus]; ok {
		next.focus = u.Focus
	}
	if t != nil && next.focus == t.focus && slices.EqualFunc(t.entries, next.entries, func(a, b entry) bool { return a.Node == b.Node }) {
		return t, nil
	}
	return next, nil
}

// graft appends a node and all below it.
func (t *Tree) graft(id ID, parent, depth int, old *Tree, fresh map[ID]*Node) error {
	i := len(t.entries)
	var e entry
	if n := fresh[id]; n != nil {
		e.hold(n)
	} else if was, ok := old.at(id); ok {
		e = old.entries[was]
	} else if parent < 0 {
		return fmt.Errorf("the root, node %d, is missing", id)
	} else {
		return fmt.Errorf("node %d has the child %d, which is missing", t.entries[parent].ID, id)
	}
	switch t.position[id] = i; {
	case len(t.position) == i:
		return t.reachedTwice(id, parent)
	case i == maxNodes:
		return errTooMany
	case depth > maxDepth:
		return fmt.Errorf("node %d is nested more than 1,000 deep", id)
	}
	e.parent = int32(parent)
	t.entries = append(t.entries, e)
	for _, child := range e.Children {
		if err := t.graft(child, i, depth+1, old, fresh); err != nil {
			return err
		}
	}
	t.entries[i].end = int32(len(t.entries))
	return nil
}

func (t *Tree) reachedTwice(id ID, parent int) error {
	for i := parent; i >= 0; i = t.parent(i) {
		if t.entries[i].ID == id {
			return fmt.Errorf("node %d is inside itself", id)
		}
	}
	first := slices.IndexFunc(t.entries, func(e entry) bool { return e.ID == id })
	return fmt.Errorf("node %d is a child twice, of %d and of %d", id, t.entries[t.parent(first)].ID, t.entries[parent].ID)
}

func (e *entry) hold(n *Node) {
	e.Node, e.info = n, roles().info[n.Role]
	e.key = fold(e.name())
}

// name is the node's own name. A field that has none goes by its placeholder.
func (e *entry) name() string {
	if e.is(field) {
		return cmp.Or(e.Name, e.Placeholder)
	}
	return e.Name
}

// admit returns n, or a copy without what a tree must not hold or cannot send.
func admit(n *Node) *Node {
	c := *n
	if roles().info[c.Role] == nil {
		c.Role = "unknown"
	}
	if c.Role == "passwordInput" {
		if c.Value != "" {
			c.State |= Filled
		}
		c.Value, c.Children, c.Range = "", nil, nil
	}
	for _, text := range [...]*string{&c.Name, &c.Value, &c.Description, &c.Placeholder, &c.AuthorID, &c.URL, &c.Submits} {
		if !utf8.ValidString(*text) {
			*text = strings.ToValidUTF8(*text, "\uFFFD")
		}
	}
	if b := c.Bounds; !finite(b.X0, b.Y0, b.X1, b.Y1) {
		c.Bounds = Rect{}
	}
	if r := c.Range; r != nil && !finite(r.Min, r.Max, r.Now) {
		c.Range = nil
	}
	if s := c.Scroll; s != nil && !finite(s.X, s.Y, s.MaxX, s.MaxY) {
		c.Scroll = nil
	}
	if same(n, &c) {
		return n
	}
	return new(c)
}

func finite(numbers ...float64) bool {
	return !slices.ContainsFunc(numbers, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

func same(a, b *Node) bool {
	return a == b || sameContent(a, b) && a.State == b.State && a.Bounds == b.Bounds && a.Submits == b.Submits &&
		samePointee(a.Scroll, b.Scroll)
}

// sameContent ignores what scrolling, overlays and the focus change.
func sameContent(a, b *Node) bool {
	return a == b || a.Role == b.Role && a.Name == b.Name && a.Value == b.Value && a.Description == b.Description &&
		a.Placeholder == b.Placeholder && a.AuthorID == b.AuthorID && a.URL == b.URL &&
		(a.State^b.State)&^(Offscreen|Covered) == 0 && a.Actions == b.Actions && a.Level == b.Level &&
		a.RowSpan == b.RowSpan && a.ColumnSpan == b.ColumnSpan && samePointee(a.Range, b.Range) &&
		slices.Equal(a.Children, b.Children)
}

func samePointee[T comparable](a, b *T) bool { return a == b || a != nil && b != nil && *a == *b }

// Since returns the update that makes t of old. It holds every node if old is nil.
// No update empties a tree, so for the empty t it is empty too.
func (t *Tree) Since(old *Tree) Update {
	if t == nil {
		return Update{}
	}
	u := Update{Focus: t.focus}
	if old == nil || old.Root().ID != t.Root().ID {
		u.Root = t.Root().ID
	}
	for i := range t.entries {
		n := t.entries[i].Node
		if i < old.Len() && old.entries[i].Node == n {
			continue
		}
		if was := old.Node(n.ID); was == nil || !same(was, n) {
			u.Nodes = append(u.Nodes, n)
		}
	}
	return u
}
