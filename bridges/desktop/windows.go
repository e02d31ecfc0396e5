package desktop

import (
	"context"
	"slices"
	"time"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

const (
	// closeTime is how long a window may take to go.
	closeTime = 5 * time.Second
	// lookAgain bounds how late a change is seen that no event tells of.
	lookAgain = 250 * time.Millisecond
	// lookRest keeps a program that is busy starting from being read at each of its events.
	lookRest = 40 * time.Millisecond
)

// Window is a top-level window, as one look found it.
type Window struct {
	ID      uitree.ID
	Title   string
	Program string
	// Bounds is empty with no X11.
	Bounds            uitree.Rect
	Active, Maximized bool
	// Accessible is set if its elements are in the tree.
	Accessible bool
}

// Windows lists the windows from front to back, without menus.
func (s *Screen) Windows(ctx context.Context) ([]Window, error) {
	seen, err := s.see(ctx)
	if err != nil {
		return nil, err
	}
	var list []Window
	for _, w := range seen.windows {
		if !w.popup() {
			list = append(list, seen.account(w))
		}
	}
	return list, nil
}

func (w *window) popup() bool { return w.x != nil && w.x.Popup }

func (seen *sight) account(w *window) Window {
	a := Window{ID: w.id, Title: seen.tree.Node(w.id).Name, Accessible: w.object != nil && !w.silent()}
	if w.x != nil {
		a.Program, a.Bounds, a.Active, a.Maximized = w.x.Class, rectOf(w.x.Bounds), w.x.Active, w.x.Maximized
	} else if w.object != nil {
		a.Active = w.object.States.Has(atspi.Active)
	}
	if w.view != nil && w.view.Name != "" {
		a.Program = w.view.Name
	}
	return a
}

// is reports whether a window of another look is this one. Its ID changes when its accessibility comes.
func (w *window) is(other *window) bool {
	if w.x != nil && other.x != nil {
		return w.x.ID == other.x.ID && w.x.PID == other.x.PID
	}
	return w.id == other.id
}

// since returns the windows, but for menus, that an earlier look lacked.
func (seen *sight) since(before *sight) []*window {
	return slices.DeleteFunc(slices.Clone(seen.windows), func(w *window) bool {
		return w.popup() || slices.ContainsFunc(before.windows, w.is)
	})
}

// FocusWindow brings the window of an element of the latest look to the front, and gives it the keyboard.
func (s *Screen) FocusWindow(ctx context.Context, id uitree.ID) error {
	x, w, err := s.managed("focusing a window", id)
	if err != nil {
		return err
	}
	return x.Activate(ctx, w.x.ID)
}

// MaximizeWindow makes the window of an element fill the screen.
func (s *Screen) MaximizeWindow(ctx context.Context, id uitree.ID) error {
	x, w, err := s.managed("maximizing a window", id)
	if err != nil {
		return err
	}
	return x.Maximize(ctx, w.x.ID)
}

// CloseWindow asks the window of an element to close, as its close button would, and reports whether it
// went. It stops waiting if the program shows another window, as one does that asks about unsaved work.
func (s *Screen) CloseWindow(ctx context.Context, id uitree.ID) (closed bool, err error) {
	before := s.lastSight()
	x, w, err := s.managed("closing a window", id)
	if err != nil {
		return false, err
	}
	if err := x.CloseWindow(ctx, w.x.ID); err != nil {
		return false, err
	}
	err = s.lookUntil(ctx, closeTime, func(seen *sight) bool {
		closed = !slices.ContainsFunc(seen.windows, w.is)
		return closed || slices.ContainsFunc(seen.since(before), func(other *window) bool { return other.pid == w.pid })
	})
	return closed, err
}

// managed returns the window of an element, for a deed that only X11 can do.
func (s *Screen) managed(deed string, id uitree.ID) (*x11.Display, *window, error) {
	x, err := s.X11(deed)
	if err != nil {
		return nil, nil, err
	}
	e, err := s.element(id)
	if err != nil {
		return nil, nil, err
	}
	if e.window.x == nil || e.window.popup() {
		return nil, nil, uitree.Refuse(uitree.Malformed, "%s is in a menu, not in a window; Escape closes a menu", id.Ref())
	}
	return x, e.window, nil
}

// unobserved is the error of a wait that follows a deed. It hides a refusal, which would say that nothing was done.
type unobserved struct{ cause error }

func (u unobserved) Error() string { return "its outcome could not be seen: " + u.cause.Error() }

// lookUntil looks until done says so, or for as long as patience and ctx allow. Running out of patience is no error.
func (s *Screen) lookUntil(ctx context.Context, patience time.Duration, done func(*sight) bool) error {
	if deadline, ok := ctx.Deadline(); ok {
		patience = min(patience, time.Until(deadline)*3/4)
	}
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	changes := s.Watch(waiting)
	for {
		last := waiting.Err() != nil
		seen, err := s.see(ctx)
		if err != nil {
			return unobserved{err}
		}
		if done(seen) || last {
			return nil
		}
		time.Sleep(lookRest)
		select {
		case <-changes:
		case <-time.After(lookAgain):
		case <-waiting.Done():
		}
	}
}
