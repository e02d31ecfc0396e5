// Package widget is the view toolkit of the simulated phone's apps. Views are laid out, touched,
// focused and reported to accessibility by Android's rules. Nothing here is safe for concurrent use.
package widget

import "image"

// View is one widget or container. An app changes its fields at will, and the next look shows them.
type View struct {
	// Class is the Android class that accessibility is told. It does not change behaviour.
	Class string
	// ID is the resource id. One without a colon is given the app's package.
	ID                      string
	Text, Hint, Description string
	// Live, if set, supplies Text at each look.
	Live     func() string
	Children []*View
	// Height is in pixels. With 0 a view has its natural height, and a vertical scroller takes what is left.
	Height int

	Gone, Disabled, Checked, Draggable bool
	// Password, ReadOnly, MultiLine and MaxLength are for fields. A read-only one cannot be focused.
	Password, ReadOnly, MultiLine bool
	MaxLength                     int
	// Options and Selected are for spinners.
	Options  []string
	Selected int

	// OnClick makes a view clickable. One that is not lets touches through to what lies under it.
	OnClick, OnLongClick func()
	// OnEnter is the action of a single-line field. Without one, Enter moves the focus.
	OnEnter func()
	// OnChange follows each change that the user makes to a field, a checkbox, a switch or a spinner.
	OnChange func()
	OnDrop   func(dragged *View)

	kind          kind
	frame         image.Rectangle // on the screen, before clipping
	scroll, limit int             // how far a scroller is scrolled, and can be
	anchor, caret int             // a field's selection, in runes
}

type kind int

const (
	plain kind = iota
	button
	field
	toggle
	spinner
	column
	row
	stack
	scroller
	recycler
	pager
)

// Text returns a label.
func Text(s string) *View { return &View{Class: "android.widget.TextView", Text: s} }

// Button returns a button.
func Button(s string, onClick func()) *View {
	return &View{Class: "android.widget.Button", Text: s, OnClick: onClick, kind: button}
}

// Field returns an empty text field.
func Field(hint string) *View {
	return &View{Class: "android.widget.EditText", Hint: hint, kind: field}
}

// CheckBox returns a checkbox that is not checked.
func CheckBox(s string) *View { return &View{Class: "android.widget.CheckBox", Text: s, kind: toggle} }

// Switch returns a switch that is off.
func Switch(s string) *View { return &View{Class: "android.widget.Switch", Text: s, kind: toggle} }

// Spinner returns a drop-down, whose options open in a window of their own.
func Spinner(description string, options ...string) *View {
	return &View{Class: "android.widget.Spinner", Description: description, Options: options, kind: spinner}
}

// Column puts views one below another.
func Column(children ...*View) *View { return group("android.widget.LinearLayout", column, children) }

// Row puts views side by side, in equal widths.
func Row(children ...*View) *View { return group("android.widget.LinearLayout", row, children) }

// Stack puts each view over those before it.
func Stack(children ...*View) *View { return group("android.widget.FrameLayout", stack, children) }

// Scroll is a column that scrolls. The views that are out of sight still exist.
func Scroll(children ...*View) *View {
	return group("android.widget.ScrollView", scroller, []*View{Column(children...)})
}

// List is a column that scrolls, of which accessibility knows only the rows in sight.
func List(children ...*View) *View {
	return group("androidx.recyclerview.widget.RecyclerView", recycler, children)
}

// Pager is a row that scrolls sideways, with three views in sight.
func Pager(children ...*View) *View {
	return group("android.widget.HorizontalScrollView", pager, children)
}

func group(class string, k kind, children []*View) *View {
	return &View{Class: class, kind: k, Children: children}
}

// With changes v and returns it.
func (v *View) With(change func(*View)) *View {
	change(v)
	return v
}

// WithID sets v's resource id and returns it.
func (v *View) WithID(id string) *View {
	v.ID = id
	return v
}

// Frame returns where v was last laid out.
func (v *View) Frame() image.Rectangle { return v.frame }

func (v *View) clickable() bool { return v.OnClick != nil || button <= v.kind && v.kind <= spinner }
func (v *View) editable() bool  { return v.kind == field && !v.ReadOnly && !v.Disabled }
func (v *View) focusable() bool { return v.clickable() && !v.ReadOnly }
func (v *View) scrolls() bool   { return v.kind >= scroller }

func fire(f func()) {
	if f != nil {
		f()
	}
}
