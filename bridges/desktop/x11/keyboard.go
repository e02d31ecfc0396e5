package x11

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jezek/xgb/xproto"

	"agentkit/bridges/uitree"
)

const (
	// MaxText is the most characters that one TypeText takes.
	MaxText = 100_000
	// runLength is the most keys of one step.
	runLength = 64
	// handsOffLimit is how long input waits for the user to let go of modifiers and buttons.
	handsOffLimit = 2 * time.Second
)

// Press presses a key, and refuses unless the window to, or a menu of its program, has the keyboard. With to 0, any will do.
func (d *Display) Press(ctx context.Context, to WindowID, chord uitree.Chord) error {
	sym := symOfKey(chord.Key)
	if sym == 0 {
		return uitree.Refuse(uitree.Malformed, "a desktop has no key %q", chord.Key)
	}
	return d.strike(ctx, to, []keysym{sym}, modifiersOf(chord))
}

func modifiersOf(chord uitree.Chord) (held []keysym) {
	for i, down := range []bool{chord.Control, chord.Alt, chord.Meta, chord.Shift} {
		if down {
			held = append(held, []keysym{symControl, symAlt, symSuper, symShift}[i])
		}
	}
	return held
}

// TypeText types any text, whatever the layout and Caps Lock. A line break is Enter, and a tab is Tab.
// It checks the window before each key as Press does, and stops once that has lost the keyboard.
func (d *Display) TypeText(ctx context.Context, to WindowID, text string) error {
	if !utf8.ValidString(text) || utf8.RuneCountInString(text) > MaxText {
		return uitree.Refuse(uitree.Malformed, "keys can type at most %d characters, of valid UTF-8", MaxText)
	}
	var syms []keysym
	for _, r := range strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) {
		if syms = append(syms, symOfCharacter(r)); syms[len(syms)-1] == 0 {
			return uitree.Refuse(uitree.Malformed, "character %d of the text is a control character, which no key types", len(syms))
		}
	}
	return d.strike(ctx, to, syms, nil)
}

// typist is one Press or TypeText, which takes one step for each run of keys.
type typist struct {
	*Display
	to   Window
	held []keysym
	left []keysym
}

func (d *Display) strike(ctx context.Context, to WindowID, syms, held []keysym) error {
	t := &typist{Display: d, to: Window{ID: to}, held: held, left: syms}
	for len(t.left) > 0 {
		err := d.withHands(ctx, t.run)
		if refusal := new(uitree.Refusal); errors.As(err, &refusal) && len(t.left) < len(syms) {
			return fmt.Errorf("typing stopped after %d of %d characters: %s", len(syms)-len(t.left), len(syms), refusal.Message)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (t *typist) run(ctx context.Context) (err error) {
	now, err := t.awaitHandsOff(ctx)
	if err != nil {
		return err
	}
	if err := t.checkTarget(); err != nil {
		return err
	}
	if t.borrower.ID != t.to.ID {
		if err := t.repayLate(ctx); err != nil {
			return err
		}
		t.borrower = t.to
	}
	// The server shows the layout of the keyboard that was used last, and the one for made-up input
	// may have another. Letting go of a key that is not down switches to it, and reaches no program.
	t.fake(xproto.KeyRelease, byte(t.setup.MinKeycode))
	m, err := t.keymap()
	if err != nil {
		return err
	}
	if _, complete := m.mask(t.held, now.group); !complete {
		return uitree.Refuse(uitree.Malformed, "the keyboard's layout lacks one of these modifiers")
	}
	strokes, err := t.plan(ctx, m, now)
	if err != nil {
		return err
	}
	defer func() {
		if err == nil {
			err = t.repayAfter(ctx, t.to.ID, len(t.left) > 0)
		}
	}()
	for _, s := range strokes {
		if now, err = t.awaitHandsOff(ctx); err != nil {
			return err
		}
		if t.to.ID != 0 && !t.to.Popup && t.focus() != t.to.top {
			if err := t.checkTarget(); err != nil {
				return err
			}
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		t.tap(m, s, now)
		t.left = t.left[1:]
	}
	return nil
}

// plan finds keys for the next run, and borrows those that the layouts lack before any is pressed.
func (t *typist) plan(ctx context.Context, m *keymap, now keyboardState) (strokes []stroke, _ error) {
	spare := m.spare()
	known := map[keysym]stroke{}
	for _, sym := range t.left[:min(len(t.left), runLength)] {
		s, found := known[sym]
		if !found {
			s, found = m.find(sym, now)
		}
		switch {
		case found:
		case len(spare) > 0:
			s, spare = stroke{code: spare[0], group: now.group}, spare[1:]
			t.borrow(s.code, sym)
		case len(strokes) > 0:
			return strokes, nil
		case len(t.loans) > 0:
			if !t.awaitIdle(ctx) {
				return nil, cmp.Or(context.Cause(ctx), errUnread)
			}
			return nil, t.repay()
		default:
			return nil, uitree.Refuse(uitree.Unavailable, "the keyboard's layout lacks a character, and has no spare key to type it with")
		}
		known[sym], strokes = s, append(strokes, s)
	}
	return strokes, nil
}

// tap never waits between a press and its release, so that no key repeats or stays down.
func (t *typist) tap(m *keymap, s stroke, now keyboardState) {
	// Each event carries the locks of its moment, so they can be put back at once.
	if capitals := now.locked&xproto.ModMaskLock != 0 && m.keys[s.code].modifiers == 0; capitals || s.group != now.group {
		t.lock(0, s.group)
		defer t.lock(now.locked, now.lockedGroup)
	}
	var codes []xproto.Keycode
	for _, sym := range slices.Concat(t.held, s.held) {
		if code, _ := m.modifier(sym, s.group); code != 0 && code != s.code && !slices.Contains(codes, code) {
			codes = append(codes, code)
		}
	}
	codes = append(codes, s.code)
	for _, code := range codes {
		t.fake(xproto.KeyPress, byte(code))
	}
	for _, code := range slices.Backward(codes) {
		t.fake(xproto.KeyRelease, byte(code))
	}
	if _, borrowed := t.loans[s.code]; borrowed {
		t.lastLoan = time.Now()
	}
}

// checkTarget refuses if keys would go to another window than the target.
func (t *typist) checkTarget() error {
	if t.to.ID == 0 {
		return nil
	}
	all, err := t.windows()
	if err != nil {
		return err
	}
	if t.to, err = pick(all, t.to.ID); err != nil {
		return err
	}
	// A menu gets keys by a grab, or from the window of its program that has the focus.
	menu := slices.ContainsFunc(all, func(w Window) bool { return w.Popup && t.sameProgram(w.ID, t.to.ID) })
	if grabbed, err := t.keyboardGrabbed(); err != nil || grabbed && menu {
		return err
	} else if grabbed {
		return uitree.Refuse(uitree.Obscured, "another program has taken the whole keyboard, as a menu or a locked screen does")
	}
	switch i := slices.IndexFunc(all, func(w Window) bool { return w.Active }); {
	case i < 0:
		return uitree.Refuse(uitree.Unready, "%v does not have the keyboard", t.to)
	case all[i].ID == t.to.ID, (t.to.Popup || all[i].Popup) && t.sameProgram(all[i].ID, t.to.ID):
		return nil
	default:
		return uitree.Refuse(uitree.Obscured, "%v has the keyboard", all[i])
	}
}

// keyboardGrabbed tries to grab the keyboard for a window that is not shown. That always fails, so
// no program notices, and the reason says whether another has it.
func (d *Display) keyboardGrabbed() (bool, error) {
	reply, err := xproto.GrabKeyboard(d.x, false, d.probe, xproto.TimeCurrentTime, xproto.GrabModeAsync, xproto.GrabModeAsync).Reply()
	return err == nil && reply.Status == xproto.GrabStatusAlreadyGrabbed, err
}

// awaitHandsOff waits for the user to let go of modifiers and buttons, which would change what input means.
// Letting go for them would spoil what they are pressing, and that may be the key that halts the flow.
// The button of the last click is down too, for as long as a window manager holds that click back.
func (d *Display) awaitHandsOff(ctx context.Context) (now keyboardState, err error) {
	free, err := await(ctx, handsOffLimit, func() (bool, error) {
		const anyButton = xproto.KeyButMaskButton1 | xproto.KeyButMaskButton2 | xproto.KeyButMaskButton3
		asked := xproto.QueryPointer(d.x, d.root)
		if now, err = d.keyboardState(); err != nil {
			return false, err
		}
		pointer, err := asked.Reply()
		return err == nil && now.held == 0 && pointer.Mask&anyButton == 0, err
	})
	if !free && err == nil {
		err = uitree.Refuse(uitree.Unready, "someone is holding down a modifier key or a mouse button")
	}
	return now, err
}
