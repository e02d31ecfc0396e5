package x11

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"agentkit/bridges/uitree"
)

// ErrKeyTaken means that another program has grabbed the key.
var ErrKeyTaken = errors.New("another program already uses this key")

// The numbers of XKEYBOARD's events, and of version 2 of XInputExtension, which xgb lacks.
const (
	xkbNewKeyboardNotify = 0
	xkbMapNotify         = 1
	xkbStateNotify       = 2

	xiSelectEvents = 46
	xiQueryVersion = 47
	xiRawKeyPress  = 13
	xiAllMasters   = 1
)

// Hotkey is a key that is heard whichever window has the keyboard. It has a connection of its own.
//
// A grab keeps the key from other programs, but is deaf while one of them has the whole keyboard, as an
// open menu or a locked screen does. So a Hotkey listens to raw key presses, which no grab holds back.
type Hotkey struct {
	link  *link
	chord uitree.Chord

	binding  atomic.Pointer[binding]
	presses  chan struct{}
	remapped chan struct{}
	ended    chan struct{}
	err      error

	// held are the modifiers in effect, and belong to hear.
	held byte
}

// binding is where a chord is on the keyboard.
type binding struct {
	code      xproto.Keycode
	modifiers byte
	// ignored are the modifiers of Caps Lock, Num Lock and Scroll Lock.
	ignored byte
}

// GrabKey takes a key on the display that env names, until Close. The context bounds only the start.
func GrabKey(ctx context.Context, env []string, chord uitree.Chord) (*Hotkey, error) {
	l, err := connect(ctx, env)
	if err != nil {
		return nil, err
	}
	h := &Hotkey{link: l, chord: chord, presses: make(chan struct{}, 1), remapped: make(chan struct{}, 1), ended: make(chan struct{})}
	l.listen(h.hear)
	err = l.do(ctx, func(context.Context) error {
		if err := h.subscribe(); err != nil {
			return err
		}
		return h.bind()
	})
	if err != nil {
		l.close()
		return nil, err
	}
	go h.follow()
	return h, nil
}

// Wait returns nil once the key has been pressed since it last did. An error means that the key is no
// longer heard, since the server is gone or a new layout has no place for it, or that ctx has ended.
func (h *Hotkey) Wait(ctx context.Context) error {
	select {
	case <-h.presses:
		return nil
	case <-h.ended:
		return h.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Close gives the key back.
func (h *Hotkey) Close() error {
	h.link.close()
	<-h.ended
	return nil
}

func (h *Hotkey) subscribe() error {
	l := h.link
	const events, allOfTheMap uint16 = 1<<xkbNewKeyboardNotify | 1<<xkbMapNotify | 1<<xkbStateNotify, 0xff
	if err := l.tell("XKEYBOARD", xkbSelectEvents, []uint16{xkbCoreKeyboard, events, 0, events, allOfTheMap, allOfTheMap}).Check(); err != nil {
		return err
	}
	old := fmt.Errorf("the X server of display %s lacks version 2.1 of the extension XInputExtension", l.name)
	if l.extensions["XInputExtension"] == nil {
		return old
	}
	if version, err := l.ask("XInputExtension", xiQueryVersion, uint16(2), uint16(1)).Reply(); err != nil || wire.Uint16(version[10:]) < 1 {
		return old
	}
	return l.tell("XInputExtension", xiSelectEvents, uint32(l.root), []uint16{1, 0, xiAllMasters, 1}, uint32(1<<xiRawKeyPress)).Check()
}

// bind finds the chord in the layouts as they are now, and grabs it with every mix of the locks.
func (h *Hotkey) bind() error {
	l := h.link
	m, err := l.keymap()
	if err != nil {
		return err
	}
	sym := symOfKey(h.chord.Key)
	s, found := m.find(sym, keyboardState{})
	modifiers, complete := m.mask(append(modifiersOf(h.chord), s.held...), s.group)
	if sym == 0 || !found || !complete {
		return errors.New("the keyboard's layout has no such key")
	}
	ignored, _ := m.mask([]keysym{symNumLock, symScrollLock}, 0)
	b := binding{code: s.code, modifiers: modifiers, ignored: (ignored | xproto.ModMaskLock) &^ modifiers}
	if before := h.binding.Swap(&b); before != nil && *before == b {
		return nil
	}
	xproto.UngrabKey(l.x, xproto.GrabAny, l.root, xproto.ModMaskAny)
	for locks := range uint16(256) {
		if byte(locks)&^b.ignored != 0 {
			continue
		}
		err := xproto.GrabKeyChecked(l.x, false, l.root, uint16(modifiers)|locks, b.code, xproto.GrabModeAsync, xproto.GrabModeAsync).Check()
		if errors.As(err, new(xproto.AccessError)) {
			return ErrKeyTaken
		} else if err != nil {
			return err
		}
	}
	return nil
}

// follow keeps the key bound as layouts change.
func (h *Hotkey) follow() {
	defer close(h.ended)
	for h.err == nil {
		select {
		case <-h.remapped:
			// This needs no deadline, since it holds nobody up and ends with the connection.
			// A key that another program has taken in the meantime is still heard raw.
			if err := h.bind(); !errors.Is(err, ErrKeyTaken) {
				h.err = err
			}
			if h.link.sync() != nil {
				h.err = h.link.loss()
			}
		case <-h.link.lost:
			h.err = h.link.loss()
		}
	}
}

func (h *Hotkey) hear(event xgb.Event) {
	e, ok := event.(rawEvent)
	if !ok {
		return
	}
	switch xkb := e[0] == h.link.extensions["XKEYBOARD"].FirstEvent; {
	case xkb && e[1] == xkbStateNotify:
		h.held = e[9]
	case xkb:
		offer(h.remapped, struct{}{})
	case e[0] == genericEvent && wire.Uint16(e[8:]) == xiRawKeyPress:
		if b := h.binding.Load(); b != nil && xproto.Keycode(e[16]) == b.code && h.held&^b.ignored == b.modifiers {
			offer(h.presses, struct{}{})
		}
	}
}
