package ui

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone"
	"agentkit/bridges/android/simphone/widget"
	"agentkit/bridges/uitree"
)

func TestTheSourceIsThePortalWhereItWorks(t *testing.T) {
	t.Parallel()
	for _, test := range []struct {
		phone                  simphone.Options
		asked, source, unicode string
	}{
		{withPortal, "", "portal", "portal"},
		{simphone.Options{Portal: simphone.OldPortal}, "", "portal", "portal"},
		{withPortal, "uiautomator", "uiautomator", "portal"},
		{simphone.Options{Portal: simphone.NewPortal, PortalOff: true, ADBKeyboard: true}, "", "uiautomator", "adbkeyboard"},
		{simphone.Options{API: 21}, "", "uiautomator", ""},
	} {
		r := start(t, test.phone, Options{Source: test.asked}, widget.Text("Hello"))
		r.find("Hello")
		source, err := r.Source(t.Context())
		r.ok(err)
		unicode, err := r.Unicode(t.Context())
		r.ok(err)
		if source != test.source || unicode != test.unicode || len(r.ran("uiautomator")) > 0 != (source == "uiautomator") {
			t.Errorf("%+v: got %q and %q, by %q", test, source, unicode, r.phone.Commands())
		}
	}
	r := start(t, withDumps, Options{Source: "portal"})
	r.refuses(r.lookError(), uitree.Unavailable, "devices setup")
}

func TestAPortalThatIsNotRunningGivesWay(t *testing.T) {
	t.Parallel()
	for _, source := range []string{"", "portal"} {
		r := start(t, withPortal, Options{Source: source}, widget.Text("Hello"))
		r.instead("content", func(c *simphone.Call, _ func() int) int {
			_, _ = fmt.Fprintln(c.Stdout, `Row: 0 result={"status":"error","error":"Accessibility service not available"}`)
			return 0
		})
		if source == "" {
			r.find("Hello")
		} else {
			r.refuses(r.lookError(), uitree.Unavailable, "service not available")
		}
	}
}

func TestAStalePortalTreeIsRefused(t *testing.T) {
	t.Parallel()
	r := start(t, simphone.Options{Portal: simphone.NewPortal, PortalHTTP: true}, Options{}, widget.Text("Hello"))
	r.find("Hello")
	r.phone.WedgePortal(true)
	r.refuses(r.lookError(), uitree.Unready, "stale")

	r = start(t, withPortal, Options{})
	r.instead("content", func(c *simphone.Call, _ func() int) int {
		_, _ = fmt.Fprintln(c.Stdout, `Row: 0 result={"status":"success","result":{"snapshotAgeMs":4000,"a11y_tree":{"className":"android.view.View","bounds":"0, 0, 9, 9"}}}`)
		return 0
	})
	r.refuses(r.lookError(), uitree.Unready, "4s ago")
}

func TestUiautomatorFailsWithStatusZero(t *testing.T) {
	t.Parallel()
	r := start(t, withDumps, Options{}, widget.Text("Hello"))
	r.find("Hello")
	r.phone.SetAnimating(true)
	r.refuses(r.lookError(), uitree.Unready, "never stops changing")
	r.phone.SetAnimating(false)

	var failures atomic.Int32
	r.instead("uiautomator", func(c *simphone.Call, run func() int) int {
		if failures.Add(-1) < 0 {
			return run()
		}
		_, _ = fmt.Fprintln(c.Stderr, "ERROR: null root node returned by UiTestAutomationBridge.")
		return 0
	})
	failures.Store(tries)
	r.refuses(r.lookError(), uitree.Unready, "no window")
	failures.Store(1)
	r.find("Hello")

	r.phone.SetAutomated(true)
	if err := r.lookError(); err == nil || !strings.Contains(err.Error(), "one uiautomator at a time") {
		t.Errorf("beside another client: %v", err)
	}
	if out, _ := link.Capture(t.Context(), r.phone, "ls", "/data/local/tmp"); out.Text() != "" {
		t.Errorf("left behind: %s", out.Text())
	}
}

func TestLooksTakeTurnsAndNoneIsOlderThanItsCall(t *testing.T) {
	t.Parallel()
	text := widget.Text("Old")
	r := start(t, withDumps, Options{}, text)
	dumped, release := make(chan struct{}, 16), make(chan struct{})
	var clients atomic.Int32
	r.instead("uiautomator", func(_ *simphone.Call, run func() int) int {
		if clients.Add(1) > 1 {
			t.Error("two clients at once")
		}
		defer clients.Add(-1)
		status := run()
		dumped <- struct{}{}
		<-release
		return status
	})
	var looks sync.WaitGroup
	impatient, giveUp := context.WithCancel(t.Context())
	looks.Go(func() { _, _ = r.Look(impatient) })
	<-dumped
	giveUp()
	looks.Wait()
	r.phone.Do(func() { text.Text = "New" })
	for range 8 {
		looks.Go(func() {
			if tree, err := r.Look(t.Context()); err != nil || !strings.Contains(tree.Text(tree.Root().ID), "New") {
				t.Errorf("an old look, or %v", err)
			}
		})
	}
	close(release)
	looks.Wait()
}

func TestADumpOfAWindowThatWentIsTakenAgain(t *testing.T) {
	t.Parallel()
	r := start(t, withDumps, Options{}, widget.Text("Hello"))
	open := sync.OnceFunc(func() { r.phone.Do(func() { r.activity.Dialog("Sure?", "", widget.Button("Yes", nil)) }) })
	r.instead("uiautomator", func(_ *simphone.Call, run func() int) int {
		defer open()
		return run()
	})
	r.find("Yes")
}

func TestAnAppThatComesUpInMidLookIsNotShown(t *testing.T) {
	t.Parallel()
	for _, program := range []string{"uiautomator", "screencap"} {
		r := start(t, withDumps, Options{Allows: func(pkg string) bool { return pkg == app }})
		r.instead(program, func(_ *simphone.Call, run func() int) int {
			_ = r.phone.Launch("sim.authenticator")
			return run()
		})
		_, err := r.Screenshot(t.Context())
		if program == "uiautomator" {
			err = r.lookError()
		}
		r.refuses(err, uitree.Forbidden, "sim.authenticator")
	}
}

func TestViewsOfNoKnownAppAreNotShown(t *testing.T) {
	t.Parallel()
	r := start(t, withDumps, Options{Allows: func(pkg string) bool { return pkg == app }}, widget.Text("Hello"))
	r.rewrite(strings.NewReplacer(app, "").Replace, "dumpsys", "cat")
	r.refuses(r.lookError(), uitree.Unready, "which app")
}

func TestASleepingOrLockedPhoneSaysSo(t *testing.T) {
	t.Parallel()
	r := start(t, withPortal, Options{}, widget.Button("Go", nil))
	spot := r.aim("Go")
	r.phone.Lock()
	r.refuses(r.lookError(), uitree.Unavailable, "locked")
	r.refuses(r.Click(t.Context(), spot, once), uitree.Unavailable, "locked")
	r.untouched()
	_, err := link.Capture(t.Context(), r.phone, "input", "keyevent", "SLEEP")
	r.ok(err)
	r.refuses(r.lookError(), uitree.Unavailable, "asleep")
	r.refuses(r.Back(t.Context()), uitree.Unavailable, "asleep")
}

func TestAScreenshotIsTurnedAndHasNoWarning(t *testing.T) {
	t.Parallel()
	r := start(t, withDumps, Options{})
	r.phone.Rotate(1)
	r.instead("screencap", func(c *simphone.Call, run func() int) int {
		_, _ = fmt.Fprintln(c.Stdout, "[Warning] Multiple displays were found, but no display id was specified!")
		return run()
	})
	picture, err := r.Screenshot(t.Context())
	r.ok(err)
	config, err := png.DecodeConfig(bytes.NewReader(picture.Data))
	if r.ok(err); config.Width != 2400 || picture.Width != 2400 || picture.Height != 1080 {
		t.Errorf("got %d by %d", picture.Width, picture.Height)
	}
	for _, broken := range [][]byte{nil, picture.Data[:20], picture.Data[:len(picture.Data)-1]} {
		if _, err := pictureOf(link.Output{Stdout: broken}); err == nil {
			t.Errorf("%d bytes pass for a picture", len(broken))
		}
	}
}

func FuzzPicture(f *testing.F) {
	f.Add([]byte("warning" + pngStart + "\x00\x00\x00\x01\x00\x00\x00\x01" + pngEnd))
	f.Add([]byte(pngEnd + pngStart))
	f.Fuzz(func(t *testing.T, data []byte) {
		if picture, err := pictureOf(link.Output{Stdout: data}); err == nil && !bytes.HasPrefix(picture.Data, []byte(pngStart)) {
			t.Errorf("got %q", picture.Data)
		}
	})
}
