package phones

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agentkit/bridges/android"
	"agentkit/bridges/android/link"
	"agentkit/bridges/android/ui"
	"agentkit/bridges/android/window"
	"agentkit/cmd/agentkit/doctor"
)

const (
	// stepWait is above the limits of the adb client and of a look, whose errors say more.
	stepWait = 45 * time.Second
	// oldestAPI is that of Android 5, and portalAPI that of Android 8, which the Portal needs.
	oldestAPI, portalAPI = 21, 26
)

// checkup is what the steps of one check share.
type checkup struct {
	Phone
	screen *ui.Screen
	info   android.Info
}

// Check tries each way in which the adb kind reads a phone. It stops at a failure that the rest would only repeat.
func (p Phone) Check(ctx context.Context) doctor.Report {
	c := &checkup{Phone: p, screen: ui.New(p.Link, ui.Options{})}
	defer func() { _ = c.screen.Close() }() // it has made no gesture, so there is nothing to put back
	report := doctor.Report{OK: true}
	for _, step := range []struct {
		name   string
		run    func(context.Context, *doctor.Area) error
		fix    func() string
		needed bool
	}{
		{"link", c.checkLink, c.list, true},
		{"android", c.checkVersion, func() string { return "" }, true},
		{"app", c.checkApp, c.wake, true},
		{"tree", c.checkTree, c.home, false},
		{"screenshot", c.checkScreenshot, c.home, false},
		{"unicode", c.checkUnicode, c.setUp, false},
	} {
		area := doctor.Area{Name: step.name, Found: []string{}, Problems: []doctor.Problem{}}
		stepCtx, cancel := context.WithTimeoutCause(ctx, stepWait, fmt.Errorf("no answer in %v", stepWait))
		err := step.run(stepCtx, &area)
		if link.IsUnreachable(err) || ctx.Err() != nil {
			step.fix, step.needed = c.list, true
		}
		if err != nil {
			area.Fail(cmp.Or(context.Cause(stepCtx), err).Error(), step.fix())
		}
		cancel()
		report.Areas, report.OK = append(report.Areas, area), report.OK && err == nil
		if err != nil && step.needed {
			break
		}
	}
	return report
}

func (*checkup) list() string { return "agentkit devices" }

func (c *checkup) wake() string { return c.adbShell("input keyevent KEYCODE_WAKEUP") }

func (c *checkup) home() string { return c.adbShell("input keyevent KEYCODE_HOME") }

func (c *checkup) setUp() string {
	if c.info.API < portalAPI {
		return ""
	}
	return "agentkit devices setup" + c.pick() + " PORTAL.apk"
}

func (c *checkup) checkLink(ctx context.Context, a *doctor.Area) (err error) {
	if c.info, err = android.New(c.Link).Info(ctx); err != nil {
		return err
	}
	if c.Serial() == "" {
		a.Note("this phone's own shell")
	} else {
		a.Note("%s, through the adb server", c.Serial())
	}
	return nil
}

func (c *checkup) checkVersion(_ context.Context, a *doctor.Area) error {
	a.Note("%s, Android %s (API %d)", c.info.Model, c.info.Release, c.info.API)
	if c.info.API < oldestAPI {
		return errors.New("AgentKit needs Android 5 or later")
	}
	return nil
}

func (c *checkup) checkApp(ctx context.Context, a *doctor.Area) error {
	state, err := window.Read(ctx, c.Link)
	switch {
	case err != nil:
		return err
	case state.Asleep:
		return errors.New("the screen is off: wake and unlock the phone")
	case state.Locked:
		return errors.New("the phone is locked: unlock it")
	case state.Package == "":
		return errors.New("no window has the focus: wake and unlock the phone, and check again")
	}
	a.Note("%s", state.Package)
	return nil
}

func (c *checkup) checkTree(ctx context.Context, a *doctor.Area) error {
	tree, err := c.screen.Look(ctx)
	if err != nil {
		return err
	}
	source, err := c.screen.Source(ctx)
	if err != nil {
		return err
	}
	a.Note("%d elements, from %s", tree.Len(), source)
	if tree.Len() < 2 {
		a.Warn("the app in front shows no elements, as a game does; show the home screen, and check again", c.home())
	}
	return nil
}

func (c *checkup) checkScreenshot(ctx context.Context, a *doctor.Area) error {
	picture, err := c.screen.Screenshot(ctx)
	if err == nil {
		a.Note("%d × %d pixels", picture.Width, picture.Height)
	}
	return err
}

func (c *checkup) checkUnicode(ctx context.Context, a *doctor.Area) error {
	route, err := c.screen.Unicode(ctx)
	switch {
	case err != nil:
		return err
	case route != "":
		a.Note("through %s", route)
	case c.info.API < portalAPI:
		a.Warn("only ASCII can be typed; for more, install ADBKeyboard, since the Portal needs Android 8", "")
	default:
		a.Warn("only ASCII can be typed; for more, install ADBKeyboard or the Portal, from "+PortalReleases, c.setUp())
	}
	return nil
}
