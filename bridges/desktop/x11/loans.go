package x11

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/jezek/xgb/xproto"
)

// A character that no key has is typed by lending its sym to a spare keycode. A program looks a
// keycode up only when it gets to the event, so the loan must last until then.
const (
	// readLimit is how long a program has to say that it has read its keys.
	readLimit = 5 * time.Second
	// readGrace is the least that a program gets that cannot say so, before its keycodes are used again.
	readGrace = 500 * time.Millisecond
	// loanTerm is when loans end that nothing has ended before.
	loanTerm = 10 * time.Second
)

var errUnread = errors.New("typing stopped, since the program does not read its keys")

func (d *Display) borrow(code xproto.Keycode, sym keysym) {
	// Given one sym alone, the server would make a pair of a small and a capital letter.
	xproto.ChangeKeyboardMapping(d.x, 1, code, 2, []xproto.Keysym{xproto.Keysym(sym), xproto.Keysym(sym)})
	d.loans[code] = sym
	d.repayment.Reset(loanTerm)
}

// repayAfter ends the loans once a window's program has read the keys sent so far, which it shows by
// answering a ping. Without an answer they stay for now, which is an error only if there is more to type.
func (d *Display) repayAfter(ctx context.Context, to WindowID, more bool) error {
	if len(d.loans) == 0 {
		return nil
	}
	d.repayment.Reset(loanTerm)
	all, err := d.windows()
	if err != nil {
		return err
	}
	for _, w := range all {
		if w.Popup || to == 0 && !w.Active || to != 0 && !d.sameProgram(w.ID, to) {
			continue
		}
		for len(d.pongs) > 0 {
			<-d.pongs
		}
		if d.pings++; !d.useProtocol(xproto.Window(w.ID), "_NET_WM_PING", d.pings) {
			continue
		}
		if d.awaitPong(ctx, w.ID) {
			return d.repay()
		} else if more {
			return errUnread
		}
		break
	}
	return nil
}

// awaitPong gives up on a window that closes, as the last key may make it.
func (d *Display) awaitPong(ctx context.Context, from WindowID) bool {
	ctx, cancel := context.WithTimeout(ctx, readLimit)
	defer cancel()
	changed := d.Watch(ctx)
	for {
		if _, err := d.box(xproto.Window(from)); err != nil {
			return false
		}
		select {
		case stamp := <-d.pongs:
			if stamp == d.pings {
				return true
			}
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// repayLate ends the loans with no word from the program.
func (d *Display) repayLate(ctx context.Context) error {
	if len(d.loans) == 0 {
		return nil
	}
	if d.awaitIdle(ctx); ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return d.repay()
}

// awaitIdle stands in for a ping, which xterm does not answer. A process that is asleep each time
// that the server has caught up is waiting for events, and so has read the earlier ones.
func (d *Display) awaitIdle(ctx context.Context) bool {
	const enough = 5
	if pause(ctx, readGrace-time.Since(d.lastLoan)) != nil {
		return false
	}
	asleep := 0
	idle, _ := await(ctx, readLimit, func() (bool, error) {
		err := d.sync()
		if asleep++; isBusy(d.borrower.PID) {
			asleep = 0
		}
		return asleep == enough, err
	})
	return idle
}

// isBusy reports whether a process is running, waiting for a CPU or a disk, or stopped. It is false where that is not known.
func isBusy(pid int) bool {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	return len(fields) > 0 && bytes.ContainsAny(fields[0], "RDTt")
}

func (d *Display) repay() error {
	m, err := d.keymap()
	if err != nil {
		return err
	}
	for code, sym := range d.loans {
		// The user may have loaded another layout since.
		if m.keys[code].sym(0, 0) == sym {
			xproto.ChangeKeyboardMapping(d.x, 1, code, 2, []xproto.Keysym{0, 0})
		}
	}
	clear(d.loans)
	d.repayment.Stop()
	return nil
}
