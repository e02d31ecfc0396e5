package media

import (
	"context"
	"errors"
	"sync"
	"time"

	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/media"
	"agentkit/dataflow/node"
	"agentkit/internal/desktop"
)

const (
	longestVigil = 30 * 24 * time.Hour
	// busTime is how long the session bus has to answer, since X11 may do without it.
	busTime = 10 * time.Second
)

type waker struct {
	displays displays

	mu sync.Mutex
	// release ends the hold that is in force, if there is one.
	release func()
}

type awakeParams struct {
	For time.Duration `json:"for" default:"1h" doc:"How long from now, up to 30d; 0s lets go"`
}

type awakeResult struct {
	Methods []string `json:"methods" doc:"What holds it: x11, session_bus, or both"`
}

func (w *waker) keep(ctx context.Context, p awakeParams) (r awakeResult, err error) {
	if r.Methods = []string{}; p.For < 0 || p.For > longestVigil {
		return r, node.Errorf(node.Invalid, "for: it must be from 0s to 30d")
	}
	if p.For == 0 {
		w.hold(nil, 0)
		return r, nil
	}
	if err := media.NeedLinux("keeping the display awake"); err != nil {
		return r, refusal(err)
	}
	found, err := w.displays.find(ctx)
	if err != nil {
		return r, refusal(err)
	}
	var releases []func()
	vigil, err := x11.KeepAwake(ctx, found.env)
	if err == nil {
		r.Methods, releases = append(r.Methods, "x11"), append(releases, func() { _ = vigil.Close() })
	} else if !found.ours || !errors.Is(err, x11.ErrWayland) {
		return r, refusal(headless(err))
	}
	if found.ours {
		brief, cancel := context.WithTimeout(ctx, busTime)
		defer cancel()
		if release, failure := desktop.Inhibit(brief, "The node "+node.ID(ctx)+" keeps the display awake"); failure == nil {
			r.Methods, releases = append(r.Methods, "session_bus"), append(releases, release)
		} else if err != nil {
			return r, node.Errorf(node.Business, "on Wayland only the desktop's org.freedesktop.ScreenSaver can do this: %w", failure)
		}
	}
	w.hold(releases, p.For)
	return r, nil
}

// hold replaces the hold that is in force with one that ends after some time.
func (w *waker) hold(releases []func(), length time.Duration) {
	release := sync.OnceFunc(func() {
		for _, release := range releases {
			release()
		}
	})
	timer := time.AfterFunc(length, release)
	w.mu.Lock()
	old := w.release
	w.release = func() {
		timer.Stop()
		release()
	}
	w.mu.Unlock()
	if old != nil {
		old()
	}
}
