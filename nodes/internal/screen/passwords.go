package screen

import (
	"math"

	"agentkit/bridges/uitree"
)

// passwords says where the password fields of a tree are.
type passwords map[uitree.ID]whereabouts

type whereabouts struct {
	// box is empty while the field is out of view.
	box uitree.Rect
	// scrolled sums the areas around the field. It shows that one which was out of view twice may have passed by.
	scrolled uitree.Point
}

func passwordsIn(tree *uitree.Tree) passwords {
	found := passwords{}
	for n := range tree.All() {
		if n.Role != "passwordInput" {
			continue
		}
		var at whereabouts
		if n.State&uitree.Offscreen == 0 {
			at.box = n.Bounds
		}
		for p := tree.Parent(n.ID); p != nil; p = tree.Parent(p.ID) {
			if p.Scroll != nil {
				at.scrolled.X, at.scrolled.Y = at.scrolled.X+p.Scroll.X, at.scrolled.Y+p.Scroll.Y
			}
		}
		found[n.ID] = at
	}
	return found
}

// passwordMemory knows where password fields were last seen, for a picture of what cannot be read any more.
type passwordMemory struct {
	last passwords
	tree *uitree.Tree
}

// learn takes the fields of a look, and keeps those that were in a part that it could not read.
func (m *passwordMemory) learn(tree *uitree.Tree) {
	if tree == m.tree {
		return
	}
	now := passwordsIn(tree)
	if len(m.last) > 0 {
		for _, part := range unreadParts(tree) {
			for id, at := range m.last {
				if tree.Node(id) == nil && !at.box.Intersect(part.Bounds).Empty() {
					now[id] = at
				}
			}
		}
	}
	m.last, m.tree = now, tree
}

// unreadParts returns the frames and windows in view that did not answer.
func unreadParts(tree *uitree.Tree) (parts []*uitree.Node) {
	for n := range tree.All() {
		silent := n.State&uitree.Unread != 0 || n.Role == "iframe" && n.State&uitree.Busy != 0 && len(n.Children) == 0
		if silent && n.State&uitree.Offscreen == 0 && !n.Bounds.Empty() {
			parts = append(parts, n)
		}
	}
	return parts
}

// swept returns, for each field of some looks, all that it may have crossed: the whole
// picture along each axis on which it moved, since it may have gone further and turned.
func swept(trail []passwords) (boxes []uitree.Rect) {
	places := map[uitree.ID][]whereabouts{}
	for _, look := range trail {
		for id, at := range look {
			places[id] = append(places[id], at)
		}
	}
	far := math.Inf(1)
	for _, seen := range places {
		var box uitree.Rect
		var sideways, upright bool
		for _, at := range seen {
			sideways, upright = sideways || at.scrolled.X != seen[0].scrolled.X, upright || at.scrolled.Y != seen[0].scrolled.Y
			if box.Empty() {
				box = at.box
			} else if !at.box.Empty() {
				sideways, upright = sideways || at.box.X0 != box.X0 || at.box.X1 != box.X1, upright || at.box.Y0 != box.Y0 || at.box.Y1 != box.Y1
			}
		}
		if box.Empty() && (sideways || upright) {
			sideways, upright = true, true
		}
		if sideways {
			box.X0, box.X1 = -far, far
		}
		if upright {
			box.Y0, box.Y1 = -far, far
		}
		boxes = append(boxes, box)
	}
	return boxes
}
