package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"agentkit/bridges/desktop/virtual"
	"agentkit/bridges/desktop/x11"
)

func (m machine) checkDesktop(ctx context.Context, a *Area) {
	size, err := m.measureDisplay(ctx, nil)
	switch {
	case err == nil:
		a.Note("an X11 session of %dx%d", size.X, size.Y)
	case errors.Is(err, x11.ErrNoDisplay):
		a.Note("no session: neither DISPLAY nor WAYLAND_DISPLAY is set")
	case errors.Is(err, x11.ErrWayland):
		a.Warn("on Wayland there are no screenshots, real pointer or keys, or halt_key: log in to an X11 session, or use display: virtual", "")
	default:
		a.Warn(err.Error(), "")
	}
	switch missing := m.virtualLacks(); {
	case len(missing) == 0:
		a.Note("accessibility and all that display: virtual needs are installed")
	case slices.Contains(missing, virtual.AccessibilityPackage) && !errors.Is(err, x11.ErrNoDisplay):
		a.Warn("without the accessibility bus, the desktop kind sees every window as empty", "sudo apt install "+virtual.AccessibilityPackage)
		fallthrough
	default:
		a.Warn("display: virtual needs programs that are not installed", "sudo apt install "+strings.Join(missing, " "))
	}
}
