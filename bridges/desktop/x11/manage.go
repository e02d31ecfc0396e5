package x11

import (
	"context"
	"fmt"
	"image"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"

	"agentkit/bridges/uitree"
)

const (
	// managerLimit is how long a window manager has to do what it is asked.
	managerLimit = 5 * time.Second
	// fromPager tells a window manager that the user asks, so that it does not guard the focus.
	fromPager = 2
)

// Activate brings a window to the front and gives it the keyboard. A dialog of its own stays in front, and may get the keyboard instead.
func (d *Display) Activate(ctx context.Context, id WindowID) error {
	return d.onWindow(ctx, id, func(ctx context.Context, w Window) error {
		if w.Popup {
			return nil
		}
		if !d.managed() {
			return d.bringForward(id)
		}
		if desktop := d.property(xproto.Window(id), d.atoms["_NET_WM_DESKTOP"]).numbers(); w.Hidden && len(desktop) == 1 && int32(desktop[0]) >= 0 {
			d.tellManager(d.root, "_NET_CURRENT_DESKTOP", desktop[0])
		}
		d.tellManager(xproto.Window(id), "_NET_ACTIVE_WINDOW", fromPager)
		return d.awaitManager(ctx, w, "activate", func(now Window, all []Window) bool {
			// A window that comes back may fly in, with its frame not yet around it.
			landed := !now.Hidden && (!w.Hidden || now.Bounds.In(now.Frame))
			return landed && slices.ContainsFunc(family(all, id), func(w Window) bool { return w.Active })
		})
	})
}

// Maximize makes a window fill its monitor.
func (d *Display) Maximize(ctx context.Context, id WindowID) error {
	return d.onWindow(ctx, id, func(ctx context.Context, w Window) error {
		if w.Popup || d.fixedInSize(id) && !w.Maximized {
			return uitree.Refuse(uitree.Declined, "%v has a fixed size", w)
		}
		if !d.managed() {
			monitor, err := d.monitorOf(w.Bounds)
			if err == nil {
				d.move(w, monitor)
			}
			return err
		}
		const add = 1
		d.tellManager(xproto.Window(id), "_NET_WM_STATE", add,
			uint32(d.atoms["_NET_WM_STATE_MAXIMIZED_HORZ"]), uint32(d.atoms["_NET_WM_STATE_MAXIMIZED_VERT"]), fromPager)
		return d.awaitManager(ctx, w, "maximize", func(now Window, _ []Window) bool { return now.Maximized })
	})
}

// CloseWindow asks a window's program to close it, and does not wait: the program may ask something first, or decline.
// It does not go through the window manager, which would end a program that cannot be asked or does not answer.
func (d *Display) CloseWindow(ctx context.Context, id WindowID) error {
	return d.onWindow(ctx, id, func(_ context.Context, w Window) error {
		if !d.useProtocol(xproto.Window(id), "WM_DELETE_WINDOW", xproto.TimeCurrentTime) {
			return uitree.Refuse(uitree.Declined, "%v cannot be asked to close; use the program's own way to quit", w)
		}
		return nil
	})
}

func (d *Display) onWindow(ctx context.Context, id WindowID, step func(context.Context, Window) error) error {
	return d.withHands(ctx, func(ctx context.Context) error {
		w, err := d.window(id)
		if err != nil {
			return err
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return step(ctx, w)
	})
}

func (d *Display) awaitManager(ctx context.Context, w Window, deed string, done func(now Window, all []Window) bool) error {
	ok, err := await(ctx, managerLimit, func() (bool, error) {
		all, err := d.windows()
		if err != nil {
			return false, err
		}
		now, err := pick(all, w.ID)
		return err == nil && done(now, all), err
	})
	if !ok && err == nil {
		return fmt.Errorf("the window manager did not %s %v", deed, w)
	}
	return err
}

// The flags of WM_NORMAL_HINTS.
const (
	userPosition = 1 << 0
	minimumSize  = 1 << 4
	maximumSize  = 1 << 5
)

func (d *Display) fixedInSize(id WindowID) bool {
	hints := d.property(xproto.Window(id), xproto.AtomWmNormalHints).numbers()
	return len(hints) >= 9 && hints[0]&minimumSize != 0 && hints[0]&maximumSize != 0 && slices.Equal(hints[5:7], hints[7:9])
}

// family returns a window and then its dialogs, each after its owner, and siblings from back to front.
func family(all []Window, id WindowID) (members []Window) {
	if w, err := pick(all, id); err == nil {
		members = append(members, w)
	}
	for i := 0; i < len(members); i++ {
		for _, w := range slices.Backward(all) {
			if w.Owner == members[i].ID && w.ID != id && !w.Popup {
				members = append(members, w)
			}
		}
	}
	return members
}

// move gives a window that has no window manager a new frame.
func (d *Display) move(w Window, to image.Rectangle) {
	size := to.Size().Sub(w.Frame.Size().Sub(w.Bounds.Size()))
	mask, values := uint16(xproto.ConfigWindowX|xproto.ConfigWindowY), []uint32{uint32(to.Min.X), uint32(to.Min.Y)}
	if size != w.Bounds.Size() {
		mask, values = mask|xproto.ConfigWindowWidth|xproto.ConfigWindowHeight, append(values, uint32(size.X), uint32(size.Y))
	}
	xproto.ConfigureWindow(d.x, w.top, mask, values)
}
