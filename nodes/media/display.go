package media

import (
	"context"
	"errors"
	"os"
	"strings"

	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/media"
	"agentkit/dataflow/node"
)

// displays finds the display that the config means.
type displays struct {
	desktop string
	// session allows one that is not virtual.
	session bool
}

type display struct {
	name string
	// env follows this process's variables.
	env []string
	// ours says that it belongs to this process's session bus.
	ours bool
}

// find asks anew each time, since a desktop node that restarts has another display.
func (d displays) find(ctx context.Context) (display, error) {
	info := struct{ Session, Display, Xauthority string }{}
	if d.desktop != "" {
		answer, err := node.Call[map[string]any](ctx, d.desktop+".info", nil)
		if err != nil {
			return display{}, node.Errorf(node.ClassOf(err), "ask the node in desktop for its display: %w", err)
		}
		info.Session, _ = answer["session"].(string)
		info.Display, _ = answer["display"].(string)
		info.Xauthority, _ = answer["xauthority"].(string)
		if info.Session != "wayland" && info.Display == "" {
			return display{}, node.Errorf(node.Fatal, "desktop: %s names no display; it must be a node of kind desktop", d.desktop)
		}
	}
	own := os.Getenv("DISPLAY")
	switch {
	case info.Session == "virtual":
		if err := media.CheckVirtual(ctx, info.Display, info.Xauthority); err != nil {
			return display{}, node.Errorf(node.Denied, "the virtual display of %s is not on this node's machine: %w", d.desktop, err)
		}
	case !d.session:
		return display{}, node.Errorf(node.Denied, "on a board, and with session: false, only a virtual display may be used: set desktop to a node that has display: virtual")
	case info.Display == "" || strings.TrimSuffix(info.Display, ".0") == strings.TrimSuffix(own, ".0"):
		return display{name: own, ours: true}, nil
	}
	return display{name: info.Display, env: []string{"DISPLAY=" + info.Display, "XAUTHORITY=" + info.Xauthority, "WAYLAND_DISPLAY=", "XDG_SESSION_TYPE="}}, nil
}

// shot describes the whole of the display.
func (d displays) shot(ctx context.Context) (media.Shot, error) {
	if err := media.NeedLinux("recording the screen"); err != nil {
		return media.Shot{}, err
	}
	found, err := d.find(ctx)
	if err != nil {
		return media.Shot{}, err
	}
	size, err := x11.Measure(ctx, found.env)
	if errors.Is(err, x11.ErrWayland) {
		err = node.Errorf(node.Fatal, "%w, and Wayland lets no program record the screen unasked: log in with X11, or set desktop to a node that has display: virtual", err)
	}
	return media.Shot{Display: found.name, Env: found.env, Width: size.X, Height: size.Y}, headless(err)
}

// headless adds the cure to the error of a process that has no display.
func headless(err error) error {
	if errors.Is(err, x11.ErrNoDisplay) {
		return node.Errorf(node.Fatal, "%w, as under ssh or in a service; set desktop to a node of kind desktop", err)
	}
	return err
}
