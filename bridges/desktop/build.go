package desktop

import (
	"cmp"
	"math"
	"strings"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

// maxElements bounds the elements of all programs together. The windows at the back are left Unread after that.
const maxElements = 100_000

// builder makes the elements of one window.
type builder struct {
	*scene
	window *window
	// made counts the elements of all windows.
	made int
	// effort counts the steps spent on finding overlays.
	effort int
	focus  *element
}

// region is where something can be seen.
type region struct {
	clip    uitree.Rect
	surface *x11.Window
	// floats is set below a menu or a combo box, whose items may be in a window of their own.
	floats bool
	// shift is how far things are from where their program says.
	shift uitree.Point
}

// sight makes the tree of a scene, from the one before.
func (d *scene) sight(ids *identities, before *uitree.Tree) (*sight, error) {
	seen := &sight{windows: d.windows(), stack: d.stack, elements: make(map[uitree.ID]*element, before.Len())}
	root := &element{node: uitree.Node{Role: "application", Name: "Desktop", Bounds: rectOf(d.screen)}}
	b := builder{scene: d}
	var focus *element
	for _, w := range seen.windows {
		b.window, b.focus, b.effort = w, nil, 0
		top := b.top()
		root.children = append(root.children, top)
		if w.x != nil && w.x.Active || w.x == nil && w.rank() == 2 {
			focus = cmp.Or(focus, b.focus, top)
			focus.node.Submits = submits(top, focus)
		}
	}
	d.coverByWindows(root.children)

	ids.begin()
	defer ids.end()
	var u uitree.Update
	var enter func(e *element)
	enter = func(e *element) {
		e.node.ID = ids.of(e.key)
		u.Nodes, seen.elements[e.node.ID] = append(u.Nodes, new(uitree.Node)), e
		n := u.Nodes[len(u.Nodes)-1]
		for _, child := range e.children {
			enter(child)
			e.node.Children = append(e.node.Children, child.node.ID)
		}
		*n = e.node
	}
	enter(root)
	delete(seen.elements, root.node.ID)
	for i, w := range seen.windows {
		w.id = root.node.Children[i]
	}
	if u.Root = root.node.ID; focus != nil {
		u.Focus = focus.node.ID
	}
	var err error
	seen.tree, err = before.Apply(u)
	return seen, err
}

// whole is the region of a window.
func (b *builder) whole(x *x11.Window) region {
	if x == nil {
		return region{clip: uitree.Rect{X0: -math.MaxInt32, Y0: -math.MaxInt32, X1: math.MaxInt32, Y1: math.MaxInt32}}
	}
	return region{clip: rectOf(x.Bounds.Intersect(b.screen)), surface: x}
}

// top returns the element of the window itself.
func (b *builder) top() *element {
	w, in := b.window, b.whole(b.window.x)
	e := &element{window: w, node: uitree.Node{Role: "window"}, key: identity{pid: w.pid}, surface: w.x}
	switch {
	case w.object != nil:
		e.key = identity{program: w.object.Program, key: w.object.Key}
	case w.x != nil:
		e.key.window = uint32(w.x.ID)
	default:
		e.key.program = w.view.Program
	}
	switch {
	case w.silent():
		e.node.State, e.node.Description = uitree.Unread, w.view.Err.Error()
		if e.node.Name = w.view.Name; w.object != nil {
			e.node.Role, e.node.Name = windowRole(w.object), w.object.Name
		}
	case w.x != nil && w.x.Hidden:
		e.node.Description, in.clip = "minimized, or on another workspace", uitree.Rect{}
	case w.object != nil && b.made >= maxElements:
		e.node.State, e.node.Name, e.node.Description = uitree.Unread, w.object.Name, "the desktop has more than 100,000 elements"
	case w.object != nil:
		e = b.elements(w.object, in)[0]
	}
	// Qt does not tell AT-SPI that a dialog is modal. Its message boxes nearly always are.
	if w.object != nil && (w.x != nil && w.x.Modal || w.x == nil && w.qt() && e.node.Role == "alertDialog") {
		e.node.State |= uitree.Modal
	}
	if w.x != nil {
		e.node.Name, e.node.Bounds, e.visible = cmp.Or(w.x.Title, e.node.Name), rectOf(w.x.Bounds), in.clip
		if e.node.State &^= uitree.Offscreen; e.visible.Empty() {
			e.node.State |= uitree.Offscreen
		}
		if w.object == nil && w.x.Popup {
			e.node.Role = "menu"
		}
		if isTerminalClass(w.x.Class) && !w.x.Popup && e.mayDrawTerminal() {
			e.node.Role = "terminal"
		}
	}
	return e
}

// elements returns the element of an object, or else those in it, if it says nothing itself.
func (b *builder) elements(o *atspi.Object, in region) []*element {
	if o.Role == atspi.RoleScrollBar && scrolledBy(o) != nil || o.Role == atspi.RoleSeparator {
		return nil
	}
	b.made++
	e := &element{node: describe(o, b.window), window: b.window, object: o, key: identity{program: o.Program, key: o.Key}}
	if in = b.place(e, in); in.surface != nil && in.surface.Tooltip {
		return nil
	}
	// Qt has its current tab focused wherever the keyboard is.
	if o.States.Has(atspi.Focused) && (o.Role != atspi.RolePageTab || o.Parent != nil && o.Parent.States.Has(atspi.Focused)) {
		b.focus = e
	}
	b.measureScroll(e)
	if e.node.Scroll != nil || o.Role == atspi.RoleScrollPane {
		in.clip = e.visible
	}
	in.floats = in.floats || o.Role == atspi.RoleMenu || o.Role == atspi.RolePopupMenu || o.Role == atspi.RoleComboBox || o.Role == atspi.RoleMenuItem

	var layers []layer
	belowHeaders := in.clip.Y0
	for _, child := range o.Children {
		room := in
		if child.Role == atspi.RoleTableCell {
			room.clip.Y0 = belowHeaders
		}
		if inner := b.elements(child, room); len(inner) > 0 {
			if layers = append(layers, layerOf(child, inner, in.surface)); inner[0].node.Role == "columnHeader" {
				belowHeaders = max(belowHeaders, inner[0].visible.Y1)
			}
		}
	}
	if !o.Interfaces.Has(atspi.HasTable) && !in.floats {
		b.coverByOverlays(layers, in.surface)
	}
	if o.Role == atspi.RolePanel && strings.EqualFold(b.window.view.Toolkit, "gtk") {
		inReadingOrder(layers)
	}
	for _, l := range layers {
		e.children = append(e.children, l.elements...)
	}
	return b.simplify(e)
}

// place sets where an element is, and returns the region of what is in it.
func (b *builder) place(e *element, in region) region {
	bounds := b.window.pixels(e.object.Extents)
	for i := 0; i < len(b.stack) && b.window.x != nil && !bounds.Empty() && e.object.Parent != nil; i++ {
		x := &b.stack[i]
		if !x.Popup || x.PID != b.window.x.PID {
			continue
		}
		box := rectOf(x.Bounds)
		if b.window.gtk4() {
			// A popover says that it is in the corner of its button, so only its size tells which window it is.
			slack := 2.0
			if o := e.object; o.Role == atspi.RoleMenu || strings.HasPrefix(o.Name, "Gtk") && strings.Contains(o.Name, "Popover") {
				slack = 24 * b.window.scale // for its margins
			}
			if x != in.surface && math.Abs(box.X1-box.X0-(bounds.X1-bounds.X0))+math.Abs(box.Y1-box.Y0-(bounds.Y1-bounds.Y0)) <= slack {
				in = b.whole(x)
				in.shift = uitree.Point{X: math.Round(box.Center().X - bounds.Center().X), Y: math.Round(box.Center().Y - bounds.Center().Y)}
				break
			}
		} else if in.floats && !x.Tooltip && box.Contains(bounds.Center()) {
			if x != in.surface {
				in = b.whole(x)
				in.floats = true
			}
			break
		}
	}
	if !bounds.Empty() {
		bounds = uitree.Rect{X0: bounds.X0 + in.shift.X, Y0: bounds.Y0 + in.shift.Y, X1: bounds.X1 + in.shift.X, Y1: bounds.Y1 + in.shift.Y}
	}
	e.node.Bounds, e.visible, e.surface = bounds, bounds.Intersect(in.clip), in.surface
	if e.visible.Empty() {
		e.visible = uitree.Rect{}
		if !bounds.Empty() || !e.object.States.Has(atspi.Showing) || e.object.Role == atspi.RoleTableCell {
			e.node.State |= uitree.Offscreen
		}
	}
	return in
}

// all calls visit for an element and all in it, parents first.
func (e *element) all(visit func(*element)) {
	visit(e)
	for _, child := range e.children {
		child.all(visit)
	}
}

// submits returns the name of a window's default button, if Enter on the focused element would press it.
func submits(top, focus *element) (name string) {
	if focus.node.Role.Plain() == "button" || focus.node.Role == "multilineTextInput" {
		return ""
	}
	top.all(func(e *element) {
		if e.node.Role == "defaultButton" && e.node.State&uitree.Disabled == 0 {
			name = e.node.Name
		}
	})
	return name
}
