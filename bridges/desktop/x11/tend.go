package x11

import (
	"context"
	"image"
	"slices"

	"github.com/jezek/xgb/xproto"
)

// tend does the little of a window manager's work that programs cannot do without, whenever none runs.
// It does not take a window manager's place, so one can start at any time.
func (d *Display) tend() {
	defer close(d.tended)
	for {
		select {
		case mapped := <-d.chores:
			_ = d.do(context.Background(), func(context.Context) error {
				if d.managed() {
					return nil
				}
				defer d.watchers.Signal()
				if mapped == xproto.WindowNone {
					return d.passKeyboardOn()
				}
				return d.welcome(WindowID(mapped))
			})
		case <-d.lost:
			d.watchers.Signal()
			return
		}
	}
}

// welcome puts a new dialog over its owner and a new window within a monitor, and gives it the keyboard.
func (d *Display) welcome(id WindowID) error {
	all, err := d.windows()
	if err != nil {
		return err
	}
	w, err := pick(all, id)
	if err != nil {
		return err
	}
	place := w.Frame
	if owner, err := pick(all, w.Owner); err == nil && place.Min == (image.Point{}) {
		place = place.Add(owner.Frame.Min.Add(owner.Frame.Size().Sub(place.Size()).Div(2)))
	}
	monitor, err := d.monitorOf(place)
	if err != nil {
		return err
	}
	if d.property(w.top, xproto.AtomWmNormalHints).number()&userPosition == 0 && w.Frame != fit(place, monitor) {
		d.move(w, fit(place, monitor))
	}
	d.giveKeyboard(w)
	return nil
}

// fit moves a box into another, and shrinks it if it must.
func fit(box, into image.Rectangle) image.Rectangle {
	size := image.Pt(min(box.Dx(), into.Dx()), min(box.Dy(), into.Dy()))
	at := image.Pt(max(into.Min.X, min(box.Min.X, into.Max.X-size.X)), max(into.Min.Y, min(box.Min.Y, into.Max.Y-size.Y)))
	return image.Rectangle{Min: at, Max: at.Add(size)}
}

// passKeyboardOn gives the keyboard to the front window, if the one that had it has gone.
func (d *Display) passKeyboardOn() error {
	all, err := d.windows()
	if err != nil {
		return err
	}
	focus, err := xproto.GetInputFocus(d.x).Reply()
	if err != nil || focus.Focus > xproto.InputFocusPointerRoot && focus.Focus != d.root {
		return err
	}
	for _, w := range all {
		if !w.Popup && d.giveKeyboard(w) {
			break
		}
	}
	return nil
}

// giveKeyboard passes over a window that says it takes no keys.
func (d *Display) giveKeyboard(w Window) bool {
	const inputHint = 1
	hints := d.property(w.top, xproto.AtomWmHints).numbers()
	if len(hints) >= 2 && hints[0]&inputHint != 0 && hints[1] == 0 && !d.property(w.top, d.atoms["WM_PROTOCOLS"]).holds(d.atoms["WM_TAKE_FOCUS"]) {
		return false
	}
	xproto.SetInputFocus(d.x, xproto.InputFocusPointerRoot, w.top, xproto.TimeCurrentTime)
	return true
}

// bringForward is Activate where no window manager runs.
func (d *Display) bringForward(id WindowID) error {
	all, err := d.windows()
	if err != nil {
		return err
	}
	target, err := pick(all, id)
	if err != nil {
		return err
	}
	raised := family(all, id)
	// Its open menus stay in front of it.
	for _, w := range slices.Backward(all) {
		if w.Popup && d.sameProgram(w.ID, id) {
			raised = append(raised, w)
		}
	}
	for _, w := range raised {
		xproto.ConfigureWindow(d.x, w.top, xproto.ConfigWindowStackMode, []uint32{xproto.StackModeAbove})
	}
	defer d.watchers.Signal()
	d.giveKeyboard(target)
	return nil
}
