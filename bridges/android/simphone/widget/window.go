package widget

import (
	"image"
	"slices"
	"strings"
	"unicode/utf16"
)

// Window holds a tree of views, and its focus.
type Window struct {
	Root    *View
	Bounds  image.Rectangle
	Package string
	// OnEdit is called when a field is tapped, and OnSpinner when a spinner is clicked.
	OnEdit    func()
	OnSpinner func(*View)

	focus *View
}

// layOut brings the frames up to date, and drops a focus that cannot be kept.
func (w *Window) layOut() {
	w.Root.layOut(w.Bounds)
	if w.focus != nil && !slices.Contains(w.focusOrder(), w.focus) {
		w.focus = nil
	}
}

func (w *Window) focusOrder() (order []*View) {
	for v := range w.Root.all() {
		if v.focusable() && !v.Disabled {
			order = append(order, v)
		}
	}
	return order
}

// Node is what accessibility is told of a view.
type Node struct {
	Class, Package, ID, Text, Hint, Description string
	// Bounds is clipped to the parents', which turns that of a node out of sight inside out.
	Bounds image.Rectangle

	Visible, Enabled, Clickable, LongClickable, Focusable, Focused, Checkable, Checked bool
	Editable, Password, MultiLine, ShowingHint, Scrollable, Forward, Backward          bool
	// MaxLength and the selection are -1 where there is none. Rows is that of a list, in all.
	MaxLength, SelectionStart, SelectionEnd, Rows int
	Children                                      []*Node
}

// Nodes returns the window as accessibility sees it now.
func (w *Window) Nodes() *Node {
	w.layOut()
	return w.node(w.Root, w.Bounds)
}

func (w *Window) node(v *View, clip image.Rectangle) *Node {
	f := v.frame
	bounds := image.Rectangle{
		Min: image.Pt(max(f.Min.X, clip.Min.X), max(f.Min.Y, clip.Min.Y)),
		Max: image.Pt(min(f.Max.X, clip.Max.X), min(f.Max.Y, clip.Max.Y)),
	}
	n := &Node{
		Class: v.Class, Package: w.Package, ID: v.ID, Text: v.Text, Hint: v.Hint, Description: v.Description,
		Bounds: bounds, Visible: !bounds.Empty(), Enabled: !v.Disabled,
		Clickable: v.clickable(), LongClickable: v.OnLongClick != nil || v.Draggable || v.kind == field,
		Focusable: v.focusable() || v.scrolls(), Focused: v == w.focus,
		Checkable: v.kind == toggle || strings.HasSuffix(v.Class, ".CheckedTextView"), Checked: v.Checked,
		Editable: v.kind == field, Password: v.Password, MultiLine: v.MultiLine,
		Scrollable: v.limit > 0 || len(v.Options) > 1, Forward: v.scroll < v.limit, Backward: v.scroll > 0,
		MaxLength: -1, SelectionStart: -1, SelectionEnd: -1,
	}
	if v.ID != "" && !strings.Contains(v.ID, ":") {
		n.ID = w.Package + ":id/" + v.ID
	}
	children := v.shown()
	switch v.kind {
	case field:
		v.describeField(n)
	case recycler:
		n.Rows = len(children)
		children = slices.DeleteFunc(children, func(c *View) bool { return !c.frame.Overlaps(f) })
	case spinner:
		if v.Selected >= 0 && v.Selected < len(v.Options) {
			children = []*View{Text(v.Options[v.Selected]).WithID("android:id/text1")}
			children[0].frame = f
		}
	}
	for _, c := range children {
		n.Children = append(n.Children, w.node(c, bounds))
	}
	return n
}

func (v *View) describeField(n *Node) {
	if v.MaxLength > 0 {
		n.MaxLength = v.MaxLength
	}
	if v.Text == "" {
		n.Text, n.ShowingHint = v.Hint, v.Hint != ""
		return
	}
	text, from, to := v.selection()
	n.Text, n.SelectionStart, n.SelectionEnd = v.readable(), len(utf16.Encode(text[:from])), len(utf16.Encode(text[:to]))
}

// readable returns a field's text as others can read it.
func (v *View) readable() string {
	if v.Password {
		return strings.Repeat("•", len(utf16.Encode([]rune(v.Text))))
	}
	return v.Text
}
