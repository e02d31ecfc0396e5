package ui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentkit/bridges/android/views"
	"agentkit/bridges/android/window"
	"agentkit/bridges/uitree"
)

const (
	// lookLimit is above the 10 seconds that uiautomator waits for a screen to be idle.
	lookLimit = 25 * time.Second
	// tries and retryRest bound the reads of one look, and the wait for a window to get the focus.
	tries     = 4
	retryRest = 150 * time.Millisecond
	keyboard  = "the on-screen keyboard"
	popup     = "a popup that the tree does not hold, such as a list of suggestions; back closes it, and a point can be clicked in it"
)

// sight is what one look found.
type sight struct {
	tree   *uitree.Tree
	window window.State
	// app is whose views these are, which need not be whose window has the focus.
	app string
	// live is set for the Portal's, which does not wait for the screen to be idle.
	live bool
	// outline is set if no views were read.
	outline bool
	// began and at bound the look, and since is when the same tree was first seen.
	began, at, since time.Time
}

// flight is one look, shared by all who asked before it began.
type flight struct {
	done  chan struct{}
	sight *sight
	err   error
}

// momentary marks a failure that another read may not have.
type momentary struct{ error }

func (m momentary) Unwrap() error { return m.error }

// Look returns what is in view, from a read that began after the call.
func (s *Screen) Look(ctx context.Context) (*uitree.Tree, error) {
	seen, err := s.look(ctx)
	if err != nil {
		return nil, err
	}
	return seen.tree, nil
}

// look leaves a read running when ctx ends, since a uiautomator that is hung up on
// may stay connected, and would make the next one fail.
func (s *Screen) look(ctx context.Context) (*sight, error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, uitree.Refuse(uitree.Unavailable, "the phone's screen is closed")
	}
	if s.next == nil {
		s.next = &flight{done: make(chan struct{})}
		s.looks.Go(s.fly)
	}
	f := s.next
	s.mu.Unlock()
	select {
	case <-f.done:
		return f.sight, f.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (s *Screen) fly() {
	s.turn <- struct{}{}
	defer func() { <-s.turn }()
	s.mu.Lock()
	f := s.next
	s.next = nil
	s.mu.Unlock()
	defer close(f.done)

	ctx, cancel := context.WithTimeout(s.life, lookLimit)
	defer cancel()
	for try := 1; ; try++ {
		f.sight, f.err = s.see(ctx)
		if _, again := errors.AsType[momentary](f.err); !again || try == tries || rest(ctx, retryRest) != nil {
			return
		}
	}
}

// see reads the views between two reads of the window, so that both are of one screen.
func (s *Screen) see(ctx context.Context) (*sight, error) {
	began := time.Now()
	before, err := s.front(ctx)
	for try := 1; err == nil && before.ID == "" && try < tries; try++ {
		if err = rest(ctx, retryRest); err == nil {
			before, err = s.front(ctx)
		}
	}
	if err != nil {
		return nil, err
	}
	roots, live, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	at := time.Now()
	after, err := s.front(ctx)
	if err != nil {
		return nil, err
	}
	if !sameWindow(before, after) {
		return nil, momentary{uitree.Refuse(uitree.Unready, "the phone keeps going from one window to another")}
	}
	for _, root := range roots {
		if root.Package == "" {
			continue
		}
		if err := s.allowed(root.Package); err != nil {
			return nil, err
		}
	}
	scene := sceneOf(roots, after)
	if scene.Package == "" && s.options.Allows != nil {
		return nil, momentary{uitree.Refuse(uitree.Unready, "the phone does not say which app is in front")}
	}
	return s.take(scene, &sight{window: after, app: scene.Package, live: live, began: began, at: at, since: at})
}

// Outline returns the window in front with nothing in it, for when its views cannot be read.
func (s *Screen) Outline(ctx context.Context) (*uitree.Tree, error) {
	w, err := s.front(ctx)
	if err != nil {
		return nil, err
	} else if w.Package == "" || w.Frame.Empty() || w.Screen.Empty() {
		return nil, uitree.Refuse(uitree.Unready, "the phone's tree cannot be read, and it does not say which app is in front, and where")
	}
	scene := sceneOf([]*views.View{{Package: w.Package, Bounds: w.Screen}}, w)
	scene.Window += " outline" // so that the window's own elements keep their refs
	seen, err := s.take(scene, &sight{window: w, app: w.Package, outline: true})
	if err != nil {
		return nil, err
	}
	return seen.tree, nil
}

func (s *Screen) take(scene views.Scene, seen *sight) (_ *sight, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if seen.tree, err = s.tracker.See(scene); err != nil {
		return nil, err
	}
	if s.latest != nil && s.latest.tree == seen.tree {
		seen.since = s.latest.since
	}
	s.latest = seen
	return seen, nil
}

// sceneOf goes by the views for whose they are: a window that takes no keys can lie above the focused one.
func sceneOf(roots []*views.View, w window.State) views.Scene {
	scene := views.Scene{Roots: roots, Window: w.ID, Package: w.Package, Activity: w.Activity, Screen: w.Screen}
	if len(roots) > 0 && roots[0].Package != "" && roots[0].Package != w.Package {
		scene.Package, scene.Activity = roots[0].Package, ""
	}
	if !w.Keyboard.Empty() {
		scene.Covers = []views.Cover{{Name: keyboard, Bounds: w.Keyboard, Crowds: true}}
	}
	for _, overlay := range w.Overlays {
		name, own := fmt.Sprintf("a window of %.200q", overlay.Package), overlay.Package == w.Package
		if own {
			name = popup
		}
		if !slices.ContainsFunc(roots, func(root *views.View) bool {
			return root.Package == overlay.Package && (!own || mostlyIn(root.Bounds, overlay.Bounds))
		}) {
			scene.Covers = append(scene.Covers, views.Cover{Name: name, Bounds: overlay.Bounds})
		}
	}
	return scene
}

// mostlyIn tells the root of a popup from that of the window below it. It allows for a shadow, which takes no touches.
func mostlyIn(root, window uitree.Rect) bool {
	const share = 0.8
	common := root.Intersect(window)
	return !common.Empty() && (common.X1-common.X0)*(common.Y1-common.Y0) >= share*(root.X1-root.X0)*(root.Y1-root.Y0)
}

func sameWindow(a, b window.State) bool {
	return a.ID == b.ID && a.Rotation == b.Rotation && a.Screen == b.Screen
}

// front reads the window in front, and refuses one that cannot or may not be used.
func (s *Screen) front(ctx context.Context) (window.State, error) {
	w, err := s.awake(ctx)
	if err == nil && w.Package != "" {
		err = s.allowed(w.Package)
	}
	return w, err
}

func (s *Screen) awake(ctx context.Context) (window.State, error) {
	w, err := window.Read(ctx, s.link)
	switch {
	case err != nil:
	case w.Asleep:
		err = uitree.Refuse(uitree.Unavailable, "the phone is asleep; wake it by hand or with system_key")
	case w.Locked:
		err = uitree.Refuse(uitree.Unavailable, "the phone is locked; unlock it")
	}
	return w, err
}

func (s *Screen) allowed(pkg string) error {
	if s.options.Allows == nil || s.options.Allows(pkg) {
		return nil
	}
	return uitree.Refuse(uitree.Forbidden, "the app in front, %.200q, is not among the node's apps; go back, or launch one that is", pkg)
}
