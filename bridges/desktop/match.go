package desktop

import (
	"cmp"
	"image"
	"math"
	"slices"
	"strings"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

// scene is what AT-SPI and X11 each say of the desktop.
type scene struct {
	views []atspi.View
	stack []x11.Window
	// screen is empty with no X11.
	screen image.Rectangle
}

// window is one top-level window.
type window struct {
	id uitree.ID
	// x is nil with no X11, or if no window there is known to be this one.
	x *x11.Window
	// object is nil if it has no accessibility.
	object *atspi.Object
	// view is its program, and is nil if that is not on the accessibility bus. With view.Err it does not answer.
	view *atspi.View
	pid  int
	// blocker names the modal dialog that keeps it from being worked, if there is one.
	blocker string

	// The program's point p is the screen's pixel origin + p*scale.
	origin uitree.Point
	scale  float64
}

// silent reports whether the window's program does not answer.
func (w *window) silent() bool { return w.view != nil && w.view.Err != nil }

// gtk4 reports whether the toolkit is GTK 4, whose extents are from the corner of their window.
func (w *window) gtk4() bool { return w.view != nil && w.view.Toolkit == "GTK" }

// pixels returns an object's extents as a box on the screen.
func (w *window) pixels(r image.Rectangle) uitree.Rect {
	if r.Empty() {
		return uitree.Rect{}
	}
	at := func(origin float64, v int) float64 { return math.Round(origin + float64(v)*w.scale) }
	return uitree.Rect{X0: at(w.origin.X, r.Min.X), Y0: at(w.origin.Y, r.Min.Y), X1: at(w.origin.X, r.Max.X), Y1: at(w.origin.Y, r.Max.Y)}
}

func rectOf(r image.Rectangle) uitree.Rect {
	return uitree.Rect{X0: float64(r.Min.X), Y0: float64(r.Min.Y), X1: float64(r.Max.X), Y1: float64(r.Max.Y)}
}

// windows pairs the windows of programs with those of X11, from front to back.
func (d *scene) windows() []*window {
	var accessible []*window
	for i := range d.views {
		view := &d.views[i]
		for _, o := range view.Windows {
			accessible = append(accessible, &window{object: o, view: view, pid: view.PID, scale: 1})
		}
	}
	type pair struct {
		w      *window
		x      *x11.Window
		misfit float64
	}
	var pairs []pair
	for _, w := range accessible {
		for i := range d.stack {
			if misfit, ok := d.misfit(w, &d.stack[i]); ok {
				pairs = append(pairs, pair{w, &d.stack[i], misfit})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(a.misfit, b.misfit) })
	taken := map[*x11.Window]*window{}
	for _, p := range pairs {
		if p.w.x == nil && taken[p.x] == nil {
			taken[p.x], p.w.x = p.w, p.x
			p.w.origin, p.w.scale = p.w.placeIn(p.x)
		}
	}

	var windows []*window
	for i := range d.stack {
		x := &d.stack[i]
		view := d.viewOf(x.PID)
		if x.Tooltip {
			continue // its text is its element's description
		} else if w := taken[x]; w != nil {
			windows = append(windows, w)
		} else if !x.Popup || view == nil || len(view.Windows) == 0 {
			// The menus of a program that has accessibility are among its objects.
			windows = append(windows, &window{x: x, view: view, pid: x.PID, scale: 1})
		}
	}
	if !d.screen.Empty() {
		// What X11 does not show is on another display or workspace, or is not mapped yet.
		return windows
	}
	for i := range d.views {
		if view := &d.views[i]; view.Err != nil && len(view.Windows) == 0 {
			accessible = append(accessible, &window{view: view, pid: view.PID, scale: 1})
		}
	}
	slices.SortStableFunc(accessible, func(a, b *window) int { return cmp.Compare(b.rank(), a.rank()) })
	return accessible
}

// rank guesses how near the front a window is, where nothing tells.
func (w *window) rank() int {
	switch {
	case w.object == nil:
	case w.object.States.Has(atspi.Active):
		return 2
	case w.object.States.Has(atspi.Modal):
		return 1
	}
	return 0
}

func (d *scene) viewOf(pid int) *atspi.View {
	for i := range d.views {
		if d.views[i].PID == pid && pid != 0 {
			return &d.views[i]
		}
	}
	return nil
}

// misfit says how unlike a program's window and one of X11's are, and whether they can be the same.
func (d *scene) misfit(w *window, x *x11.Window) (misfit float64, ok bool) {
	extents := w.object.Extents
	titled := x.Title != "" && strings.HasPrefix(x.Title, w.object.Name) && w.object.Name != ""
	// A program in a sandbox has other process ids on the bus and in X11.
	own := x.PID == w.pid && w.pid != 0
	if !own && (!titled || d.viewOf(x.PID) != nil) || extents.Empty() {
		return 0, false
	}
	trial := window{}
	trial.origin, trial.scale = w.placeIn(x)
	misfit = math.Inf(1)
	for _, box := range [...]image.Rectangle{x.Bounds, x.Frame, x.Content} {
		got, want := trial.pixels(extents), rectOf(box)
		misfit = min(misfit, math.Abs(got.X0-want.X0)+math.Abs(got.Y0-want.Y0)+math.Abs(got.X1-want.X1)+math.Abs(got.Y1-want.Y1))
	}
	// A border that the program draws makes some difference.
	near := misfit <= 64*trial.scale
	if x.Title != w.object.Name {
		misfit += 100
	}
	if x.Active != w.object.States.Has(atspi.Active) {
		misfit += 0.5
	}
	if x.Popup || !own {
		return misfit, near && (w.object.Role != atspi.RoleFrame || titled || !x.Popup)
	}
	return misfit, near || titled || w.object.Role != atspi.RoleWindow
}

// placeIn works out a program's coordinates from the size of its window. No toolkit says by how much it scales.
func (w *window) placeIn(x *x11.Window) (origin uitree.Point, scale float64) {
	extents := w.object.Extents
	ratio := float64(x.Bounds.Dx()) / float64(extents.Dx())
	if w.gtk4() {
		ratio = float64(x.Content.Dx()) / float64(extents.Dx())
	}
	if scale = math.Round(ratio); !strings.EqualFold(w.view.Toolkit, "gtk") {
		// Others also scale by fractions, which shows as the same ratio both ways.
		fraction := math.Round(ratio*20) / 20
		if math.Abs(fraction*float64(extents.Dx())-float64(x.Bounds.Dx())) <= 2 && math.Abs(fraction*float64(extents.Dy())-float64(x.Bounds.Dy())) <= 2 {
			scale = fraction
		}
	}
	if scale = min(max(scale, 1), 8); w.gtk4() {
		// Its own border is the same all round.
		box := rectOf(x.Content).Center()
		middle := rectOf(extents).Center()
		origin = uitree.Point{X: box.X - middle.X*scale, Y: box.Y - middle.Y*scale}
	}
	return origin, scale
}
