package uitree

import (
	"iter"
	"sync"
)

// Tree is a screen at one moment. It never changes and is safe for concurrent
// use. A nil *Tree is the empty tree.
type Tree struct {
	// entries are in document order, so that a subtree is a range of them. An
	// index into them is called a position.
	entries []entry
	// position is shared by trees of the same shape.
	position map[ID]int
	focus    ID

	texts, keys lazy[*runningText]
	names       lazy[map[string][]int32]
	authorIDs   lazy[map[string][]int32]
	whole       lazy[[]line]
}

type entry struct {
	*Node
	info *roleInfo
	// key is the name, folded.
	key string
	// parent is -1 for the root, and end is the position after the last descendant.
	parent, end int32
}

func (e *entry) is(some traits) bool { return e.info.traits&some != 0 }

func (e *entry) isText() bool { return e.info.plain == "text" }

// isControl leaves out text, since a click on a field's label is meant for the field.
func (e *entry) isControl() bool {
	return e.is(control) || e.Actions&(Click|SetValue) != 0 && !e.isText()
}

// lazy is an index that is built when it is first needed.
type lazy[T any] struct {
	once  sync.Once
	value T
}

func (l *lazy[T]) get(build func() T) T {
	l.once.Do(func() { l.value = build() })
	return l.value
}

// Len returns the number of nodes.
func (t *Tree) Len() int {
	if t == nil {
		return 0
	}
	return len(t.entries)
}

// Root returns nil only for the empty tree.
func (t *Tree) Root() *Node {
	if t == nil {
		return nil
	}
	return t.entries[0].Node
}

// Focus returns the node with the keyboard, or 0.
func (t *Tree) Focus() ID {
	if t == nil {
		return 0
	}
	return t.focus
}

// Node returns nil if id is not in the tree.
func (t *Tree) Node(id ID) *Node {
	if i, ok := t.at(id); ok {
		return t.entries[i].Node
	}
	return nil
}

// Parent returns nil for the root, and if id is not in the tree.
func (t *Tree) Parent(id ID) *Node {
	if i, ok := t.at(id); ok && i > 0 {
		return t.entries[t.parent(i)].Node
	}
	return nil
}

// All yields every node in document order.
func (t *Tree) All() iter.Seq[*Node] { return t.between(0, t.Len()) }

// Below yields the descendants of a node in document order, without the node itself.
func (t *Tree) Below(id ID) iter.Seq[*Node] {
	if i, ok := t.at(id); ok {
		return t.between(i+1, t.end(i))
	}
	return t.between(0, 0)
}

func (t *Tree) between(from, to int) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for i := from; i < to; i++ {
			if !yield(t.entries[i].Node) {
				return
			}
		}
	}
}

func (t *Tree) at(id ID) (int, bool) {
	if t == nil {
		return 0, false
	}
	i, ok := t.position[id]
	return i, ok
}

// start is [Tree.at] for an argument in which 0 means the root.
func (t *Tree) start(root ID) (int, bool) {
	if root == 0 {
		return 0, t != nil
	}
	return t.at(root)
}

func (t *Tree) parent(i int) int { return int(t.entries[i].parent) }

func (t *Tree) end(i int) int { return int(t.entries[i].end) }

func (t *Tree) leaf(i int) bool { return t.end(i) == i+1 }

func (t *Tree) children(i int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for child := i + 1; child < t.end(i); child = t.end(child) {
			if !yield(child) {
				return
			}
		}
	}
}

// repeated reports whether a node has a neighbour that starts as it does, as the cards of a catalogue do.
func (t *Tree) repeated(i int) bool {
	if i == 0 || t.leaf(i) {
		return false
	}
	firstLeaf := func(i int) *roleInfo {
		for !t.leaf(i) {
			i++
		}
		return t.entries[i].info
	}
	alike := func(other int) bool {
		return !t.leaf(other) && t.entries[other].info == t.entries[i].info && firstLeaf(other) == firstLeaf(i)
	}
	parent := t.parent(i)
	if next := t.end(i); next < t.end(parent) && alike(next) {
		return true
	}
	previous := i - 1
	for previous != parent && t.parent(previous) != parent {
		previous = t.parent(previous)
	}
	return previous != parent && alike(previous)
}
