package x11

import (
	"context"
	"image"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"
	"github.com/jezek/xgb/xtest"

	"agentkit/bridges/uitree"
)

const (
	// MaxNotches is the most that one Wheel turns in each direction.
	MaxNotches = 1000

	// Two clicks within doubleTime and doubleReach pixels are a double click to most programs.
	doubleTime  = 500 * time.Millisecond
	doubleReach = 8

	// A drag moves in steps, since programs start one only after some motion, and then need time to see where it goes.
	dragSteps = 10
	dragPause = 15 * time.Millisecond
	dropPause = 100 * time.Millisecond
)

// The buttons as programs see them.
const (
	leftButton = iota + 1
	middleButton
	rightButton
	wheelUp
	wheelDown
	wheelLeft
	wheelRight
)

type click struct {
	at   image.Point
	when time.Time
}

// Click clicks at a point, and refuses unless the window there is on. With on 0, any will do.
// Two calls never make a double click.
func (d *Display) Click(ctx context.Context, on WindowID, at image.Point, how uitree.Tap) error {
	button, known := map[string]byte{"": leftButton, "left": leftButton, "middle": middleButton, "right": rightButton}[how.Button]
	if !known || how.Count < 0 || how.Count > 3 {
		return uitree.Refuse(uitree.Malformed, "cannot click %d times with the button %q", how.Count, how.Button)
	}
	return d.withHands(ctx, func(ctx context.Context) error {
		buttons, err := d.aimToPress(ctx, on, at)
		if err != nil {
			return err
		}
		for range max(1, how.Count) {
			d.fake(xproto.ButtonPress, buttons.of(button))
			d.fake(xproto.ButtonRelease, buttons.of(button))
		}
		err = d.sync()
		d.lastClick = click{at, time.Now()}
		return err
	})
}

// Drag moves the pointer with the left button down. It starts as Click does, and may end in any window.
func (d *Display) Drag(ctx context.Context, on WindowID, from, to image.Point) error {
	return d.withHands(ctx, func(ctx context.Context) error {
		if err := d.onScreen(to); err != nil {
			return err
		}
		buttons, err := d.aimToPress(ctx, on, from)
		if err != nil {
			return err
		}
		d.fake(xproto.ButtonPress, buttons.of(leftButton))
		defer d.fake(xproto.ButtonRelease, buttons.of(leftButton))
		for step := 1; step <= dragSteps; step++ {
			if err := pause(ctx, dragPause); err != nil {
				d.movePointer(from) // so that nothing is dropped on the way
				return err
			}
			d.movePointer(from.Add(to.Sub(from).Mul(step).Div(dragSteps)))
		}
		return pause(ctx, dropPause)
	})
}

// Wheel turns the wheel at a point, by some notches to the right and down. It checks the window as Click does.
func (d *Display) Wheel(ctx context.Context, on WindowID, at, notches image.Point) error {
	if max(notches.X, notches.Y) > MaxNotches || min(notches.X, notches.Y) < -MaxNotches {
		return uitree.Refuse(uitree.Malformed, "the wheel turns by at most %d notches at a time", MaxNotches)
	}
	return d.withHands(ctx, func(ctx context.Context) error {
		_, buttons, err := d.aim(ctx, on, at)
		if err != nil {
			return err
		}
		for button, turns := range []int{wheelUp: -notches.Y, wheelDown: notches.Y, wheelLeft: -notches.X, wheelRight: notches.X} {
			for range turns {
				d.fake(xproto.ButtonPress, buttons.of(byte(button)))
				d.fake(xproto.ButtonRelease, buttons.of(byte(button)))
			}
		}
		return nil
	})
}

// buttonMap says what each physical button means, which for a left-handed user is another.
type buttonMap []byte

func (m buttonMap) of(meaning byte) byte {
	if i := slices.Index(m, meaning); i >= 0 {
		return byte(i + 1)
	}
	return meaning
}

func (d *Display) aimToPress(ctx context.Context, on WindowID, at image.Point) (buttonMap, error) {
	if apart := at.Sub(d.lastClick.at); max(apart.X, -apart.X, apart.Y, -apart.Y) <= doubleReach {
		if err := pause(ctx, doubleTime-time.Since(d.lastClick.when)); err != nil {
			return nil, err
		}
	}
	w, buttons, err := d.aim(ctx, on, at)
	if err == nil && w.ID != 0 && !w.Popup && !d.managed() && !d.hasFocus(w) {
		err = d.bringForward(w.ID)
	}
	return buttons, err
}

// hasFocus, unlike Active, is false for a window that gets keys only since the pointer is in it.
func (d *Display) hasFocus(w Window) bool {
	focus, err := xproto.GetInputFocus(d.x).Reply()
	return err == nil && d.topOf(focus.Focus) == w.top
}

// aim puts the pointer at a point, and returns the window that a button would reach there.
func (d *Display) aim(ctx context.Context, on WindowID, at image.Point) (w Window, _ buttonMap, err error) {
	if err := d.onScreen(at); err != nil {
		return w, nil, err
	}
	if _, err := d.awaitHandsOff(ctx); err != nil {
		return w, nil, err
	}
	if w, err = d.windowAt(at); err != nil {
		return w, nil, err
	}
	if on != 0 && w.ID != on {
		switch target, err := d.window(on); {
		case err != nil:
			return w, nil, err
		case w.ID == 0:
			return w, nil, uitree.Refuse(uitree.Unready, "the window is not at %d,%d", at.X, at.Y)
		case w.Tooltip:
			w = target
		default:
			return w, nil, uitree.Refuse(uitree.Obscured, "%v is in the way", w)
		}
	}
	if ctx.Err() != nil {
		return w, nil, context.Cause(ctx)
	}
	d.movePointer(at)
	mapping, err := xproto.GetPointerMapping(d.x).Reply()
	if err != nil {
		return w, nil, err
	}
	// A window manager holds the pointer still while it thinks about the last click, and a tooltip takes a moment to go.
	var arrived bool
	reached, err := await(ctx, handsOffLimit, func() (bool, error) {
		pointer, err := xproto.QueryPointer(d.x, d.root).Reply()
		arrived = err == nil && image.Pt(int(pointer.RootX), int(pointer.RootY)) == at
		return arrived && (on == 0 || pointer.Child == w.top), err
	})
	switch {
	case err != nil:
		return w, nil, err
	case !arrived:
		return w, nil, uitree.Refuse(uitree.Unready, "the pointer does not stay at %d,%d: no monitor shows that point, or someone is moving it", at.X, at.Y)
	case !reached:
		return w, nil, uitree.Refuse(uitree.Obscured, "another window is in the way")
	}
	return w, mapping.Map, context.Cause(ctx)
}

func (d *Display) onScreen(at image.Point) error {
	whole, err := d.box(d.root)
	if err == nil && !at.In(whole) {
		return uitree.Refuse(uitree.Unready, "%d,%d is off the screen, which is %dx%d", at.X, at.Y, whole.Dx(), whole.Dy())
	}
	return err
}

func (d *Display) movePointer(to image.Point) {
	xtest.FakeInput(d.x, xproto.MotionNotify, 0, xproto.TimeCurrentTime, d.root, int16(to.X), int16(to.Y), 0)
}

func (d *Display) fake(event, detail byte) {
	xtest.FakeInput(d.x, event, detail, xproto.TimeCurrentTime, xproto.WindowNone, 0, 0, 0)
}
