package ui

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/bridges/android/views"
	"agentkit/bridges/android/window"
	"agentkit/bridges/uitree"
)

func TestNoTapFollowsATurnOrAnotherWindow(t *testing.T) {
	t.Parallel()
	var clicks int
	r := start(t, withDumps, Options{}, widget.Row(gap(96), counter("Go", &clicks)))
	spot := r.aim("Go")
	r.phone.Rotate(1)
	r.refuses(r.Click(t.Context(), spot, once), uitree.Unready, "turned")
	r.untouched()
	r.ok(r.Click(t.Context(), r.aim("Go"), once))
	is(r, &clicks, 1)

	spot = r.aim("Go")
	r.phone.Do(func() { r.activity.Dialog("Sure?", "", counter("Yes", &clicks)) })
	r.refuses(r.Click(t.Context(), spot, once), uitree.Unready, "changed")
	is(r, &clicks, 1)
}

func TestNoTapGoesToAnotherAppsWindowAbove(t *testing.T) {
	t.Parallel()
	for _, o := range []simphone.Options{withDumps, withPortal} {
		r := start(t, o, Options{}, widget.Button("Go", nil))
		float := func(frame string) {
			r.rewrite(strings.NewReplacer("  Window #0 ", "  Window #0 Window{f1 u0 Video}:\n"+
				"    mOwnerUid=1 package=com.example.video\n    mFrame="+frame+"\n  Window #0 ").Replace, "dumpsys")
		}
		spot := r.aim("Go")
		float("[0,0][1080,900]")
		if err := r.Click(t.Context(), spot, once); err == nil {
			t.Error("a window that came after the look was tapped")
		}
		_, err := r.Aim(t.Context(), r.find("Go").ID)
		r.refuses(err, uitree.Obscured, "com.example.video")
		_, err = r.At(t.Context(), spot.Point)
		r.refuses(err, uitree.Obscured, "com.example.video")
		r.untouched()

		float("[0,0][800,900]")
		if spot = r.aim("Go"); spot.X < 800 {
			t.Errorf("it aims at %v", spot)
		}
		r.ok(r.Click(t.Context(), spot, once))
	}
}

func TestOnlyAPointIsTouchedInAPopupThatTheTreeLacks(t *testing.T) {
	t.Parallel()
	for _, o := range []simphone.Options{withDumps, withPortal} {
		list := widget.List().With(func(v *widget.View) { v.Description = "Rows" })
		for i := range 60 {
			list.Children = append(list.Children, widget.Button(fmt.Sprint("Row ", i), nil))
		}
		r := start(t, o, Options{}, widget.Button("Go", nil), list)
		spot := r.aim("Go")
		r.rewrite(strings.NewReplacer("  Window #0 ", "  Window #0 Window{f1 u0 PopupWindow:1}:\n"+
			"    mOwnerUid=1 package="+app+"\n    mFrame=[0,0][1080,1700]\n  Window #0 ").Replace, "dumpsys")
		_, err := r.Aim(t.Context(), r.find("Go").ID)
		r.refuses(err, uitree.Obscured, "suggestions")
		r.refuses(r.Click(t.Context(), spot, once), uitree.Obscured, "suggestions")
		r.untouched()

		r.ok(r.Scroll(t.Context(), r.find("Rows").ID, uitree.Point{Y: 200}))
		if from, _ := strconv.Atoi(r.ran("input", "swipe")[0][3]); from < 1700 {
			t.Errorf("a swipe starts in the popup, at y %d", from)
		}
		r.ok(r.lookError())
		spot, err = r.At(t.Context(), spot.Point)
		r.ok(err)
		r.ok(r.Click(t.Context(), spot, once))
	}
}

func TestAPopupThatTheTreeHoldsCoversNothing(t *testing.T) {
	t.Parallel()
	box := uitree.Rect{X0: 100, Y0: 300, X1: 900, Y1: 700}
	roots := []*views.View{{Package: app, Bounds: uitree.Rect{X1: 1080, Y1: 2400}}, {Package: app, Bounds: box}}
	if scene := sceneOf(roots, window.State{Package: app, Overlays: []window.Overlay{{Package: app, Bounds: box}}}); scene.Covers != nil {
		t.Errorf("the covers are %v", scene.Covers)
	}
}

func TestWhatMovesOrIsRenamedIsNotTapped(t *testing.T) {
	t.Parallel()
	var clicks int
	above, button := gap(100), counter("Go", &clicks)
	r := start(t, withPortal, Options{}, above, button)
	r.instead("content", func(_ *simphone.Call, run func() int) int {
		r.phone.Do(func() { above.Height += 5 })
		return run()
	})
	r.refuses(r.Click(t.Context(), r.aim("Go"), once), uitree.Unready, "moving")
	r.phone.Intercept(nil)

	r.phone.Do(func() { above.Height = 50 })
	spot := r.aim("Go")
	r.phone.Do(func() { button.Text = "Pay now" })
	if err := r.Click(t.Context(), spot, once); err == nil {
		t.Error("the button was tapped under its old name")
	}
	r.untouched()
	r.ok(r.Click(t.Context(), r.aim("Pay now"), once))
	is(r, &clicks, 1)
}

func TestALookBetweenAimAndTouchHidesNoRenaming(t *testing.T) {
	t.Parallel()
	for _, o := range []simphone.Options{withDumps, withPortal} {
		for _, byPoint := range []bool{false, true} {
			button := widget.Button("Next", nil).WithID("step")
			r := start(t, o, Options{}, widget.Text("Basket"), button)
			spot := r.aim("Next")
			if byPoint {
				r.ok(r.lookError())
				_, err := r.At(t.Context(), spot.Point)
				r.ok(err)
			}
			r.phone.Do(func() { button.Text = "Pay now" })
			r.ok(r.lookError()) // as the tree output's may
			r.refuses(r.Click(t.Context(), spot, once), uitree.Unready, "just changed")
			r.untouched()
		}
	}
}

func TestSettleSaysWhenTheScreenKeepsChanging(t *testing.T) {
	t.Parallel()
	var ticks int
	r := start(t, withPortal, Options{}, widget.Text("").With(func(v *widget.View) { v.Live = func() string { ticks++; return strconv.Itoa(ticks) } }))
	r.ok(r.lookError())
	if _, pending, err := r.Settle(t.Context()); err != nil || pending == "" {
		t.Errorf("got %q and %v", pending, err)
	}
}

func TestTheKeyboardIsClosedRatherThanTapped(t *testing.T) {
	t.Parallel()
	var clicks int
	r := start(t, withDumps, Options{}, widget.Field("Note"), gap(1800), counter("Save", &clicks))
	r.ok(r.Type(t.Context(), r.find("Note").ID, "milk", false))
	_, err := r.At(t.Context(), r.find("Save").Bounds.Center())
	r.refuses(err, uitree.Obscured, "keyboard")
	r.ok(r.Click(t.Context(), r.aim("Save"), once))
	is(r, &clicks, 1)
	if closed, err := r.MakeRoom(t.Context()); closed || err != nil || len(r.ran("input", "keyevent", "4")) != 1 {
		t.Errorf("Back was pressed with no keyboard to take it: %v", err)
	}
	r.ok(r.Click(t.Context(), r.aim("Note"), once))
	r.ok(r.Back(t.Context()))
	if notes, _, _ := r.Settle(t.Context()); len(notes) != 2 {
		t.Errorf("the notes on two closings are %q", notes)
	}
}

func TestOtherTouches(t *testing.T) {
	t.Parallel()
	var clicks, holds int
	r := start(t, withDumps, Options{}, counter("Go", &clicks).With(func(v *widget.View) { v.OnLongClick = func() { holds++ } }))
	spot := r.aim("Go")
	r.refuses(r.Click(t.Context(), spot, uitree.Tap{Button: "right", Count: 1}), uitree.Malformed, "long_press")
	r.refuses(r.Swipe(t.Context(), spot, uitree.Point{X: 5000}, time.Second), uitree.Malformed, "outside the screen")
	r.untouched()
	r.ok(r.Click(t.Context(), spot, uitree.Tap{Button: "left", Count: 2}))
	r.ok(r.LongPress(t.Context(), spot, time.Second))
	r.ok(Tap(t.Context(), r.phone, spot.Point))
	is(r, &clicks, 3)
	is(r, &holds, 1)
}

func TestOnlyAGestureThatWasNotSentIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, withDumps, Options{}, widget.Button("Go", nil))
	spot := r.aim("Go")
	r.instead("input", func(c *simphone.Call, _ func() int) int {
		_, _ = fmt.Fprintln(c.Stderr, "java.lang.SecurityException: Injecting to another application requires INJECT_EVENTS permission")
		return 255
	})
	r.refuses(r.Click(t.Context(), spot, once), uitree.Declined, "developer options")
	r.instead("input", func(*simphone.Call, func() int) int { return 137 })
	if _, unknown := errors.AsType[midway](r.Click(t.Context(), spot, once)); !unknown {
		t.Error("a tap that was killed has a known outcome")
	}
	r.ok(r.phone.Close())
	r.refuses(r.Click(t.Context(), spot, once), uitree.Unavailable, "switched off")
}

func TestScrollingNeitherTapsNorPullsToRefresh(t *testing.T) {
	t.Parallel()
	for _, o := range []simphone.Options{withDumps, withPortal} {
		var clicks int
		list := widget.List().With(func(v *widget.View) { v.Description = "Rows" })
		for i := range 60 {
			list.Children = append(list.Children, counter(fmt.Sprint("Row ", i), &clicks))
		}
		r := start(t, o, Options{}, list)
		if r.ok(r.Scroll(t.Context(), r.find("Rows").ID, uitree.Point{Y: -1800})); o.Portal != simphone.NoPortal {
			r.untouched() // it says that the list is at its top
		}
		for _, by := range []float64{1, 1800, -1800} {
			r.ok(r.Scroll(t.Context(), r.find("Rows").ID, uitree.Point{Y: by}))
		}
		is(r, &clicks, 0)
		for _, swipe := range r.ran("input", "swipe") {
			from, _ := strconv.Atoi(swipe[3])
			if to, _ := strconv.Atoi(swipe[5]); to-from >= 128*420/160 {
				t.Errorf("%q pulls 128 dp", swipe)
			}
		}
	}
}

func TestScrollingSidewaysKeepsOffTheEdgesThatMeanBack(t *testing.T) {
	t.Parallel()
	for _, o := range []simphone.Options{withDumps, withPortal} {
		var clicks int
		pager := widget.Pager().With(func(v *widget.View) { v.Description = "Cards" })
		for i := range 6 {
			pager.Children = append(pager.Children, counter(fmt.Sprint("Card ", i), &clicks))
		}
		r := start(t, o, Options{}, pager)
		r.ok(r.Scroll(t.Context(), r.find("Cards").ID, uitree.Point{X: 1080}))
		r.find("Card 5")
		r.ok(r.Scroll(t.Context(), r.find("Cards").ID, uitree.Point{X: -1080}))
		r.find("Card 0")
		is(r, &clicks, 0)
		for _, swipe := range r.ran("input", "swipe") {
			if from, _ := strconv.Atoi(swipe[2]); from < 108 || from > 972 || swipe[3] != swipe[5] {
				t.Errorf("%q starts at an edge, or is not level", swipe)
			}
		}
	}
}

func TestFocusNeverClicks(t *testing.T) {
	t.Parallel()
	for _, api := range []int{28, 34} {
		var clicks, chosen int
		r := start(t, simphone.Options{API: api}, Options{}, counter("One", &clicks), counter("Two", &chosen), widget.Text("Plain"), counter("Three", &clicks))
		r.ok(r.Focus(t.Context(), r.find("Three").ID))
		r.ok(r.Focus(t.Context(), r.find("Two").ID))
		r.refuses(r.Focus(t.Context(), r.find("Plain").ID), uitree.Malformed, "does not take the keyboard")
		r.refuses(r.Press(t.Context(), r.find("One").ID, uitree.Chord{Key: "Enter"}), uitree.Unready, "another element")
		is(r, &chosen, 0)
		r.ok(r.Press(t.Context(), r.find("Two").ID, uitree.Chord{Key: "Enter"}))
		is(r, &chosen, 1)
		is(r, &clicks, 0)
		if api < chordLevel {
			r.refuses(r.Press(t.Context(), r.find("Two").ID, uitree.Chord{Key: "a", Control: true}), uitree.Malformed, "Android 13")
		}
	}
}

func TestTabIsNotPressedThroughAText(t *testing.T) {
	t.Parallel()
	r := start(t, withPortal, Options{}, note(), widget.Button("Go", nil))
	r.refuses(r.Focus(t.Context(), r.find("Go").ID), uitree.Declined, "use click")
	r.untouched()
}
