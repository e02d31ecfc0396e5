package uitree

// ID names one element. A screen never gives it to another, and 0 is none.
type ID uint64

// Role is one of AccessKit's roles, spelt as in its JSON: "button", "textInput".
type Role string

// Node is one element. It is never changed once it is in a [Tree].
type Node struct {
	ID       ID
	Role     Role
	Children []ID

	// Name is the accessible name. A run of plain text has the role "label", and
	// its text here. A node whose only content is its name has no children.
	Name string
	// Value is what a field holds. That of a password is always empty; see [Filled].
	Value       string
	Description string
	Placeholder string
	// AuthorID is the id that the program's author gave: an HTML id or test id, or a resource id.
	AuthorID string
	// URL is where a link leads, or the address of a document.
	URL string
	// Submits is, on the focused node, the name of the button that Enter would press.
	Submits string

	State   State
	Actions Actions
	// Level is that of a heading or a tree item, from 1.
	Level int
	// RowSpan and ColumnSpan are those of a cell, and 0 means 1.
	RowSpan, ColumnSpan int
	// Range is set for a slider, a spin button or a progress bar.
	Range *Range
	// Scroll is set where the content is larger than the node and can be scrolled.
	Scroll *Scroll
	// Bounds is in the coordinates of the whole screen. It may be empty while the
	// node is [Offscreen], so that scrolling does not change every node.
	Bounds Rect
}

// State is a set of flags.
type State uint32

// The flags. Those that come in pairs are both clear where the notion does not apply.
const (
	Disabled State = 1 << iota
	ReadOnly
	Required
	Invalid
	Busy
	Modal
	Multiselectable
	Checked
	Unchecked
	Mixed
	Expanded
	Collapsed
	Selected
	// Filled marks a password field that is not empty.
	Filled
	// Offscreen marks a node that scrolling would bring into view.
	Offscreen
	// Covered marks a node in view that a click would not reach.
	Covered
	// Inline marks a node that continues the line of the sibling before it.
	Inline
	// Ordered marks a numbered list.
	Ordered
	// Unread marks a node whose content could not all be read, so that what is missing there may yet exist.
	Unread
	// Partial marks a node with so many children that only those in view are listed, and the area that scrolls it.
	Partial
)

// Actions is the set of AccessKit's actions that a node supports.
type Actions uint8

// The actions. A list or combo box with SetValue is the platform's own: its
// options are below it even while it is closed, and are chosen without a click.
const (
	Click Actions = 1 << iota
	Focus
	SetValue
)

// Range is the extent of a numeric value.
type Range struct{ Min, Max, Now float64 }

// Scroll is how far a node is scrolled, and how far it can be, in pixels.
type Scroll struct {
	X, Y, MaxX, MaxY float64
	// Unmeasured is set where the screen does not say how far, as on Android. X and Y
	// are then 0, and MaxX or MaxY is 1 for each axis that may scroll.
	Unmeasured bool
}

// Point is a place on the screen, in the pixels of a screenshot.
type Point struct{ X, Y float64 }

// Rect is a box on the screen.
type Rect struct{ X0, Y0, X1, Y1 float64 }

// Empty reports whether r has no area.
func (r Rect) Empty() bool { return r.X1 <= r.X0 || r.Y1 <= r.Y0 }

// Center returns the middle of r.
func (r Rect) Center() Point { return Point{(r.X0 + r.X1) / 2, (r.Y0 + r.Y1) / 2} }

// Contains reports whether p lies in r.
func (r Rect) Contains(p Point) bool { return r.X0 <= p.X && p.X < r.X1 && r.Y0 <= p.Y && p.Y < r.Y1 }

// Intersect returns the part of r that lies in s, which may be empty.
func (r Rect) Intersect(s Rect) Rect {
	return Rect{max(r.X0, s.X0), max(r.Y0, s.Y0), min(r.X1, s.X1), min(r.Y1, s.Y1)}
}

// Update is a change to a tree, as in AccessKit: it holds each node that is new
// or different, and a node is removed by no longer being anyone's child.
type Update struct {
	Nodes []*Node
	// Root is 0 to keep the root.
	Root ID
	// Focus is the node with the keyboard, or 0.
	Focus ID
}
