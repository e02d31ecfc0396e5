package ui

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/portal"
	"agentkit/bridges/android/views"
	"agentkit/bridges/uitree"
)

const (
	// seekEvery is how long uiautomator serves before the Portal is looked for again.
	seekEvery = 30 * time.Second
	// oldTree is the age from which a tree that the Portal kept is not taken for the screen.
	oldTree = 250 * time.Millisecond
)

// Source says what serves the tree: "portal" or "uiautomator". It also
// answers for a screen that cannot be seen just now, such as a locked one.
func (s *Screen) Source(ctx context.Context) (string, error) {
	client, err := s.source(ctx)
	if err != nil {
		return "", err
	} else if client == nil {
		return viaDump, nil
	}
	if _, served, err := s.ask(ctx, client); served && !link.IsUnreachable(err) {
		return viaPortal, nil
	} else if err != nil {
		return "", err
	}
	return viaDump, nil
}

// source returns nil if uiautomator is to serve.
func (s *Screen) source(ctx context.Context) (*portal.Client, error) {
	s.mu.Lock()
	client, recent := s.portal, time.Since(s.sought) < seekEvery
	s.mu.Unlock()
	if client != nil || s.options.Source == viaDump || recent && s.options.Source != viaPortal {
		return client, nil
	}
	client, err := portal.Find(ctx, s.link)
	if err != nil {
		return nil, err
	}
	if client == nil && s.options.Source == viaPortal {
		return nil, uitree.Refuse(uitree.Unavailable, `the Droidrun Portal is not installed and enabled; run "agentkit devices setup APK", or set tree to auto`)
	}
	s.use(client)
	return client, nil
}

func (s *Screen) use(client *portal.Client) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.portal, s.sought = client, time.Now()
}

// read returns the views of the active window, and whether the Portal gave them.
func (s *Screen) read(ctx context.Context) (roots []*views.View, live bool, err error) {
	client, err := s.source(ctx)
	if err != nil {
		return nil, false, err
	}
	if client != nil {
		if roots, live, err = s.ask(ctx, client); live || err != nil {
			return roots, live, err
		}
	}
	roots, err = s.dump(ctx)
	return roots, false, err
}

// ask reads from the Portal, and gives it up for a while if it is not running, or is
// one of the first builds, which tell less than uiautomator.
func (s *Screen) ask(ctx context.Context, client *portal.Client) (roots []*views.View, serves bool, err error) {
	roots, err = current(client.State(ctx))
	failure, broken := errors.AsType[*portal.Failure](err)
	if !broken && (err != nil || roots[0].Detail != views.Brief || s.options.Source == viaPortal) {
		return roots, true, err
	}
	if s.use(nil); s.options.Source == viaPortal {
		return nil, false, uitree.Refuse(uitree.Unavailable, "%v; switch its accessibility service on in the phone's Settings, or set tree to auto", failure)
	}
	return nil, false, nil
}

// current refuses a tree that the Portal kept from before, as it does when a read times out.
func current(state views.Portal, err error) ([]*views.View, error) {
	if failure, ok := errors.AsType[*portal.Failure](err); ok && failure.Transient() || errors.Is(err, views.ErrNoRoot) {
		return nil, momentary{uitree.Refuse(uitree.Unready, "%v", err)}
	} else if err != nil {
		return nil, err
	}
	if state.Stale || state.Age >= oldTree {
		return nil, uitree.Refuse(uitree.Unready, "the Portal cannot read the screen, and has only a stale tree from %s ago; "+
			"if that lasts, switch its accessibility service off and on, or set tree to uiautomator", state.Age)
	}
	return state.Roots, nil
}

// dump removes the file first too, since a dump that fails leaves the last one in place, and exits with 0.
func (s *Screen) dump(ctx context.Context) ([]*views.View, error) {
	remove := link.Quote("rm", "-f", s.dumpFile)
	out, err := link.CaptureLine(ctx, s.link, remove+"; "+link.Quote("uiautomator", "dump", s.dumpFile)+"; "+link.Quote("cat", s.dumpFile)+"; "+remove)
	if err != nil {
		return nil, err
	}
	roots, err := views.ParseDump(out.Stdout)
	if err != nil && len(out.Stderr) > 0 {
		roots, err = views.ParseDump([]byte(out.Text()))
	}
	switch {
	case err == nil:
		return roots, nil
	case errors.Is(err, views.ErrNotIdle):
		return nil, uitree.Refuse(uitree.Unready, "uiautomator cannot read a screen that never stops changing; pause what moves, or install the Droidrun Portal")
	case errors.Is(err, views.ErrNoRoot):
		return nil, momentary{uitree.Refuse(uitree.Unready, "uiautomator finds no window to read")}
	}
	return nil, momentary{fmt.Errorf("%w; a phone takes one uiautomator at a time, so stop any other tool that reads its screen", err)}
}
