package simphone

import (
	"cmp"
	"image"
	"slices"
	"strings"

	"agentkit/bridges/android/simphone/widget"
)

const systemUIPackage = "com.android.systemui"

// display is what lies over the apps, and how the screen is held.
type display struct {
	rotation        int
	asleep          bool
	keyguard, shade *window
	keyboardFor     *window // the window that last asked for the keyboard
	windowsMade     int
	finger          finger
	override        image.Point // the size that "wm size" has set, if any
}

func (p *Phone) screen() image.Rectangle {
	size := cmp.Or(p.override, image.Pt(screenWidth, screenHeight))
	if p.rotation%2 == 1 {
		return image.Rect(0, 0, size.Y, size.X)
	}
	return image.Rectangle{Max: size}
}

// Resize overrides the size of the upright display, as "wm size" does.
func (p *Phone) Resize(width, height int) { p.Do(func() { p.override = image.Pt(width, height) }) }

// shown returns the windows with views that are on the screen, from the lowest to the one with the focus.
func (p *Phone) shown() []*window {
	windows := slices.Clone(p.top().windows)
	if p.keyguard != nil {
		windows = []*window{p.keyguard}
	} else if p.shade != nil {
		windows = append(windows, p.shade)
	}
	for _, w := range windows {
		w.arrange(p.screen())
	}
	return windows
}

func (p *Phone) focused() *window {
	windows := p.shown()
	return windows[len(windows)-1]
}

// keyboard returns where the soft keyboard is, if it is up. Those made for automation are only a strip.
func (p *Phone) keyboard() image.Rectangle {
	if w := p.focused(); p.keyboardFor != w || !w.Editing() {
		p.keyboardFor = nil
		return image.Rectangle{}
	}
	r := p.screen()
	r.Min.Y = r.Max.Y - pick(p.settings[currentKeyboard] == systemKeyboard, min(keyboardHeight, r.Dy()/2), 2*barHeight)
	return r
}

func (p *Phone) touch(s widget.Stroke) {
	screen, w := p.screen(), p.focused()
	down := s.To.Y - s.From.Y
	switch {
	case p.asleep, !s.From.In(screen), s.From.In(p.keyboard()):
	case w == p.keyguard || w == p.shade:
		if down < -screen.Dy()/5 {
			p.shade = nil
			p.unlock()
		}
	case s.From.Y < barHeight:
		if down > barHeight {
			p.pullShade()
		}
	case s.From.Y >= screen.Max.Y-barHeight:
		if down < -barHeight {
			p.goHome()
		}
	case s.From.In(w.Bounds):
		w.Touch(s)
	default:
		p.top().dismiss(w)
	}
}

func (p *Phone) back() {
	switch a, w := p.top(), p.focused(); {
	case w == p.keyguard:
	case w == p.shade:
		p.shade = nil
	case !p.keyboard().Empty():
		p.keyboardFor = nil
	case len(a.windows) > 1:
		a.dismiss(w)
	case a.app.Package != launcherPackage || len(a.app.stack) > 1:
		a.Finish()
	}
}

func (p *Phone) lock() {
	if p.keyguard == nil {
		p.keyguard = p.systemWindow("keyguard_status_view", pick(p.options.PIN, "Enter your PIN", "Swipe up to unlock"))
	}
}

func (p *Phone) unlock() {
	if !p.options.PIN && !p.asleep {
		p.keyguard = nil
	}
}

func (p *Phone) pullShade() {
	if p.shade == nil && p.keyguard == nil {
		p.shade = p.systemWindow("notification_panel", "No notifications")
	}
}

func (p *Phone) statusBar(c *Call, args []string) int {
	switch strings.Join(args, " ") {
	case "expand-notifications", "expand-settings":
		p.pullShade()
	case "collapse":
		p.shade = nil
	default:
		return c.Fail(255, "Unknown command: %s", first(args))
	}
	return 0
}

// service makes the two calls of the status bar whose numbers never changed.
func (p *Phone) service(c *Call, args []string) int {
	switch strings.Join(args, " ") {
	case "call statusbar 1":
		p.pullShade()
	case "call statusbar 2":
		p.shade = nil
	default:
		return c.Fail(10, "service: only the status bar's calls 1 and 2 are simulated")
	}
	return c.Say("Result: Parcel(00000000    '....')")
}

func (p *Phone) wm(c *Call, args []string) int {
	switch verb := strings.Join(args, " "); {
	case verb == "size":
		c.Say("Physical size: %dx%d", screenWidth, screenHeight)
		if p.override != (image.Point{}) {
			c.Say("Override size: %dx%d", p.override.X, p.override.Y)
		}
		return 0
	case verb == "density":
		return c.Say("Physical density: 420")
	case verb == "dismiss-keyguard" && p.since(23):
		p.unlock()
		return 0
	}
	return c.Fail(255, "Unknown command: %s", first(args))
}
