package desktop

import (
	"context"
	"slices"

	"agentkit/bridges/desktop/x11"
	"agentkit/bridges/uitree"
)

// Aim brings an element's window to the front and scrolls the element into view.
func (s *Screen) Aim(ctx context.Context, id uitree.ID) (uitree.Spot, error) {
	e, err := s.reach(ctx, id)
	if err != nil {
		return uitree.Spot{}, err
	}
	return uitree.Spot{Point: e.visible.Center(), ID: id}, nil
}

// reach is Aim, and returns the element as it then is.
func (s *Screen) reach(ctx context.Context, id uitree.ID) (*element, error) {
	e, err := s.workable(id)
	if err != nil {
		return nil, err
	}
	if e, err = s.raise(ctx, e); err != nil {
		return nil, err
	}
	if e, err = s.bringIntoView(ctx, e); err != nil {
		return nil, err
	}
	if e.cover != "" {
		return nil, uitree.Refuse(uitree.Obscured, "%s is covered by %s", e, e.cover)
	}
	return e, nil
}

// raise activates the window of an element, as a click on it would. That would close a menu, so one that is open is left so.
func (s *Screen) raise(ctx context.Context, e *element) (*element, error) {
	x := e.window.x
	if x == nil || x.Popup || e.surface != x || x.Active && (e.visible.Empty() || s.lastSight().surfaceAt(e.visible.Center()) == x) {
		return e, nil
	}
	if err := s.x.Activate(ctx, x.ID); err != nil {
		return nil, unmade(e, err)
	}
	if err := s.catchUp(ctx, e.window); err != nil {
		return nil, unmade(e, err)
	}
	return s.afresh(ctx, e.node.ID)
}

// surfaceAt returns the X11 window in front at a point, or nil.
func (seen *sight) surfaceAt(at uitree.Point) *x11.Window {
	i := slices.IndexFunc(seen.stack, func(x x11.Window) bool { return rectOf(opaquePart(&x)).Contains(at) })
	if i < 0 {
		return nil
	}
	return &seen.stack[i]
}

// At finds the innermost element at a point, which in a window with no accessibility is that window.
func (s *Screen) At(_ context.Context, at uitree.Point) (uitree.Spot, error) {
	if _, err := s.X11("a target that is a point"); err != nil {
		return uitree.Spot{}, err
	}
	seen := s.lastSight()
	if root := seen.tree.Root(); root != nil && !root.Bounds.Contains(at) {
		return uitree.Spot{}, uitree.Refuse(uitree.Malformed, "x %g, y %g is outside the screen of %g by %g", at.X, at.Y, root.Bounds.X1, root.Bounds.Y1)
	}
	e := seen.elementAt(at)
	if e == nil {
		return uitree.Spot{}, uitree.Refuse(uitree.NotFound, "no window is known at x %g, y %g", at.X, at.Y)
	}
	return uitree.Spot{Point: at, ID: e.node.ID, Exact: true}, nil
}

// elementAt returns nil if no window is at a point. Of siblings that overlap, the later is in front.
func (seen *sight) elementAt(at uitree.Point) (found *element) {
	surface := seen.surfaceAt(at)
	if surface == nil {
		return nil
	}
	for n := range seen.tree.All() {
		e := seen.elements[n.ID]
		if e == nil || e.surface != surface || !e.visible.Contains(at) {
			continue
		}
		// A bare container may be laid over the content and let the pointer through, so it never hides a control.
		if found == nil || len(e.children) == 0 || slices.Contains(seen.around(e), found) {
			found = e
		}
	}
	if found == nil && surface.Popup && surface.PID != 0 {
		// A popup that its program says nothing of counts as part of that program's front window.
		if i := slices.IndexFunc(seen.windows, func(w *window) bool { return w.x != nil && w.x.PID == surface.PID }); i >= 0 {
			return seen.elements[seen.windows[i].id]
		}
	}
	return found
}

// landing looks again, and returns the element of a spot and the X11 window that takes the pointer there.
// It refuses if the pointer would now reach something else.
func (s *Screen) landing(ctx context.Context, at uitree.Spot, deed string) (*element, x11.WindowID, error) {
	e, err := s.workable(at.ID)
	if err != nil {
		return nil, 0, err
	}
	if _, err := s.display(e, deed); err != nil {
		return nil, 0, err
	}
	was := e.node.Bounds
	if e, err = s.afresh(ctx, at.ID); err != nil {
		return nil, 0, err
	}
	seen := s.lastSight()
	hit := seen.elementAt(at.Point)
	switch {
	case e.node.Bounds != was:
		return nil, 0, uitree.Refuse(uitree.Unready, "%s is moving", e)
	case !at.Exact && e.visible.Empty():
		return nil, 0, uitree.Refuse(uitree.Unready, "%s has no place on the screen", e)
	case hit == nil:
		return nil, 0, uitree.Refuse(uitree.Obscured, "%s is covered by another window", e)
	case hit != e && (at.Exact || !slices.Contains(seen.around(hit), e)):
		return nil, 0, uitree.Refuse(uitree.Obscured, "%s is covered by %s", e, hit)
	}
	return e, seen.surfaceAt(at.Point).ID, nil
}
