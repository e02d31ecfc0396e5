package x11

import (
	"context"
	"errors"
	"image"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jezek/xgb/xproto"

	"agentkit/bridges/uitree"
)

// poem has more different characters than a keyboard has spare keys.
const poem = "床前明月光，疑是地上霜。举头望明月，低头思故乡。白日依山尽，黄河入海流。欲穷千里目，更上一层楼。"

const mixed = `aZ1!<>|"@{~ ^é É ßẞ ЖжΩ €😀`

// typed types a text, and checks that it arrives and leaves the keyboard as it was.
func (r *rig) typed(t *testing.T, text string, before ...string) {
	t.Helper()
	spareBefore, stateBefore := r.keyboard(t)
	check(t, r.TypeText(t.Context(), r.main.ID, text))
	r.heard(t, append(before, "text "+text)...)
	if spare, state := r.keyboard(t); !slices.Equal(spare, spareBefore) || state != stateBefore {
		t.Errorf("the spare keys went from %v to %v, and the state from %+v to %+v", spareBefore, spare, stateBefore, state)
	}
	if down, err := xproto.QueryKeymap(r.user.x).Reply(); err != nil || slices.Max(down.Keys) != 0 {
		t.Errorf("keys are down: %v, %v", down, err)
	}
}

func (r *rig) keyboard(t *testing.T) (spare []xproto.Keycode, state keyboardState) {
	t.Helper()
	m, err := r.user.keymap()
	check(t, err)
	state, err = r.user.keyboardState()
	check(t, err)
	return m.spare(), state
}

// hand presses or releases keys as the user.
func (r *rig) hand(t *testing.T, event byte, keys ...string) {
	t.Helper()
	m, err := r.user.keymap()
	check(t, err)
	for _, name := range keys {
		s, _ := m.find(symOfKey(name), keyboardState{})
		r.user.fake(event, byte(s.code))
	}
	check(t, r.user.sync())
}

func (r *rig) tap(t *testing.T, keys ...string) {
	t.Helper()
	r.hand(t, xproto.KeyPress, keys...)
	r.hand(t, xproto.KeyRelease, keys...)
}

func (r *rig) types(t *testing.T) {
	ctx, id := t.Context(), r.main.ID
	refused(t, r.TypeText(ctx, id, "a\x1b"), uitree.Malformed, "character 2")
	refused(t, r.TypeText(ctx, id, strings.Repeat("a", MaxText+1)), uitree.Malformed, "at most")
	refused(t, r.Press(ctx, id, uitree.Chord{Key: "Hyperspace"}), uitree.Malformed, "no key")
	r.press(t, "F3") // the program is busy while the first keys are lent
	r.typed(t, poem+mixed, "key F3")

	check(t, r.TypeText(ctx, id, "a\r\n\tb"))
	for _, chord := range []uitree.Chord{{Key: "a", Control: true}, {Key: "z", Control: true, Shift: true}, {Key: "+", Alt: true}, {Key: "PageDown", Meta: true}} {
		check(t, r.Press(ctx, id, chord))
	}
	r.heard(t, "text a", "key Return", "key Tab", "text b", "key Control+a", "key Control+Shift+Z", "key Alt+Shift+plus", "key Meta+Page_Down")
}

func (r *rig) typesInAnyLayout(t *testing.T) {
	r.tap(t, "CapsLock")
	r.tap(t, "NumLock")
	if _, state := r.keyboard(t); state.locked != xproto.ModMaskLock|xproto.ModMask2 {
		t.Fatalf("the locks are %+v", state)
	}
	r.typed(t, mixed+"0.,")
	r.desk.Output(t, "setxkbmap", "de,ru,fr")
	for group := range byte(3) {
		r.user.lock(xproto.ModMaskLock, group)
		r.typed(t, mixed+"yzqwäö")
		check(t, r.Press(t.Context(), r.main.ID, uitree.Chord{Key: "z", Control: true}))
		r.heard(t, "key Control+z")
	}
}

// typesIntoAMuteProgram takes away the program's word that it answers pings.
func (r *rig) typesIntoAMuteProgram(t *testing.T) {
	r.setProtocols(t, "WM_DELETE_WINDOW")
	before, _ := r.keyboard(t)
	d, err := Open(t.Context(), r.desk.Env())
	check(t, err)
	defer func() { _ = d.Close() }()
	// The program falls behind by more than the time that it would get in any case.
	pid := strconv.Itoa(r.witness.Pid)
	r.desk.Output(t, "sh", "-c", "kill -STOP "+pid)
	r.desk.Run(t, "sh", "-c", "sleep 1; kill -CONT "+pid)
	text := string([]rune(poem)[:30])
	check(t, d.TypeText(t.Context(), r.main.ID, text))
	r.heard(t, "text "+text)
	check(t, d.Close())
	if after, _ := r.keyboard(t); !reflect.DeepEqual(after, before) {
		t.Errorf("the spare keys went from %v to %v", before, after)
	}
}

func (r *rig) waitsForTheUser(t *testing.T) {
	ctx, id := t.Context(), r.main.ID
	r.hand(t, xproto.KeyPress, "Control")
	refused(t, r.TypeText(ctx, id, "q"), uitree.Unready, "holding down")
	r.hand(t, xproto.KeyRelease, "Control")

	r.grabKeyboard(t)
	refused(t, r.TypeText(ctx, id, "secret"), uitree.Obscured, "locked screen")
	check(t, xproto.UngrabKeyboardChecked(r.user.x, xproto.TimeCurrentTime).Check())
	r.await(t, r.main.Title, func(w Window) bool { return w.Active })
	r.typed(t, "free")
}

// stopsWhenCancelled leaves keys that the witness has yet to report.
func (r *rig) stopsWhenCancelled(t *testing.T) {
	// cut ends a gesture once it has begun, and returns when its last step has.
	cut := func(gesture func(context.Context) error, begun func() bool) (err error) {
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			defer cancel()
			_, _ = await(ctx, time.Minute, func() (bool, error) { return begun(), nil })
		}()
		err = gesture(ctx)
		cancel()
		check(t, r.withHands(t.Context(), func(context.Context) error { return r.sync() }))
		return err
	}
	pointer := func() (at image.Point, down bool) {
		p, err := xproto.QueryPointer(r.user.x, r.root).Reply()
		if err != nil {
			t.Error(err)
			return at, false
		}
		return image.Pt(int(p.RootX), int(p.RootY)), p.Mask&xproto.KeyButMaskButton1 != 0
	}
	r.main = r.await(t, r.main.Title, func(w Window) bool { return w.Active })
	from, to := r.inMain(30, 40), r.inMain(200, 150)
	err := cut(func(ctx context.Context) error { return r.Drag(ctx, r.main.ID, from, to) }, func() bool { _, down := pointer(); return down })
	// On a busy machine the drag may have reached its end first.
	if at, down := pointer(); down || at != from && at != to {
		t.Errorf("after a drag that gave %v the pointer is at %v, and its button down: %t", err, at, down)
	}

	const capital = "text 65"
	err = cut(func(ctx context.Context) error { return r.TypeText(ctx, r.main.ID, strings.Repeat("A", MaxText)) },
		func() bool { return strings.Contains(r.witness.Output()[r.read:], capital) })
	if down, failure := xproto.QueryKeymap(r.user.x).Reply(); !errors.Is(err, context.Canceled) || failure != nil || slices.Max(down.Keys) != 0 {
		t.Errorf("after typing that gave %v these keys are down: %v, %v", err, down, failure)
	}
	r.press(t, "F5")
	until(t, func() error {
		if typed, _, over := strings.Cut(r.witness.Output()[r.read:], "key F5\n"); !over || strings.Count(typed, capital) == MaxText {
			return errors.New("the typing has not stopped")
		}
		return nil
	})
}

// grabKeyboard does what a menu or a screen's lock does.
func (r *rig) grabKeyboard(t *testing.T) {
	t.Helper()
	grab, err := xproto.GrabKeyboard(r.user.x, false, r.root, xproto.TimeCurrentTime, xproto.GrabModeAsync, xproto.GrabModeAsync).Reply()
	if err != nil || grab.Status != xproto.GrabStatusSuccess {
		t.Fatal(grab, err)
	}
}

func (r *rig) hearsAHotkey(t *testing.T) {
	ctx, chord := t.Context(), uitree.Chord{Key: "z", Control: true, Alt: true}
	key, err := GrabKey(ctx, r.desk.Env(), chord)
	check(t, err)
	defer func() { _ = key.Close() }()
	if _, err := GrabKey(ctx, r.desk.Env(), chord); !errors.Is(err, ErrKeyTaken) {
		t.Errorf("a second grab: %v", err)
	}
	if _, err := GrabKey(ctx, r.desk.Env(), uitree.Chord{Key: "字"}); err == nil || !strings.Contains(err.Error(), "no such key") {
		t.Errorf("a key that is not there: %v", err)
	}

	code := key.binding.Load().code
	r.tap(t, "Control", "z")
	r.tap(t, "Control", "Alt", "x")
	r.tap(t, "Control", "Alt", "Shift", "z")
	r.desk.Output(t, "setxkbmap", "de")
	// Events come in order, so those keys have been heard once the new layout has.
	until(t, func() error {
		if key.binding.Load().code == code {
			return errors.New("the key has not moved with the layout")
		}
		return nil
	})
	if len(key.presses) > 0 {
		t.Error("another chord counts")
	}

	heard := func(when string) {
		t.Helper()
		soon, cancel := context.WithTimeout(ctx, stepLimit*6)
		defer cancel()
		r.tap(t, "Control", "Alt", "z")
		if err := key.Wait(soon); err != nil {
			t.Fatalf("%s: %v", when, err)
		}
	}
	heard("plainly")
	r.tap(t, "NumLock")
	r.tap(t, "CapsLock")
	heard("with both locks")
	r.grabKeyboard(t)
	heard("while another program has the keyboard")
	xproto.UngrabKeyboard(r.user.x, xproto.TimeCurrentTime)
}
