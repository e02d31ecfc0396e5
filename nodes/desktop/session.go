package desktop

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"agentkit/bridges/desktop/atspi"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

// supported returns the error of an operating system other than Linux.
func supported(system string) error {
	if system == "linux" {
		return nil
	}
	name := cmp.Or(map[string]string{"windows": "Windows", "darwin": "macOS", "android": "Android"}[system], system)
	return node.Errorf(node.Fatal, "the desktop kind is not supported on %s: it works Linux desktops only", name)
}

// sessionEnv returns the environment that leads to a display, or with "" to the session's.
func sessionEnv(env []string, display string) ([]string, error) {
	own := atspi.Getenv(env, "DISPLAY")
	switch {
	case display == "" && own == "" && atspi.Getenv(env, "WAYLAND_DISPLAY") == "":
		return nil, node.Errorf(node.Fatal, "there is no desktop session here, as under ssh or in a service: neither DISPLAY nor WAYLAND_DISPLAY is set; "+
			"give the node display: virtual for a private desktop, or a display such as \":0\"")
	case display == "" || localDisplay(display) == localDisplay(own):
		return env, nil
	}
	// What the session says of its own desktop is not true of this one.
	return append(slices.Clone(env), "DISPLAY="+display, "WAYLAND_DISPLAY=", "XDG_SESSION_TYPE=", "AT_SPI_BUS_ADDRESS="), nil
}

type infoResult struct {
	Session    string   `json:"session" enum:"x11,wayland,virtual"`
	Display    string   `json:"display" doc:"The X display, such as :0; empty on Wayland"`
	Xauthority string   `json:"xauthority" doc:"The path of the file that admits a program to it"`
	Width      int      `json:"width" doc:"In pixels; 0 on Wayland"`
	Height     int      `json:"height"`
	Cannot     []string `json:"cannot" doc:"What cannot be done here, and why"`
}

func (a *actions) info(ctx context.Context, _ node.None) (infoResult, error) {
	r := infoResult{Session: "wayland", Cannot: a.lacks()}
	x, _ := a.screen.X11("") // lacks has the reason
	if x == nil {
		return r, nil
	}
	size, err := x.Size(ctx)
	if err != nil {
		return r, screen.Classify(err)
	}
	r.Session, r.Width, r.Height = "x11", size.X, size.Y
	if a.virtual != nil {
		r.Session = virtualDisplay
	}
	r.Display, r.Xauthority = atspi.Getenv(a.env, "DISPLAY"), atspi.Getenv(a.env, "XAUTHORITY")
	if home := atspi.Getenv(a.env, "HOME"); r.Xauthority == "" && home != "" {
		r.Xauthority = filepath.Join(home, ".Xauthority")
	}
	return r, nil
}

// lacks never returns nil.
func (a *actions) lacks() []string {
	lacks := []string{}
	if _, err := a.screen.X11("each"); err != nil {
		lacks = append(lacks, "take screenshots, send real pointer or key events, see windows that have no accessibility, or focus, maximize or close a window: "+err.Error())
	}
	if err := a.screen.Accessibility(); err != nil {
		lacks = append(lacks, "read the elements of any window: "+err.Error())
	}
	return lacks
}
