package x11

import (
	"cmp"
	"context"
	"image"
	"slices"
	"strings"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"agentkit/bridges/uitree"
)

const (
	// maxWindows is the most that are listed, from the front.
	maxWindows = 1024
	// maxNesting bounds the way from a window up to the root.
	maxNesting = 64
)

// WindowID names a window for as long as it exists. It is never 0.
type WindowID uint32

// Window is a top-level window.
type Window struct {
	ID WindowID
	// Class names the program, such as "XTerm".
	Title, Class string
	// PID is that of the program, or 0 where it is not known.
	PID int
	// Bounds is the program's own window. Frame adds what a window manager puts around it.
	// Content is Bounds less the shadow of a program that draws its own frame.
	Bounds, Frame, Content image.Rectangle
	// Owner is the window that a dialog or a menu says it belongs to, or 0.
	Owner WindowID
	// Active is set on the window that has the keyboard.
	Active, Maximized bool
	// Popup marks a menu, a tooltip or another window that no window manager handles.
	Popup bool
	// Tooltip marks a popup that goes when the pointer moves.
	Tooltip bool
	// Modal marks a dialog that keeps the other windows of its program from being worked.
	Modal bool
	// Hidden marks a window that is minimized or on another workspace.
	Hidden bool

	// top is the child of the root that holds it.
	top xproto.Window
}

// Windows lists the windows from front to back, and then the hidden ones.
func (d *Display) Windows(ctx context.Context) ([]Window, error) {
	return get(ctx, d.link, func(context.Context) ([]Window, error) { return d.windows() })
}

// windowAt returns the window that the pointer would reach at a point, frame included. Its ID is 0 if there is none.
func (d *Display) windowAt(at image.Point) (Window, error) {
	whole, err := d.box(d.root)
	if err != nil || !at.In(whole) {
		return Window{}, err
	}
	hit, err := xproto.TranslateCoordinates(d.x, d.root, d.root, int16(at.X), int16(at.Y)).Reply()
	if err != nil || hit.Child == xproto.WindowNone {
		return Window{}, err
	}
	all, err := d.windows()
	if i := slices.IndexFunc(all, func(w Window) bool { return w.top == hit.Child }); i >= 0 {
		return all[i], nil
	}
	// A window that draws nothing takes the pointer all the same.
	return Window{ID: WindowID(hit.Child), Popup: true, top: hit.Child}, err
}

func (d *Display) window(id WindowID) (Window, error) {
	all, err := d.windows()
	if err != nil {
		return Window{}, err
	}
	return pick(all, id)
}

func pick(all []Window, id WindowID) (Window, error) {
	if i := slices.IndexFunc(all, func(w Window) bool { return w.ID == id }); i >= 0 {
		return all[i], nil
	}
	return Window{}, uitree.Refuse(uitree.Stale, "the window is gone")
}

// topOf returns the child of the root that a window is in, or 0.
func (l *link) topOf(w xproto.Window) xproto.Window {
	for range maxNesting {
		tree, err := xproto.QueryTree(l.x, w).Reply()
		if err != nil {
			break
		} else if tree.Parent == l.root {
			return w
		}
		w = tree.Parent
	}
	return xproto.WindowNone
}

// focus returns the child of the root that keys go to, or 0.
func (l *link) focus() xproto.Window {
	reply, err := xproto.GetInputFocus(l.x).Reply()
	if err != nil {
		return xproto.WindowNone
	}
	if reply.Focus != xproto.InputFocusPointerRoot && reply.Focus != l.root {
		return l.topOf(reply.Focus)
	}
	pointer, err := xproto.QueryPointer(l.x, l.root).Reply()
	if err != nil {
		return xproto.WindowNone
	}
	return pointer.Child
}

// managed reports whether a window manager runs.
func (l *link) managed() bool {
	root, err := xproto.GetWindowAttributes(l.x, l.root).Reply()
	return err == nil && root.AllEventMasks&xproto.EventMaskSubstructureRedirect != 0
}

func (d *Display) windows() ([]Window, error) {
	// The stack is read first, so that a frame which is on the screen has its program's window in the list.
	tree, err := xproto.QueryTree(d.x, d.root).Reply()
	if err != nil {
		return nil, err
	}
	whole, err := d.box(d.root)
	if err != nil {
		return nil, err
	}
	slices.Reverse(tree.Children)
	attributes := make([]xproto.GetWindowAttributesCookie, len(tree.Children))
	for i, top := range tree.Children {
		attributes[i] = xproto.GetWindowAttributes(d.x, top)
	}
	managed, focus := d.managed(), d.focus()
	clients := map[xproto.Window][]xproto.Window{}
	if managed {
		for _, client := range d.property(d.root, d.atoms["_NET_CLIENT_LIST"]).numbers() {
			top := d.topOf(xproto.Window(client))
			clients[top] = append(clients[top], xproto.Window(client))
		}
	}

	var asked []func() (Window, bool)
	for i, top := range tree.Children {
		a, err := attributes[i].Reply()
		if err != nil || len(asked) >= maxWindows {
			continue
		}
		for _, client := range clients[top] {
			asked = append(asked, d.describe(Window{ID: WindowID(client), top: top, Active: top == focus}))
		}
		if clients[top] == nil && a.MapState == xproto.MapStateViewable && a.Class == xproto.WindowClassInputOutput {
			asked = append(asked, d.describe(Window{ID: WindowID(top), top: top, Active: top == focus, Popup: a.OverrideRedirect}))
		}
	}
	var shown, hidden []Window
	for _, answer := range asked {
		switch w, there := answer(); {
		case !there:
		case clients[w.top] == nil && (w.Hidden || w.Bounds.Dx()*w.Bounds.Dy() <= 1 || w.Popup && !w.Frame.Overlaps(whole)):
			// Toolkits and window managers keep such windows for their own ends.
		case w.Hidden:
			w.Active = false
			hidden = append(hidden, w)
		default:
			if !managed && !w.Popup {
				monitor, _ := d.monitorOf(w.Bounds)
				w.Maximized = monitor.In(w.Frame)
			}
			shown = append(shown, w)
		}
	}
	return append(shown, hidden...), nil
}

// describe asks about a window, and returns what waits for the answers, so that all windows are asked about at once.
func (d *Display) describe(w Window) func() (_ Window, there bool) {
	id := xproto.Window(w.ID)
	d.selectEvents(id, xproto.EventMaskPropertyChange)
	var (
		attributes    = xproto.GetWindowAttributes(d.x, id)
		inner, outer  = xproto.GetGeometry(d.x, xproto.Drawable(id)), xproto.GetGeometry(d.x, xproto.Drawable(w.top))
		origin        = xproto.TranslateCoordinates(d.x, id, d.root, 0, 0)
		title, legacy = d.property(id, d.atoms["_NET_WM_NAME"]), d.property(id, xproto.AtomWmName)
		class, owner  = d.property(id, xproto.AtomWmClass), d.property(id, xproto.AtomWmTransientFor)
		state, shadow = d.property(id, d.atoms["_NET_WM_STATE"]), d.property(id, d.atoms["_GTK_FRAME_EXTENTS"])
		claimed, peer = d.property(id, d.atoms["_NET_WM_PID"]), d.askPID(id)
		kinds         = d.property(id, d.atoms["_NET_WM_WINDOW_TYPE"])
	)
	return func() (Window, bool) {
		a, err1 := attributes.Reply()
		size, err2 := inner.Reply()
		frame, err3 := outer.Reply()
		at, err4 := origin.Reply()
		if cmp.Or(err1, err2, err3, err4) != nil {
			return w, false
		}
		w.Bounds, w.Frame = rectangle(at.DstX, at.DstY, size.Width, size.Height), outline(frame)
		w.Content = w.Bounds
		if edges := shadow.numbers(); len(edges) == 4 {
			left, right, top, bottom := int(uint16(edges[0])), int(uint16(edges[1])), int(uint16(edges[2])), int(uint16(edges[3]))
			w.Content = w.Bounds.Intersect(image.Rectangle{Min: w.Bounds.Min.Add(image.Pt(left, top)), Max: w.Bounds.Max.Sub(image.Pt(right, bottom))})
		}
		w.Title, w.Owner = cmp.Or(title.text(), legacy.text()), WindowID(owner.number())
		instance, program, _ := strings.Cut(strings.TrimRight(class.text(), "\x00"), "\x00")
		w.Class, w.PID = cmp.Or(program, instance), int(int32(cmp.Or(readPID(peer), claimed.number())))
		w.Tooltip = slices.Contains(kinds.numbers(), uint32(d.atoms["_NET_WM_WINDOW_TYPE_TOOLTIP"])) && w.Popup
		states := state.numbers()
		is := func(name string) bool { return slices.Contains(states, uint32(d.atoms["_NET_WM_STATE_"+name])) }
		w.Maximized = is("MAXIMIZED_HORZ") && is("MAXIMIZED_VERT") || is("FULLSCREEN")
		w.Modal = is("MODAL")
		w.Hidden = a.MapState != xproto.MapStateViewable || is("HIDDEN")
		return w, true
	}
}

// askPID asks the server who is at the other end of a window's connection. Unlike what a program says
// of itself, that is right for one in a sandbox, and it is what the accessibility bus reports.
func (l *link) askPID(w xproto.Window) *xgb.Cookie {
	const queryClientIDs, localPID = 4, 2
	if l.extensions["X-Resource"] == nil {
		return nil
	}
	return l.ask("X-Resource", queryClientIDs, []uint32{1, uint32(w), localPID})
}

func readPID(asked *xgb.Cookie) uint32 {
	const offset = packetSize + 12
	if asked == nil {
		return 0
	}
	if reply, err := asked.Reply(); err == nil && len(reply) >= offset+4 {
		return wire.Uint32(reply[offset:])
	}
	return 0
}

// sameProgram reports whether one connection made both windows.
func (l *link) sameProgram(a, b WindowID) bool { return uint32(a^b)&^l.setup.ResourceIdMask == 0 }

func (w Window) String() string {
	if name := cmp.Or(w.Title, w.Class); name != "" {
		return `the window "` + name + `"`
	}
	return "a window with no title"
}
