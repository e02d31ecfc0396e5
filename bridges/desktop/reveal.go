package desktop

import (
	"cmp"
	"context"
	"slices"
	"time"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/uitree"
)

// maxMoves bounds the moves that bring one element into view.
const maxMoves = 16

// bringIntoView scrolls the areas around an element until its middle shows, and returns it as it then is.
func (s *Screen) bringIntoView(ctx context.Context, e *element) (*element, error) {
	var hunt bisection
	for moves := 0; !inView(e); moves++ {
		t, pixels := s.lastSight().nextMove(e, &hunt)
		var err error
		switch {
		case pixels != 0 && moves < maxMoves:
			method, failed := s.move(ctx, t, pixels)
			err = s.made(e.window, method, failed)
		case moves == 0 && e.visible.Empty() && e.has(atspi.HasComponent) && e.node.Role != "menuListOption":
			if err = e.object.ScrollTo(ctx); declined(err) {
				return e, outOfReach(e)
			}
		default:
			return e, outOfReach(e)
		}
		if err == nil {
			// The move shows with the next frame.
			pause(ctx, time.Now().Add(stillTime))
			err = s.catchUp(ctx, e.window)
		}
		if err != nil {
			return nil, unmade(e, err)
		}
		was := e.node.Bounds
		if e, err = s.afresh(ctx, e.node.ID); err != nil {
			return nil, err
		} else if e.node.Bounds == was && !was.Empty() {
			return e, outOfReach(e)
		}
	}
	return e, nil
}

// inView is also true of an element that shows, but does not say where.
func inView(e *element) bool {
	return e.node.State&uitree.Offscreen == 0 && (e.node.Bounds.Empty() || e.visible.Contains(e.node.Bounds.Center()))
}

// outOfReach returns nil for an element of which a part shows.
func outOfReach(e *element) error {
	switch {
	case !e.visible.Empty():
		return nil
	case e.node.Role == "menuListOption":
		return uitree.Refuse(uitree.Unready, "%s is out of view in its list; use select on its combobox", e)
	}
	return uitree.Refuse(uitree.Unready, "%s cannot be brought into view", e)
}

// bisection is how far an area must be scrolled, at least and at most, to show an element that has no bounds.
type bisection struct{ least, most float64 }

// nextMove returns the innermost track that hides e, and the pixels by which to move it. Those are 0 if none can help.
func (seen *sight) nextMove(e *element, hunt *bisection) (t track, pixels float64) {
	for _, area := range seen.around(e)[1:] {
		area = cmp.Or(area.list, area)
		scroll := area.node.Scroll
		if scroll == nil {
			continue
		}
		if t = (track{area: area}); e.node.Bounds.Empty() {
			return t, hunt.next(t, comesAfterView(area, e))
		}
		view, middle := area.node.Bounds, e.node.Bounds.Center()
		for _, t := range [...]track{{area, false}, {area, true}} {
			// Headers and bars lie along the edges, so an element that is hidden goes to the middle.
			from, to := t.along(view.X0, view.Y0), t.along(view.X1, view.Y1)
			pixels = t.along(middle.X, middle.Y) - (from+to)/2
			now := t.along(scroll.X, scroll.Y)
			if margin := (to - from) / 4; pixels > margin && now < t.most() || pixels < -margin && (now > 0 || scroll.Unmeasured && t.most() > 0) {
				return t, pixels
			}
		}
	}
	return t, 0
}

// next returns the pixels to the middle of what is left, or a page where the area is not measured.
func (b *bisection) next(t track, onward bool) float64 {
	scroll := t.area.node.Scroll
	if page := t.area.node.Bounds.Y1 - t.area.node.Bounds.Y0; scroll.Unmeasured && onward {
		return page
	} else if scroll.Unmeasured {
		return -page
	}
	if *b == (bisection{}) {
		b.most = scroll.MaxY
	}
	if onward {
		b.least = scroll.Y
	} else {
		b.most = scroll.Y
	}
	return (b.least+b.most)/2 - scroll.Y
}

// comesAfterView reports whether e follows what an area has in view. GTK 3 gives no bounds to a row that is out of it.
func comesAfterView(area, e *element) bool {
	var order []*element
	area.all(func(inner *element) {
		if inner == e || len(inner.children) == 0 && !inner.visible.Empty() && inner.node.Role != "columnHeader" {
			order = append(order, inner)
		}
	})
	return slices.Index(order, e) > 0
}
