package views

import (
	"errors"
	"fmt"
	"slices"

	"agentkit/bridges/uitree"
)

// portalNode is a view in either of the Portal's forms. The short one has Bounds, and no flags.
type portalNode struct {
	ClassName, PackageName, ResourceID    string
	Text, ContentDescription, Hint, Error string
	Bounds                                string
	BoundsInScreen                        *struct{ Left, Top, Right, Bottom int32 }
	DrawingOrder, WindowID, InputType     int
	RangeInfo                             *struct{ Min, Max, Current float64 }

	IsClickable, IsLongClickable, IsCheckable, IsChecked         bool
	IsFocusable, IsFocused, IsScrollable, IsSelected, IsPassword bool
	IsEditable, IsMultiLine, IsHeading, IsShowingHintText        bool
	IsEnabled, IsVisibleToUser                                   *bool

	ActionList []portalAction
	Children   []portalNode
}

type portalAction struct{ ID int }

// The ids of two of Android's accessibility actions.
const (
	scrollForward  = 4096
	scrollBackward = 8192
)

// windows adds the roots of a reply.
func (r *portalReader) windows(j jsonAt, nodes []portalNode) error {
	for i := range nodes {
		if err := r.add(&nodes[i], nil, 1); err != nil {
			return j.errorf("%w", err)
		}
	}
	return nil
}

// add puts a node under a view, or among the roots if that is nil.
func (r *portalReader) add(n *portalNode, parent *View, depth int) error {
	if r.count++; r.count > maxViews {
		return errTooMany
	} else if depth > maxDepth {
		return errTooDeep
	}
	v, err := n.view()
	if err != nil {
		return fmt.Errorf("view %d of this tree %w", r.count, err)
	}
	switch {
	case parent == nil:
		r.Roots = append(r.Roots, v)
	case n.IsVisibleToUser != nil && !*n.IsVisibleToUser:
		return nil // as a dump leaves it out
	default:
		parent.Children = append(parent.Children, v)
	}
	for i := range n.Children {
		child, under := &n.Children[i], v
		if depth == 1 && child.WindowID > 0 && n.WindowID > 0 && child.WindowID != n.WindowID {
			under = nil
		}
		if err := r.add(child, under, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (n *portalNode) view() (*View, error) {
	b := n.BoundsInScreen
	if b == nil {
		return n.briefView()
	}
	v := &View{
		Class: n.ClassName, Package: n.PackageName, ResourceID: n.ResourceID,
		Text: n.Text, Description: n.ContentDescription, Hint: n.Hint, Error: n.Error,
		Bounds:       uitree.Rect{X0: float64(b.Left), Y0: float64(b.Top), X1: float64(b.Right), Y1: float64(b.Bottom)},
		DrawingOrder: n.DrawingOrder, Detail: Full, Disabled: n.IsEnabled != nil && !*n.IsEnabled,
		Clickable: n.IsClickable, LongClickable: n.IsLongClickable, Checkable: n.IsCheckable, Checked: n.IsChecked,
		Focusable: n.IsFocusable, Focused: n.IsFocused, Scrollable: n.IsScrollable, Selected: n.IsSelected, Password: n.IsPassword || n.takesPassword(),
		Editable: n.IsEditable, MultiLine: n.IsMultiLine, Heading: n.IsHeading, ShowingHint: n.IsShowingHintText,
	}
	v.Editable = v.isField()
	if v.Scrollable {
		back, forward := slices.Contains(n.ActionList, portalAction{scrollBackward}), slices.Contains(n.ActionList, portalAction{scrollForward})
		v.AtStart, v.AtEnd = forward && !back, back && !forward
	}
	if info := n.RangeInfo; info != nil {
		v.Range = &uitree.Range{Min: info.Min, Max: info.Max, Now: info.Current}
	}
	return v, nil
}

// takesPassword reports whether the input type is that of a text, web or number password. It stays
// so while the app shows the password, and IsPassword does not.
func (n *portalNode) takesPassword() bool {
	const classAndVariation = 0xfff
	return slices.Contains([]int{0x81, 0xe1, 0x12}, n.InputType&classAndVariation)
}

// briefView takes from the class what the short form does not say.
func (n *portalNode) briefView() (*View, error) {
	v := &View{Class: n.ClassName, ResourceID: n.ResourceID, Text: n.Text, Detail: Brief}
	var ok bool
	if v.Bounds, ok = parseBounds(n.Bounds); !ok {
		return nil, errors.New(`has neither boundsInScreen, nor bounds such as "0, 0, 9, 9"`)
	}
	// For a view with nothing to say, the Portal gives its id or its class as the text.
	if v.Text == v.shortID() || v.ResourceID == "" && v.Text == v.kind() {
		v.Text = ""
	}
	v.Editable = v.isField()
	v.Clickable = v.Editable || v.is("Button", "Spinner") || v.toggleRole() != ""
	v.Focusable, v.Password = v.Clickable, v.isField() && masked(v.Text)
	if !v.isField() && !v.is("TextView", "Button") || v.is("ImageButton") {
		v.Text, v.Description = "", v.Text
	}
	return v, nil
}
