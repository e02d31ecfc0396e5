// Package window reads from Android's window manager what is in front, and whether it can be touched.
package window

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"agentkit/bridges/android/link"
	"agentkit/bridges/uitree"
)

// command names its parts, since a plain "dumpsys window" has no frames and no touchable regions.
const command = "dumpsys window policy; dumpsys window displays; dumpsys window windows"

// State describes the phone's own display, which is the one that gestures go to.
type State struct {
	// ID is the hash of the window with the focus. It, Package and Activity are
	// empty while no window has it, as between two activities.
	ID      string
	Package string
	// Activity is a whole class name. It is empty for a window that belongs to none, such as the notification shade.
	Activity string
	// Frame is where that window lies, or empty.
	Frame uitree.Rect
	// Screen is the display as it is now turned, and Rotation counts quarter turns.
	Screen   uitree.Rect
	Rotation int
	// Keyboard is where the soft keyboard takes touches, or empty.
	Keyboard uitree.Rect
	// Overlays is where windows take touches above the one with the focus, as the system's bars,
	// a floating video or the app's own list of suggestions do. The keyboard is not among them.
	Overlays []Overlay
	Asleep   bool
	// Locked is set while the lock screen shows, but not while an app such as the camera is above it.
	Locked bool
}

// Overlay is a part of a window.
type Overlay struct {
	Package string
	Bounds  uitree.Rect
}

// Read asks a phone for its state, in one round trip.
func Read(ctx context.Context, l link.Link) (State, error) {
	out, err := link.CaptureLine(ctx, l, command)
	if err != nil {
		return State{}, err
	}
	return parse(append(out.Stdout, out.Stderr...))
}

// parse reads what "dumpsys window" prints, whole or in parts, from API 21 to 36.
func parse(text []byte) (State, error) {
	d := scan(string(text))
	if len(d.windows) == 0 && !d.saysFocus {
		first, _, _ := bytes.Cut(bytes.TrimSpace(text), []byte("\n"))
		return State{}, fmt.Errorf("the phone lists no windows, so it may still be starting: dumpsys window says %.200q", bytes.TrimSpace(first))
	}
	s := State{
		Screen: cmp.Or(d.size, d.bounds), Rotation: d.rotation,
		Asleep: d.asleep(), Locked: d.locked(),
	}
	if w := d.focused(); w != nil {
		s.ID, s.Frame = w.id, w.frame
		s.Package, s.Activity = d.owner(w)
		s.Overlays = d.overlays(w)
	}
	for _, w := range d.windows {
		if w.keyboard && w.shown() {
			for _, part := range w.touchable() {
				s.Keyboard = union(s.Keyboard, part)
			}
		}
	}
	return s, nil
}

// focused follows Android's own rule where the dump does not name the window: the topmost that takes keys.
func (d *dump) focused() *pane {
	for _, w := range d.windows {
		if d.saysFocus && w.id == d.focus.id || !d.saysFocus && w.shown() && !w.unfocusable {
			return w
		}
	}
	if d.focus.id != "" { // It came or went between two parts of the dump.
		return &d.focus
	}
	return nil
}

func (d *dump) overlays(focus *pane) (all []Overlay) {
	for _, w := range d.windows[:max(slices.Index(d.windows, focus), 0)] {
		if !w.shown() || w.untouchable || w.keyboard {
			continue
		}
		for _, part := range w.touchable() {
			if !part.Empty() {
				all = append(all, Overlay{w.pkg, part})
			}
		}
	}
	return all
}

func (d *dump) owner(w *pane) (pkg, activity string) {
	pkg = w.pkg
	for _, component := range []string{w.activity, w.title, d.focusedApp} {
		if named, class, ok := strings.Cut(component, "/"); ok && named == cmp.Or(pkg, named) && class != "" {
			if component == d.focusedApp && pkg == "" {
				break
			}
			if class[0] == '.' {
				class = named + class
			}
			return named, class
		}
	}
	return pkg, ""
}

func (d *dump) asleep() bool {
	if awake := cmp.Or(d.flags["mAwake"], d.flags["mScreenOnFully"]); awake != "" {
		return awake == "false"
	}
	return d.flags["screenState"] == "SCREEN_STATE_OFF"
}

// locked takes "showing" last, since some versions never update it.
func (d *dump) locked() bool {
	showing := cmp.Or(d.flags["mIsShowing"], d.flags["mShowingLockscreen"], d.flags["showing"])
	return showing == "true" && cmp.Or(d.flags["mKeyguardOccluded"], d.flags["occluded"]) != "true"
}
