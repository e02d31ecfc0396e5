package x11

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/screensaver"
	"github.com/jezek/xgb/xproto"

	"agentkit/bridges/desktop/desktoptest"
	"agentkit/bridges/desktop/virtual"
	"agentkit/bridges/uitree"
)

func TestWithNoWindowManager(t *testing.T) {
	t.Parallel()
	r := newRig(t, virtual.Options{Width: 641, Height: 480, Depth: 16})
	r.startWitness(t, 300, 900)
	if want := image.Rect(0, 0, 300, 480); r.main.Bounds != want {
		r.main = r.await(t, r.main.Title, func(w Window) bool { return w.Bounds == want })
	}
	r.play(t, []step{
		{"describe", (*rig).describes}, {"capture", (*rig).captures}, {"point", (*rig).points}, {"dialog", (*rig).handlesADialog},
		{"menu", (*rig).handlesAMenu}, {"type", (*rig).types}, {"layouts", (*rig).typesInAnyLayout}, {"mute program", (*rig).typesIntoAMuteProgram},
		{"monitors", (*rig).maximizesOnOneMonitor}, {"close", (*rig).onlyAsksToClose}, {"cancel", (*rig).stopsWhenCancelled},
	})
}

func TestWithOpenbox(t *testing.T) {
	desktoptest.Need(t, "openbox")
	t.Parallel()
	r := newRig(t, virtual.Options{Width: 640, Height: 480})
	manager := r.desk.Run(t, "openbox", "--startup", "echo ready")
	until(t, func() error {
		if !strings.Contains(manager.Output(), "ready") {
			return errors.New("openbox has not started")
		}
		return nil
	})
	r.startWitness(t, 300, 200)
	if r.main.Frame.Dy() <= r.main.Bounds.Dy() || r.main.Bounds.Size() != image.Pt(300, 200) {
		t.Errorf("the window is at %v in the frame %v", r.main.Bounds, r.main.Frame)
	}
	r.play(t, []step{
		{"describe", (*rig).describes}, {"capture", (*rig).captures}, {"point", (*rig).points}, {"dialog", (*rig).handlesADialog},
		{"menu", (*rig).handlesAMenu}, {"type", (*rig).types}, {"the user's hands", (*rig).waitsForTheUser}, {"minimized", (*rig).bringsBack},
		{"maximize", (*rig).maximizes}, {"close", (*rig).onlyAsksToClose},
	})
}

func (r *rig) describes(t *testing.T) {
	all := r.list(t)
	if len(all) != 1 || all[0].Class != "Witness" || all[0].PID != r.witness.Pid || all[0].Popup || all[0].Maximized || all[0].Hidden {
		t.Errorf("got %#v, and the program is process %d", all, r.witness.Pid)
	}
	for at, want := range map[image.Point]WindowID{r.main.Frame.Min: r.main.ID, r.inMain(9, 9): r.main.ID, {630, 470}: 0, {65536 + 200, 200}: 0} {
		if w, err := r.WindowAt(t.Context(), at); err != nil || w.ID != want {
			t.Errorf("at %v is %#v, %v", at, w, err)
		}
	}
	changed := r.Watch(t.Context())
	for _, title := range []string{"other", r.main.Title} {
		xproto.ChangeProperty(r.user.x, xproto.PropModeReplace, xproto.Window(r.main.ID), r.atoms["_NET_WM_NAME"], xproto.AtomString, 8, uint32(len(title)), []byte(title))
		<-changed
		r.await(t, title, func(Window) bool { return true })
	}
}

func (r *rig) captures(t *testing.T) {
	size, err := r.Size(t.Context())
	check(t, err)
	until(t, func() error {
		picture, err := r.Capture(t.Context())
		check(t, err)
		corner := r.main.Bounds.Max.Sub(image.Pt(1, 1))
		in, out := picture.RGBAAt(corner.X, corner.Y), picture.RGBAAt(size.X-1, size.Y-1)
		if picture.Rect.Max != size || size.Y != 480 || in.R != 0xff || in.G&^3 != 0x84 || in.B != 0 || out != (color.RGBA{A: 0xff}) {
			return fmt.Errorf("the picture is %v of %v, with %v in the window and %v outside", picture.Rect, size, in, out)
		}
		return nil
	})
}

func (r *rig) points(t *testing.T) {
	ctx, id := t.Context(), r.main.ID
	refused(t, r.Click(ctx, id, image.Pt(5000, 5), uitree.Tap{}), uitree.Unready, "off the screen")
	refused(t, r.Click(ctx, id, image.Pt(630, 470), uitree.Tap{}), uitree.Unready, "not at 630,470")
	refused(t, r.Click(ctx, id+999, r.inMain(5, 5), uitree.Tap{}), uitree.Stale, "gone")
	refused(t, r.Wheel(ctx, id, r.inMain(5, 5), image.Pt(0, -1001)), uitree.Malformed, "at most 1000")
	check(t, r.Click(ctx, id, r.inMain(10, 20), uitree.Tap{Button: "left", Count: 1}))
	check(t, r.Click(ctx, id, r.inMain(10, 20), uitree.Tap{Button: "left", Count: 1}))
	check(t, r.Wheel(ctx, id, r.inMain(50, 50), image.Pt(-1, 2)))
	check(t, r.Drag(ctx, id, r.inMain(30, 40), r.inMain(200, 150)))
	r.heard(t, "press 1 10,20", "release 1 10,20", "press 1 10,20", "release 1 10,20", "wheel down", "wheel down", "wheel left", "press 1 30,40", "release 1 200,150")

	r.showTooltip(t, r.inMain(0, 100))
	check(t, r.Click(ctx, id, r.inMain(15, 115), uitree.Tap{Button: "middle", Count: 1}))
	r.heard(t, "press 2 15,115", "release 2 15,115")

	mapping, err := xproto.GetPointerMapping(r.user.x).Reply()
	check(t, err)
	for _, buttons := range [][]byte{append([]byte{3, 2, 1}, mapping.Map[3:]...), mapping.Map} {
		_, err = xproto.SetPointerMapping(r.user.x, byte(len(buttons)), buttons).Reply()
		check(t, err)
		x := 40 * int(buttons[0])
		check(t, r.Click(ctx, id, r.inMain(x, 90), uitree.Tap{Button: "right", Count: 1}))
		r.heard(t, fmt.Sprintf("press 3 %d,90", x), fmt.Sprintf("release 3 %d,90", x))
	}
}

// showTooltip shows a window that goes when the pointer enters it.
func (r *rig) showTooltip(t *testing.T, at image.Point) {
	l, err := connect(t.Context(), r.desk.Env())
	check(t, err)
	tip, err := xproto.NewWindowId(l.x)
	check(t, err)
	l.listen(func(event xgb.Event) {
		if _, entered := event.(xproto.EnterNotifyEvent); entered {
			xproto.DestroyWindow(l.x, tip)
		}
	})
	t.Cleanup(l.close)
	xproto.CreateWindow(l.x, 0, tip, l.root, int16(at.X), int16(at.Y), 30, 30, 0, xproto.WindowClassInputOutput, 0,
		xproto.CwOverrideRedirect|xproto.CwEventMask, []uint32{1, xproto.EventMaskEnterWindow})
	xproto.ChangeProperty(l.x, xproto.PropModeReplace, tip, l.atoms["_NET_WM_WINDOW_TYPE"], xproto.AtomAtom, 32, 1, pack(l.atoms["_NET_WM_WINDOW_TYPE_TOOLTIP"]))
	check(t, xproto.MapWindowChecked(l.x, tip).Check())
}

func (r *rig) handlesADialog(t *testing.T) {
	ctx := t.Context()
	r.press(t, "F2")
	middle := r.main.Bounds.Min.Add(r.main.Bounds.Size().Div(2))
	dialog := r.await(t, "dialog", func(w Window) bool { return w.Active && middle.In(w.Frame) })
	if all := r.list(t); len(all) != 2 || all[0].ID != dialog.ID || dialog.Owner != r.main.ID || all[1].Active {
		t.Errorf("got %#v", all)
	}
	refused(t, r.Click(ctx, r.main.ID, middle, uitree.Tap{}), uitree.Obscured, `the window "dialog" is in the way`)
	refused(t, r.TypeText(ctx, r.main.ID, "secret"), uitree.Obscured, `the window "dialog" has the keyboard`)
	refused(t, r.Maximize(ctx, dialog.ID), uitree.Declined, "fixed size")
	check(t, r.Press(ctx, dialog.ID, uitree.Chord{Key: "Home"}))
	r.heard(t, "key F2", "dialog key Home")

	check(t, r.Activate(ctx, r.main.ID))
	r.await(t, r.main.Title, func(w Window) bool { return w.Active })
	if all := r.list(t); all[0].ID != dialog.ID {
		t.Errorf("the dialog went behind its owner: %#v", all)
	}
	check(t, r.Activate(ctx, dialog.ID))
	check(t, r.CloseWindow(ctx, dialog.ID))
	r.heard(t, "dialog close")
	r.await(t, r.main.Title, func(w Window) bool { return w.Active })
	refused(t, r.Activate(ctx, dialog.ID), uitree.Stale, "gone")
}

func (r *rig) handlesAMenu(t *testing.T) {
	r.press(t, "F4")
	menu := r.await(t, "witness.py", func(w Window) bool { return w.Popup })
	at, err := r.WindowAt(t.Context(), menu.Content.Min.Add(menu.Content.Size().Div(2)))
	if err != nil || at.ID != menu.ID || menu.PID != r.witness.Pid {
		t.Errorf("at the menu %#v is %#v, %v", menu, at, err)
	}
	r.press(t, "End")
	r.press(t, "Enter")
	r.heard(t, "key F4", "menu chosen")
	r.await(t, r.main.Title, func(w Window) bool { return w.Active })
}

func (r *rig) bringsBack(t *testing.T) {
	const changeState, iconic = "WM_CHANGE_STATE", 3
	atom, err := xproto.InternAtom(r.user.x, false, uint16(len(changeState)), changeState).Reply()
	check(t, err)
	r.user.atoms[changeState] = atom.Atom
	for i, kind := range []string{"_NET_WM_DESKTOP", changeState} {
		r.user.tellManager(xproto.Window(r.main.ID), kind, []uint32{1, iconic}[i])
		r.await(t, r.main.Title, func(w Window) bool { return w.Hidden && !w.Active })
		check(t, r.Activate(t.Context(), r.main.ID))
		r.press(t, "End")
		r.heard(t, "key End")
	}
}

func (r *rig) maximizes(t *testing.T) {
	check(t, r.Maximize(t.Context(), r.main.ID))
	r.await(t, r.main.Title, func(w Window) bool { return w.Maximized && w.Frame == image.Rect(0, 0, 640, 480) })
}

func (r *rig) maximizesOnOneMonitor(t *testing.T) {
	const setMonitor = 43
	for name, box := range map[xproto.Atom][]uint16{xproto.AtomPrimary: {0, 0, 100, 480}, xproto.AtomSecondary: {100, 30, 541, 400}} {
		check(t, r.user.tell("RANDR", setMonitor, uint32(r.root), uint32(name), uint32(0), box, []uint32{100, 100}).Check())
	}
	// The server's one output is a third monitor, unless it is part of one of these.
	outputs, err := r.user.ask("RANDR", 25, uint32(r.root)).Reply()
	check(t, err)
	output := wire.Uint32(outputs[packetSize+4*int(wire.Uint16(outputs[16:])):])
	check(t, r.user.tell("RANDR", setMonitor, uint32(r.root), uint32(xproto.AtomArc), []uint16{0, 1, 0, 0, 10, 10}, []uint32{100, 100, output}).Check())
	check(t, r.Maximize(t.Context(), r.main.ID))
	r.await(t, r.main.Title, func(w Window) bool { return w.Maximized && w.Bounds == image.Rect(100, 30, 641, 430) })
}

func (r *rig) onlyAsksToClose(t *testing.T) {
	check(t, r.CloseWindow(t.Context(), r.main.ID))
	r.heard(t, "close")
	r.setProtocols(t)
	refused(t, r.CloseWindow(t.Context(), r.main.ID), uitree.Declined, "cannot be asked to close")
	r.press(t, "End")
	r.heard(t, "key End")
}

func (r *rig) setProtocols(t *testing.T, names ...string) {
	var atoms []byte
	for _, name := range names {
		atoms = wire.AppendUint32(atoms, uint32(r.atoms[name]))
	}
	check(t, xproto.ChangePropertyChecked(r.user.x, xproto.PropModeReplace, xproto.Window(r.main.ID), r.atoms["WM_PROTOCOLS"], xproto.AtomAtom, 32, uint32(len(names)), atoms).Check())
}

func TestABareServer(t *testing.T) {
	t.Parallel()
	r := newRig(t, virtual.Options{Width: 64, Height: 64})
	r.play(t, []step{{"awake", (*rig).keepsAwake}, {"hotkey", (*rig).hearsAHotkey}, {"hung", (*rig).outlastsAHang}, {"gone", (*rig).noticesTheEnd}})
}

func (r *rig) keepsAwake(t *testing.T) {
	saver := func() *screensaver.QueryInfoReply {
		info, err := screensaver.QueryInfo(r.user.x, xproto.Drawable(r.root)).Reply()
		check(t, err)
		return info
	}
	xproto.ForceScreenSaver(r.user.x, xproto.ScreenSaverActive)
	before := saver()
	awake, err := KeepAwake(t.Context(), r.desk.Env())
	check(t, err)
	defer func() { _ = awake.Close() }()
	if after := saver(); before.State != screensaver.StateOn || after.State == screensaver.StateOn {
		t.Errorf("the screen saver went from %+v to %+v", before, after)
	}
}

// outlastsAHang has another program grab the server, which then answers no one else.
func (r *rig) outlastsAHang(t *testing.T) {
	check(t, xproto.GrabServerChecked(r.user.x).Check())
	patience, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, errors.New("out of patience"))
	defer cancel()
	_, openErr := Open(patience, r.desk.Env())
	r.limit = 10 * time.Millisecond
	errs := []error{r.Click(t.Context(), 0, image.Pt(7, 7), uitree.Tap{})}
	for range maxSteps + 1 {
		_, err := r.Capture(t.Context())
		errs = append(errs, err)
	}
	r.limit = stepLimit
	check(t, xproto.UngrabServerChecked(r.user.x).Check())
	if openErr == nil || !strings.Contains(openErr.Error(), "out of patience") ||
		slices.ContainsFunc(errs, func(err error) bool { return err == nil || !strings.Contains(err.Error(), "does not answer") }) {
		t.Fatal(openErr, errs)
	}
	check(t, r.withHands(t.Context(), func(context.Context) error { return nil }))
	if pointer, err := xproto.QueryPointer(r.user.x, r.root).Reply(); err != nil || pointer.RootX == 7 {
		t.Errorf("the click was made late: %+v, %v", pointer, err)
	}
}

func (r *rig) noticesTheEnd(t *testing.T) {
	key, err := GrabKey(t.Context(), r.desk.Env(), uitree.Chord{Key: "F9"})
	check(t, err)
	defer func() { _ = key.Close() }()
	changed := r.Watch(t.Context())
	check(t, r.desk.Close())
	<-changed
	_, err = r.Windows(t.Context())
	for _, err := range []error{err, r.TypeText(t.Context(), 0, "a"), key.Wait(t.Context())} {
		if err == nil || !strings.Contains(err.Error(), "is gone") {
			t.Errorf("got %v", err)
		}
	}
}
