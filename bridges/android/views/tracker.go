package views

import (
	"slices"

	"agentkit/bridges/uitree"
)

// maxWindows is how many windows a tracker remembers the ids of.
const maxWindows = 8

// Tracker makes each tree of one phone from the last. It is not safe for concurrent use.
//
// An element keeps its id while it says the same and nothing near it was replaced, or, outside
// a list, when only its own text changed. A row of a list keeps its ids while all its texts
// stay. Twins keep theirs while what lies between their neighbours stays. A new title makes
// a new page, on which every id is new.
type Tracker struct {
	next func() uitree.ID
	// windows has the latest last.
	windows   []*window
	passwords passwords

	tree     *uitree.Tree
	root     *element
	elements map[uitree.ID]*element
	takers   []*element
	covers   []Cover
}

// window is how a window looked when it was last seen.
type window struct {
	windowKey
	root *element
	// clear is the last look at it with no keyboard, which pushes elements out of view for a while.
	clear *element
}

type windowKey struct {
	id, url string
	floats  bool
}

// NewTracker takes its ids from next, which must never repeat one.
func NewTracker(next func() uitree.ID) *Tracker { return &Tracker{next: next} }

// See returns the tree of a scene. That is the same tree as before if nothing changed.
// The scene's views must not be changed afterwards.
func (t *Tracker) See(s Scene) (*uitree.Tree, error) {
	root, floats, err := s.build()
	if err != nil {
		return nil, err
	}
	w := t.recall(windowKey{s.Window, root.URL, floats})
	was := w.advance(root, slices.ContainsFunc(s.Covers, func(c Cover) bool { return c.Crowds }))
	t.root, t.covers, t.takers, t.elements = root, s.Covers, nil, map[uitree.ID]*element{}
	for e := range root.all() {
		if old := was[e]; old != nil {
			e.ID = old.ID
		} else {
			e.ID = t.next()
		}
		t.passwords.conceal(e, was[e])
		e.nickname(was[e])
		if t.elements[e.ID] = e; e.takes {
			t.takers = append(t.takers, e)
		}
	}
	tree, err := t.tree.Apply(t.update())
	if err == nil {
		t.tree = tree
	}
	return tree, err
}

// recall returns what is remembered of a window, which becomes the latest.
func (t *Tracker) recall(key windowKey) *window {
	w := &window{windowKey: key}
	if i := slices.IndexFunc(t.windows, func(w *window) bool { return w.windowKey == key }); i >= 0 {
		w = t.windows[i]
		// The dialogs that were above it are closed, and one that looks the same will be another.
		later := slices.DeleteFunc(slices.Clone(t.windows[i+1:]), func(w *window) bool { return w.floats })
		t.windows = append(t.windows[:i], later...)
	}
	t.windows = append(t.windows, w)
	t.windows = slices.Delete(t.windows, 0, max(len(t.windows)-maxWindows, 0))
	return w
}

// advance takes the next look at the window, and returns what each of its elements was.
func (w *window) advance(root *element, covered bool) map[*element]*element {
	was := inherit(w.root, root)
	if was[root] == nil {
		w.clear = nil
	}
	if w.clear != nil && w.clear != w.root && !covered {
		shown := map[uitree.ID]bool{}
		for e := range w.root.all() {
			shown[e.ID] = true
		}
		for e, old := range inherit(w.clear, root) {
			if was[e] == nil && !shown[old.ID] {
				was[e] = old
			}
		}
	}
	if w.root = root; !covered {
		w.clear = root
	}
	return was
}

func (t *Tracker) update() uitree.Update {
	u := uitree.Update{Root: t.root.ID}
	var focus *element
	for e := range t.root.all() {
		// The containers that hold the focus for want of anything better are of no interest.
		if e.view.Focused && e.isControl() && (focus == nil || focus.view != e.view) {
			focus = e
		}
	}
	for e := range t.root.all() {
		n := e.Node
		for _, child := range e.children {
			n.Children = append(n.Children, child.ID)
		}
		if (e.isWorked() || len(e.children) == 0) && len(t.exposed(e)) == 0 {
			n.State |= uitree.Covered
		}
		if e == focus {
			if u.Focus = e.ID; e.isField() {
				n.Submits = submits(t.root, e)
			}
		}
		u.Nodes = append(u.Nodes, &n)
	}
	return u
}

// View returns the view that an element of the latest tree was made of, or nil.
func (t *Tracker) View(id uitree.ID) *View {
	if e := t.elements[id]; e != nil {
		return e.view
	}
	return nil
}
