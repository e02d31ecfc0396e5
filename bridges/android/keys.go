package android

import (
	"context"
	"strconv"
	"time"

	"agentkit/bridges/android/window"
	"agentkit/bridges/uitree"
)

// unlockTime is ample for the lock screen to fade.
const unlockTime = 2 * time.Second

// keycode holds no key that works the focused control, such as Enter, Space or the middle of a D-pad.
func keycode(name string) int {
	return map[string]int{
		"home": 3, "recents": 187, "menu": 82, "wake": 224, "sleep": 223,
		"volume_up": 24, "volume_down": 25, "mute": 164,
		"play": 126, "pause": 127, "next": 87, "previous": 88,
	}[name]
}

// SystemKey presses a key of the phone itself, or opens or closes the notification shade.
// "unlock" wakes the phone and dismisses a lock screen that asks for no secret.
func (p *Phone) SystemKey(ctx context.Context, name string) error {
	if code := keycode(name); code != 0 {
		return p.order(ctx, "press "+name, "input", "keyevent", strconv.Itoa(code))
	}
	switch name {
	case "unlock":
		return p.unlock(ctx)
	case "notifications":
		return p.shade(ctx, "expand-notifications", "1")
	case "quick_settings":
		return p.shade(ctx, "expand-settings", "1") // The old call's number varies, and the shade has them too.
	case "close_shade":
		return p.shade(ctx, "collapse", "2")
	}
	return uitree.Refuse(uitree.Malformed, "%.40q is not a system key", name)
}

func (p *Phone) unlock(ctx context.Context) error {
	const apiDismiss = 23
	can, err := p.since(ctx, apiDismiss)
	if err != nil {
		return err
	}
	if !can {
		return uitree.Refuse(uitree.Declined, "Android 5 has no command to unlock; do it by hand, or set its screen lock to None")
	}
	if err := p.SystemKey(ctx, "wake"); err != nil {
		return err
	}
	if err := p.order(ctx, "dismiss its lock screen", "wm", "dismiss-keyguard"); err != nil {
		return err
	}
	open := func(s window.State) bool { return !s.Asleep && !s.Locked }
	state, err := p.await(ctx, unlockTime, open)
	if err == nil && !open(state) {
		return uitree.Refuse(uitree.Declined, "the phone is still locked, since it asks for a PIN or the like; unlock it by hand")
	}
	return err
}

func (p *Phone) shade(ctx context.Context, verb, oldCall string) error {
	can, err := p.since(ctx, apiCmd)
	if err != nil {
		return err
	}
	if !can {
		return p.order(ctx, "move its notification shade", "service", "call", "statusbar", oldCall)
	}
	return p.order(ctx, "move its notification shade", "cmd", "statusbar", verb)
}
