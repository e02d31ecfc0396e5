package ui

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"
	"unicode"

	"agentkit/bridges/uitree"
)

// closeLimit bounds the wait for the soft keyboard to go.
const closeLimit = 3 * time.Second

// Aim finds a point at which an element of the latest look takes a touch. It closes the
// soft keyboard if that is in the way.
func (s *Screen) Aim(ctx context.Context, id uitree.ID) (uitree.Spot, error) {
	seen, spot, err := s.reach(id)
	n := seen.tree.Node(id)
	if err == nil || n == nil || n.Bounds.Intersect(seen.window.Keyboard).Empty() {
		return spot, err
	}
	if _, err := s.MakeRoom(ctx); err != nil {
		return spot, err
	}
	if _, err := s.look(ctx); err != nil {
		return spot, err
	}
	if seen, spot, err = s.reach(id); err == nil && !sameWords(n, seen.tree.Node(id)) {
		err = uitree.Refuse(uitree.Unready, "%s has just changed", seen.tree.Describe(id))
	}
	return spot, err
}

func (s *Screen) reach(id uitree.ID) (*sight, uitree.Spot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.latest == nil || s.latest.tree.Node(id) == nil {
		return new(sight), uitree.Spot{}, errGone()
	}
	s.aimed = s.latest
	spot, err := s.tracker.Reach(id)
	return s.latest, spot, err
}

func errGone() error { return uitree.Refuse(uitree.Stale, "the element is no longer on the screen") }

// At finds the element of the latest look that takes a touch at a point. In a popup
// of the app that the tree does not hold, that is the root.
func (s *Screen) At(_ context.Context, at uitree.Point) (uitree.Spot, error) {
	seen, id, err := s.under(at)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.aimed = cmp.Or(seen, s.aimed)
	return uitree.Spot{Point: at, ID: id}, err
}

func (s *Screen) under(at uitree.Point) (*sight, uitree.ID, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	seen := s.latest
	if seen == nil {
		return nil, 0, errGone()
	}
	if err := onScreen(seen, at); err != nil {
		return nil, 0, err
	}
	if seen.window.Keyboard.Contains(at) {
		return nil, 0, uitree.Refuse(uitree.Obscured, "%s is at x %g, y %g; use type or press for keys, or back to close it", keyboard, at.X, at.Y)
	}
	if cover := s.tracker.CoverAt(at); cover != nil && cover.Name == popup {
		return seen, seen.tree.Root().ID, nil
	} else if cover != nil {
		return nil, 0, uitree.Refuse(uitree.Obscured, "%s is at x %g, y %g, above the app; system_key works the system's bars", cover.Name, at.X, at.Y)
	}
	id, ok := s.tracker.At(at)
	if !ok || seen.outline && !seen.window.Frame.Contains(at) {
		return nil, 0, uitree.Refuse(uitree.NotFound, "x %g, y %g is outside the window in front; back closes a dialog or a menu", at.X, at.Y)
	}
	return seen, id, nil
}

func (s *Screen) covered(at uitree.Point) bool {
	return locked(s, func() bool { return s.tracker.CoverAt(at) != nil })
}

func onScreen(seen *sight, at uitree.Point) error {
	if box := seen.window.Screen; !box.Empty() && !box.Contains(at) {
		return uitree.Refuse(uitree.Malformed, "x %g, y %g is outside the screen, which is %g by %g", at.X, at.Y, box.X1, box.Y1)
	}
	return nil
}

// confirm refuses unless a touch at each spot would still reach its element.
func (s *Screen) confirm(ctx context.Context, spots ...uitree.Spot) error {
	seen, hits, err := s.hits(spots)
	if err != nil {
		return err
	}
	if err := unrenamed(locked(s, func() *sight { return cmp.Or(s.aimed, seen) }), seen, spots); err != nil {
		return err
	}
	if !seen.live || seen.at.Sub(seen.since) >= stillTime {
		return s.unmoved(ctx, seen)
	}
	if err := rest(ctx, time.Until(seen.at.Add(stillTime))); err != nil {
		return err
	}
	if _, err := s.look(ctx); err != nil {
		return err
	}
	now, hitsNow, err := s.hits(spots)
	if err != nil {
		return err
	}
	for _, spot := range spots {
		if seen.tree.Node(spot.ID).Bounds != now.tree.Node(spot.ID).Bounds || !slices.Equal(hits, hitsNow) {
			return uitree.Refuse(uitree.Unready, "%s is moving", seen.tree.Describe(spot.ID))
		}
	}
	return unrenamed(seen, now, spots)
}

// unrenamed refuses if an element no longer says what it did when its critical words were judged.
func unrenamed(before, now *sight, spots []uitree.Spot) error {
	for _, spot := range spots {
		if was := before.tree.Node(spot.ID); was != nil && !sameWords(was, now.tree.Node(spot.ID)) {
			return uitree.Refuse(uitree.Unready, "%s has just changed", before.tree.Describe(spot.ID))
		}
	}
	return nil
}

// hits returns what takes a touch at each spot: its element, a part of that, or the control around it.
func (s *Screen) hits(spots []uitree.Spot) (seen *sight, hits []uitree.ID, err error) {
	for _, spot := range spots {
		now, hit, err := s.under(spot.Point)
		switch {
		case err != nil:
			return nil, nil, err
		case now.tree.Node(spot.ID) == nil:
			return nil, nil, errGone()
		case hit != spot.ID && s.covered(spot.Point):
			return nil, nil, uitree.Refuse(uitree.Obscured, "%s is covered by %s", now.tree.Describe(spot.ID), popup)
		case seen != nil && now != seen, !within(now.tree, hit, spot.ID) && !within(now.tree, spot.ID, hit), !now.tree.Node(spot.ID).Bounds.Contains(spot.Point):
			return nil, nil, uitree.Refuse(uitree.Unready, "%s is moving", now.tree.Describe(spot.ID))
		}
		seen, hits = now, append(hits, hit)
	}
	return seen, hits, nil
}

// unmoved refuses if the window, its rotation or what lies above it are no longer those of a look.
func (s *Screen) unmoved(ctx context.Context, seen *sight) error {
	w, err := s.front(ctx)
	if err == nil && (!sameWindow(w, seen.window) || w.Keyboard != seen.window.Keyboard || !slices.Equal(w.Overlays, seen.window.Overlays)) {
		err = errMoved()
	}
	return err
}

func errMoved() error {
	return uitree.Refuse(uitree.Unready, "the window in front has changed or turned since it was read")
}

// MakeRoom closes the soft keyboard, and reports whether it was open.
func (s *Screen) MakeRoom(ctx context.Context) (closed bool, err error) {
	err = s.perform(ctx, func(g *gesture) error {
		// Without a keyboard to take it, Back would leave the screen. So it is sent once.
		w, err := s.front(ctx)
		if err != nil || w.Keyboard.Empty() {
			return err
		}
		if err := g.input(ctx, inputLine("keyevent", keyBack)); err != nil {
			return err
		}
		for began := time.Now(); time.Since(began) < closeLimit; {
			if w, err = s.front(ctx); err != nil || w.Keyboard.Empty() {
				closed = err == nil
				return err
			}
			if err := rest(ctx, stillTime); err != nil {
				return err
			}
		}
		return uitree.Refuse(uitree.Declined, "%s is in the way, and stays open after Back was pressed", keyboard)
	})
	if closed {
		s.note(keyboard + " was closed first")
	}
	return closed, err
}

// sameWords lets numbers differ, as in a countdown.
func sameWords(a, b *uitree.Node) bool {
	words := func(n *uitree.Node) []string { return strings.FieldsFunc(n.Name, unicode.IsDigit) }
	return a.State&uitree.Disabled == b.State&uitree.Disabled && slices.Equal(words(a), words(b))
}

// within reports whether id is outer or lies below it.
func within(tree *uitree.Tree, id, outer uitree.ID) bool {
	for n := tree.Node(id); n != nil; n = tree.Parent(n.ID) {
		if n.ID == outer {
			return true
		}
	}
	return false
}
