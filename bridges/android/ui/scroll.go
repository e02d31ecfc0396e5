package ui

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"agentkit/bridges/uitree"
)

// These are shares of the screen's shorter side, which is 360 to 430 dp on a phone.
const (
	// leastStroke is well beyond the 8 dp within which a swipe is a tap.
	leastStroke = 0.05
	// mostPull is short of the 128 dp that set off pull-to-refresh at the top of a list.
	mostPull = 0.28
	// edge is where a swipe belongs to the system, as Back or Home.
	edge = 0.1
)

const (
	// strokeShare is the most of an area that one swipe crosses.
	strokeShare = 0.9
	maxStrokes  = 16
)

// Scroll swipes across an area, slowly enough that it hardly glides on.
func (s *Screen) Scroll(ctx context.Context, area uitree.ID, by uitree.Point) error {
	return s.perform(ctx, func(g *gesture) error {
		seen, _, view, err := s.element(area)
		if err != nil || by.Y < 0 && view.AtStart || by.Y > 0 && view.AtEnd {
			return err
		}
		from, to, count, err := s.strokes(seen, area, by)
		if err != nil && !seen.window.Keyboard.Empty() {
			if _, err := s.MakeRoom(ctx); err != nil {
				return err
			}
			if seen, err = s.look(ctx); err != nil {
				return err
			} else if seen.tree.Node(area) == nil {
				return errGone()
			}
			from, to, count, err = s.strokes(seen, area, by)
		}
		if err != nil {
			return err
		}
		// At a pixel a millisecond a list glides about 100 more. A short swipe must leave its start before it is a long press.
		length := math.Hypot(to.X-from.X, to.Y-from.Y)
		line := strokeLine("swipe", from, to, time.Duration(max(length, min(600, 3*length)))*time.Millisecond)
		for range count {
			if err := s.unmoved(ctx, seen); err != nil {
				if _, changed := errors.AsType[*uitree.Refusal](err); changed && g.sent {
					return nil // as when scrolling closes the keyboard
				}
				return err
			}
			if err := g.input(ctx, line); err != nil {
				return err
			}
		}
		return nil
	})
}

// strokes plans the equal swipes that move an area's content. The finger goes against the content.
func (s *Screen) strokes(seen *sight, area uitree.ID, by uitree.Point) (from, to uitree.Point, count int, err error) {
	screen := cmp.Or(seen.window.Screen, seen.tree.Root().Bounds)
	side := min(screen.X1, screen.Y1)
	margin := edge * side
	box := seen.tree.Node(area).Bounds.Intersect(uitree.Rect{X0: margin, Y0: margin, X1: screen.X1 - margin, Y1: screen.Y1 - margin})
	if box.Empty() {
		box = seen.tree.Node(area).Bounds
	}
	if covered := box.Intersect(seen.window.Keyboard); !covered.Empty() {
		box.Y1 = covered.Y0
	}
	sideways := math.Abs(by.X) > math.Abs(by.Y)
	distance, room := by.Y, strokeShare*(box.Y1-box.Y0)
	if sideways {
		distance, room = by.X, strokeShare*(box.X1-box.X0)
	}
	most := room
	if !sideways && distance < 0 {
		most = min(room, mostPull*side)
	}
	if box.Empty() || most < leastStroke*side {
		return from, to, 0, uitree.Refuse(uitree.Obscured, "too little of %s is in view to swipe across", seen.tree.Describe(area))
	}
	count = int(min(max(math.Ceil(math.Abs(distance)/most), 1), maxStrokes))
	stroke := math.Copysign(min(max(math.Abs(distance)/float64(count), leastStroke*side), most), distance)

	var fallback *[2]uitree.Point
	for _, lane := range [...]float64{0.5, 0.25, 0.75, 0.05, 0.95} {
		for _, shift := range [...]float64{0, 0.5, -0.5} {
			middle := shift * (room - math.Abs(stroke))
			from = uitree.Point{X: box.X0 + lane*(box.X1-box.X0), Y: box.Center().Y + middle + stroke/2}
			to = uitree.Point{X: from.X, Y: from.Y - stroke}
			if sideways {
				from = uitree.Point{X: box.Center().X + middle + stroke/2, Y: box.Y0 + lane*(box.Y1-box.Y0)}
				to = uitree.Point{X: from.X - stroke, Y: from.Y}
			}
			switch s.taker(seen, from, area, sideways) {
			case theArea:
				return from, to, count, nil
			case innerArea:
				fallback = cmp.Or(fallback, &[2]uitree.Point{from, to})
			case somethingElse:
			}
		}
	}
	if fallback == nil {
		return from, to, 0, uitree.Refuse(uitree.Obscured, "%s has no free place to swipe from", seen.tree.Describe(area))
	}
	return fallback[0], fallback[1], count, nil
}

type taker int

const (
	theArea taker = iota
	// innerArea passes a swipe on once it is at its own end.
	innerArea
	somethingElse
)

// taker says what would get a swipe that starts at a point. A slider or a picker would take it for a new value.
func (s *Screen) taker(seen *sight, at uitree.Point, area uitree.ID, sideways bool) taker {
	now, hit, err := s.under(at)
	if err != nil || now.tree.Root().ID != seen.tree.Root().ID || s.covered(at) {
		return somethingElse
	}
	found := theArea
	for n := now.tree.Node(hit); n != nil; n = now.tree.Parent(n.ID) {
		switch {
		case n.ID == area:
			return found
		case n.Role == "slider" || n.Role == "spinButton" || n.Role == "switch" && sideways:
			return somethingElse
		case n.Scroll != nil && (sideways && n.Scroll.MaxX > 0 || !sideways && n.Scroll.MaxY > 0):
			found = innerArea
		}
	}
	if within(now.tree, area, hit) {
		return theArea // nothing nearer takes touches
	}
	return somethingElse
}
