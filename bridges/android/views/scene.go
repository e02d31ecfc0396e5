package views

import (
	"cmp"
	"math"
	"slices"

	"agentkit/bridges/uitree"
)

// Scene is the screen at one moment.
type Scene struct {
	// Roots has one view for each window, from the lowest.
	Roots []*View
	// Window is the identity of the lowest root's window, or "".
	Window string
	// Package defaults to that of the lowest root.
	Package, Activity string
	// Screen may be empty. It is then guessed from the roots.
	Screen uitree.Rect
	// Covers are other windows above the roots, such as the keyboard.
	Covers []Cover
}

// Cover is a window that takes the touches in its bounds.
type Cover struct {
	// Name completes "it is covered by".
	Name   string
	Bounds uitree.Rect
	// Crowds is set for one that pushes views out of sight while it shows, as the keyboard does.
	Crowds bool
}

// build returns the scene's elements, which have no ids yet, and whether it is a dialog or a popup.
func (s Scene) build() (root *element, floats bool, err error) {
	if len(s.Roots) == 0 {
		return nil, false, ErrNoRoot
	}
	b, clip := builder{screen: s.Screen, layers: map[*View]int{}}, s.Screen
	if s.Screen.Empty() {
		// A dialog is centred, and so is a window that fills the screen.
		r := s.Roots[0].Bounds
		b.screen = uitree.Rect{X1: r.X0 + r.X1, Y1: r.Y0 + r.Y1}
		clip = uitree.Rect{X1: math.MaxInt32, Y1: math.MaxInt32}
	}
	root = &element{view: s.Roots[0]}
	root.Role, root.Name, root.Bounds = "window", cmp.Or(s.Package, s.Roots[0].Package), b.screen
	if root.Name != "" {
		root.URL = "android-app://" + root.Name + "/" + s.Activity
	}
	for i, v := range s.Roots {
		if err := b.stack(v, 1); err != nil {
			return nil, false, err
		}
		content := b.elements(v, clip, false)
		if b.shown > maxShown {
			return nil, false, errCrowded
		}
		// The short form's other roots are only views whose parent it left out.
		if (i == 0 && b.floats(v, content) || i > 0) && (v.Detail != Brief || len(s.Roots) == 1) {
			content, floats = []*element{b.float(v, content, i == 0)}, floats || i == 0
		}
		root.children = append(root.children, content...)
	}
	for e := range root.all() {
		for _, child := range e.children {
			child.parent = e
		}
		if e.Role == "heading" && e.view.isTitle() {
			e.Level = 1
		}
	}
	return root, floats, nil
}

// floats tells a dialog or a popup from an activity, which may also leave out the bars at the screen's edges.
func (b *builder) floats(v *View, content []*element) bool {
	r, s := v.Bounds, b.screen
	inset := r.X0 > s.X0 && r.X1 < s.X1 && r.Y0 > s.Y0 && r.Y1 < s.Y1
	whole := element{children: content}
	return inset || area(r) < 0.7*area(s) || whole.find(func(e *element) bool {
		id := e.view.shortID()
		return id == "parentPanel" || id == "design_bottom_sheet"
	}) != nil
}

// float returns the element for a window that lies above another.
func (b *builder) float(v *View, content []*element, modal bool) *element {
	e := &element{view: v, layer: b.layers[v], children: content, takes: true}
	e.Role, e.Bounds = "dialog", v.Bounds
	if list := e.onlyList(); list != nil {
		list.offer()
		e.Role = "genericContainer"
		return e
	}
	if modal {
		e.State = uitree.Modal
	}
	// The text of an alert that has no title is its message.
	if first := e.firstText(); first != nil && first.view.shortID() != "message" {
		e.Name = e.entitle().Name
	}
	return e
}

// onlyList returns the list of a window that holds nothing else, and whose rows are each one choice.
func (e *element) onlyList() *element {
	list := e.find((*element).isList)
	if list == nil {
		return nil
	}
	inside := map[*element]bool{}
	for inner := range list.all() {
		inside[inner] = true
	}
	other := e.find(func(other *element) bool { return !inside[other] && (other.Name != "" || other.isControl()) })
	if other != nil || slices.ContainsFunc(list.children, func(item *element) bool {
		row := item.choice()
		return row.isField() || row.find((*element).isWorked) != nil
	}) {
		return nil
	}
	return list
}

// choice returns the element of an item's own view.
func (e *element) choice() *element {
	if len(e.children) == 1 && e.children[0].view == e.view {
		return e.children[0]
	}
	return e
}

// offer turns the rows of a popup's list into options.
func (e *element) offer() {
	e.Role = "listBox"
	for i, item := range e.children {
		if item.Role != "listItem" {
			continue
		}
		option := item.choice()
		option.borrowName()
		if option.State&uitree.Checked != 0 {
			option.State |= uitree.Selected
		}
		option.State &^= uitree.Checked | uitree.Unchecked
		option.State |= option.view.state() & uitree.Disabled
		option.Role, option.Actions, option.takes = "listBoxOption", option.Actions|uitree.Click, true
		e.children[i] = option
	}
}
