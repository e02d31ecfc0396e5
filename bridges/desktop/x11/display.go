// Package x11 sees and drives the windows of an X server, with an EWMH window manager or with none.
//
// All points and boxes are in the pixels of the whole screen, which spans every monitor. Every call ends
// with its context, and fails where the server takes more than 10 seconds over one step. A gesture that
// fails with a [uitree.Refusal] has sent no key or button, and none is ever left down.
package x11

import (
	"context"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"agentkit/internal/watch"
)

// Display is a connection to one screen of an X server. Its methods may be called side by side.
type Display struct {
	*link

	// hands is held by the step that sends input, and guards the fields after it.
	hands     chan struct{}
	loans     map[xproto.Keycode]keysym
	borrower  Window
	lastLoan  time.Time
	repayment *time.Timer
	lastClick click

	// probe is a window that is never shown.
	probe  xproto.Window
	pongs  chan uint32
	pings  uint32
	chores chan xproto.Window
	tended chan struct{}

	watchers watch.Set
}

// Open connects to the display that DISPLAY and XAUTHORITY name. The variables in env follow those of
// this process. While no window manager runs, the Display places new windows and gives them the keyboard.
func Open(ctx context.Context, env []string) (*Display, error) {
	l, err := connect(ctx, env)
	if err != nil {
		return nil, err
	}
	d := &Display{
		link: l, hands: make(chan struct{}, 1), loans: map[xproto.Keycode]keysym{}, pongs: make(chan uint32, 16),
		chores: make(chan xproto.Window, 256), tended: make(chan struct{}),
	}
	d.repayment = time.AfterFunc(loanTerm, func() { _ = d.withHands(context.Background(), d.repayLate) })
	d.repayment.Stop()
	l.listen(d.hear)
	go d.tend()
	err = l.do(ctx, func(context.Context) error {
		var err error
		if d.probe, err = xproto.NewWindowId(d.x); err != nil {
			return err
		}
		xproto.CreateWindow(d.x, 0, d.probe, d.root, 0, 0, 1, 1, 0, xproto.WindowClassInputOnly, 0, xproto.CwOverrideRedirect, []uint32{1})
		return d.selectEvents(d.root, xproto.EventMaskSubstructureNotify|xproto.EventMaskStructureNotify|xproto.EventMaskPropertyChange).Check()
	})
	if err != nil {
		_ = d.Close()
		return nil, err
	}
	return d, nil
}

// Close gives back the keys that typing borrowed, and disconnects.
func (d *Display) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	_ = d.withHands(ctx, d.repayLate)
	d.close()
	d.repayment.Stop()
	<-d.tended
	return nil
}

// Watch returns a channel that, until ctx ends, gets a value soon after a window has come, gone, moved or
// been raised, or one that [Display.Windows] listed has changed its title. It does not follow pixels.
func (d *Display) Watch(ctx context.Context) <-chan struct{} {
	return d.watchers.Add(ctx)
}

func (d *Display) hear(event xgb.Event) {
	switch e := event.(type) {
	case xproto.ClientMessageEvent:
		if e.Type == d.atoms["WM_PROTOCOLS"] && e.Format == 32 && xproto.Atom(e.Data.Data32[0]) == d.atoms["_NET_WM_PING"] {
			offer(d.pongs, e.Data.Data32[1])
		}
		return
	case xproto.MapNotifyEvent:
		if !e.OverrideRedirect {
			offer(d.chores, e.Window)
		}
	case xproto.UnmapNotifyEvent:
		offer(d.chores, xproto.WindowNone)
	case xproto.PropertyNotifyEvent:
		if e.Atom != xproto.AtomWmName && e.Atom != d.atoms["_NET_WM_NAME"] && e.Atom != d.atoms["_NET_WM_STATE"] && e.Atom != d.atoms["_NET_ACTIVE_WINDOW"] {
			return
		}
	case xproto.ConfigureNotifyEvent:
	default:
		return
	}
	d.watchers.Signal()
}

func offer[T any](to chan<- T, value T) {
	select {
	case to <- value:
	default:
	}
}

func (d *Display) selectEvents(w xproto.Window, mask uint32) xproto.ChangeWindowAttributesCookie {
	return xproto.ChangeWindowAttributesChecked(d.x, w, xproto.CwEventMask, []uint32{mask})
}

// withHands is [link.do] for a step that sends input.
func (d *Display) withHands(ctx context.Context, step func(context.Context) error) error {
	return d.do(ctx, func(ctx context.Context) error {
		select {
		case d.hands <- struct{}{}:
			defer func() { <-d.hands }()
			return step(ctx)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	})
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-time.After(length):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// await asks until the answer is yes, and reports whether it was within the limit.
func await(ctx context.Context, limit time.Duration, ready func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(limit)
	for gap := time.Millisecond; ; gap = min(2*gap, 50*time.Millisecond) {
		if ok, err := ready(); ok || err != nil || time.Now().After(deadline) {
			return ok, err
		}
		if err := pause(ctx, gap); err != nil {
			return false, err
		}
	}
}
