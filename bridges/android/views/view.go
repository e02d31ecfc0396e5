package views

import (
	"errors"
	"strings"

	"agentkit/bridges/charset"
	"agentkit/bridges/uitree"
)

const (
	maxBytes = 32 << 20
	maxViews = 50_000
	maxDepth = 250
	maxShown = 5000
)

var (
	errTooLarge = errors.New("the tree is larger than 32 MiB")
	errTooMany  = errors.New("the tree has more than 50,000 views")
	errTooDeep  = errors.New("the views are nested more than 250 deep")
	errCrowded  = errors.New("the screen shows more than 5,000 views")
)

// View is one Android view, as either source reports it.
type View struct {
	Class, Package, ResourceID string
	// Text is, for an empty field, often its hint. See [View.Content].
	Text, Description, Hint string
	// Bounds is in the pixels of the screen, and may reach out of view.
	Bounds uitree.Rect
	// DrawingOrder ranks the view among its siblings from the lowest, or is 0.
	DrawingOrder int

	Clickable, LongClickable, Checkable, Checked, Disabled bool
	Focusable, Focused, Scrollable, Selected, Password     bool

	// Detail is how much the source tells.
	Detail Detail
	// Editable says that the view is a text field, though perhaps a read-only one.
	Editable bool
	// These are known only with [Full].
	MultiLine, Heading, ShowingHint bool
	// AtStart and AtEnd say that a Scrollable view cannot go backward, or forward.
	AtStart, AtEnd bool
	Error          string
	Range          *uitree.Range

	Children []*View
}

// Detail is how much a source tells of a view.
type Detail int8

// The levels of detail, from the least.
const (
	// Brief is the Portal's short form. It has no flags, and one text for both text and description.
	Brief Detail = iota - 1
	// Plain is a dump from an Android that leaves out hints.
	Plain
	// Hinted is a dump with hints.
	Hinted
	// Full is the Portal's long form.
	Full
)

// Content returns what a field holds, which for a password is usually a bullet for each
// character. Where sure is false, the field may be empty and the text be its hint.
func (v *View) Content() (text string, sure bool) {
	switch {
	case v.ShowingHint || v.Text == "":
		return "", true
	case v.Text == v.Hint:
		// Compose never sets ShowingHint, but neither does it put a hint in the text.
		if v.Detail == Full {
			return v.Text, true
		}
		return "", true
	}
	return v.Text, v.Detail >= Hinted || v.Hint != "" || v.Password && masked(v.Text)
}

// masked allows for the last character of a password, which shows for a moment.
func masked(text string) bool { return strings.HasPrefix(text, "•") }

// kind returns the class without its package.
func (v *View) kind() string { return v.Class[strings.LastIndexAny(v.Class, ".$")+1:] }

// shortID returns the resource id without its package.
func (v *View) shortID() string { return v.ResourceID[strings.LastIndexByte(v.ResourceID, '/')+1:] }

// is reports whether the class's name has one of some endings.
func (v *View) is(endings ...string) bool {
	for _, ending := range endings {
		if strings.HasSuffix(v.Class, ending) {
			return true
		}
	}
	return false
}

// decode returns a source's output as UTF-8.
func decode(data []byte) ([]byte, error) {
	if len(data) > maxBytes {
		return nil, errTooLarge
	}
	encoding, rest := charset.Mark(data)
	if encoding == "" || encoding == "utf-8" {
		return []byte(strings.ToValidUTF8(string(rest), "\uFFFD")), nil
	}
	return []byte(charset.Decode(rest, encoding)), nil
}

func width(r uitree.Rect) float64  { return r.X1 - r.X0 }
func height(r uitree.Rect) float64 { return r.Y1 - r.Y0 }
func area(r uitree.Rect) float64   { return width(r) * height(r) }
