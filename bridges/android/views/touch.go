package views

import (
	"math"
	"slices"

	"agentkit/bridges/uitree"
)

const (
	// minSide is the least width and height, in pixels, of a patch that is worth aiming at.
	minSide = 4
	// maxPatches bounds the pieces that an element is cut into by what lies above it.
	maxPatches = 32
)

// At returns what takes a touch at a point of the latest tree: a control, or else what shows
// there. It reports false off the screen, and under a [Cover].
func (t *Tracker) At(p uitree.Point) (uitree.ID, bool) {
	if t.root == nil || !t.root.Bounds.Contains(p) && t.top(p, t.root) == t.root || t.CoverAt(p) != nil {
		return 0, false
	}
	taker := t.root
	for _, e := range t.takers {
		if e.Bounds.Contains(p) && e.layer >= taker.layer {
			taker = e
		}
	}
	if taker.isControl() && !taker.isPanel() {
		return taker.ID, true
	}
	return t.top(p, taker).ID, true
}

func (e *element) isPanel() bool {
	return e.Role == "genericContainer" && e.Name == "" || e.isArea() || e.Role == "webView"
}

// top returns the highest element at a point that is outer or in it. An empty container hides nothing.
func (t *Tracker) top(p uitree.Point, outer *element) *element {
	top := outer
	for e := range outer.all() {
		if e.Bounds.Contains(p) && (e.Name != "" && top.Name == "" || e.layer >= top.layer && (e.Name != "" || top.Name == "" || top == outer)) {
			top = e
		}
	}
	return top
}

// CoverAt returns the cover of the latest scene that takes a touch at a point, or nil.
func (t *Tracker) CoverAt(p uitree.Point) *Cover {
	if i := slices.IndexFunc(t.covers, func(c Cover) bool { return c.Bounds.Contains(p) }); i >= 0 {
		return &t.covers[i]
	}
	return nil
}

// Reach returns a point at which an element of the latest tree takes a touch, as near its middle
// as the controls in it and above it allow. The spot's ID is what [Tracker.At] gives there, which
// may be the control that the element is part of, or a row of an area that has no free room.
func (t *Tracker) Reach(id uitree.ID) (uitree.Spot, error) {
	e := t.elements[id]
	if e == nil {
		return uitree.Spot{}, uitree.Refuse(uitree.Stale, "the element is no longer on the screen")
	}
	exposed := t.exposed(e)
	free := t.without(exposed, func(other *element) bool { return e.yieldsTo(other) })
	// Without a drawing order, what is listed earlier may still lie above.
	alone := t.without(free, func(other *element) bool { return other.isControl() && other.view != e.view && !e.within(other) })
	choices := [][]uitree.Rect{alone, free}
	if e.isArea() || e == t.root || !e.isControl() && e.controls() == 1 {
		choices = append(choices, exposed)
	}
	for _, patches := range choices {
		if len(patches) > 0 {
			p := aim(e.Bounds, patches)
			if hit, ok := t.At(p); ok {
				return uitree.Spot{Point: p, ID: hit}, nil
			}
		}
	}
	return uitree.Spot{}, t.obscured(e, exposed)
}

// yieldsTo reports whether a touch on e would work another control: one inside it, or,
// since a touch passes through what does not take it, a named one below it.
func (e *element) yieldsTo(other *element) bool {
	if other.view == e.view || !other.isControl() || e.within(other) {
		return false
	}
	owner := e
	for owner.parent != nil && !owner.takes {
		owner = owner.parent
	}
	return other.within(e) || other.layer > owner.layer && other.Name != ""
}

func (e *element) controls() (count int) {
	for inner := range e.all() {
		if inner.isControl() {
			count++
		}
	}
	return count
}

// exposed returns the parts of an element that nothing outside it lies above.
func (t *Tracker) exposed(e *element) []uitree.Rect {
	patches := []uitree.Rect{e.Bounds}
	for _, cover := range t.covers {
		patches = subtract(patches, cover.Bounds)
	}
	return t.without(patches, func(other *element) bool { return other.layer > e.layer && !other.within(e) })
}

// without cuts some of the elements that take touches out of an area.
func (t *Tracker) without(patches []uitree.Rect, cut func(*element) bool) []uitree.Rect {
	for _, other := range t.takers {
		if overlaps(patches, other.Bounds) && cut(other) {
			patches = subtract(patches, other.Bounds)
		}
	}
	return patches
}

func overlaps(patches []uitree.Rect, r uitree.Rect) bool {
	for _, p := range patches {
		if p.X0 < r.X1 && r.X0 < p.X1 && p.Y0 < r.Y1 && r.Y0 < p.Y1 {
			return true
		}
	}
	return false
}

func subtract(patches []uitree.Rect, cut uitree.Rect) (left []uitree.Rect) {
	for _, p := range patches {
		c := p.Intersect(cut)
		if c.Empty() {
			left = append(left, p)
			continue
		}
		for _, piece := range [...]uitree.Rect{
			{X0: p.X0, Y0: p.Y0, X1: p.X1, Y1: c.Y0}, {X0: p.X0, Y0: c.Y1, X1: p.X1, Y1: p.Y1},
			{X0: p.X0, Y0: c.Y0, X1: c.X0, Y1: c.Y1}, {X0: c.X1, Y0: c.Y0, X1: p.X1, Y1: c.Y1},
		} {
			if min(width(piece), height(piece)) >= minSide {
				left = append(left, piece)
			}
		}
	}
	return left[:min(len(left), maxPatches)]
}

// aim returns a whole pixel: the middle of bounds if that is well inside a patch, or else that of the roomiest patch.
func aim(bounds uitree.Rect, patches []uitree.Rect) uitree.Point {
	p, room := bounds.Center(), min(width(bounds), height(bounds))/4
	if !slices.ContainsFunc(patches, func(r uitree.Rect) bool { return min(p.X-r.X0, r.X1-p.X, p.Y-r.Y0, r.Y1-p.Y) >= room }) {
		p = slices.MaxFunc(patches, func(a, b uitree.Rect) int {
			return int(min(width(a), height(a)) - min(width(b), height(b)))
		}).Center()
	}
	return uitree.Point{X: math.Floor(p.X), Y: math.Floor(p.Y)}
}

// obscured names what takes the touch in place of an element.
func (t *Tracker) obscured(e *element, exposed []uitree.Rect) error {
	p, what := e.Bounds.Center(), t.tree.Describe(e.ID)
	if len(exposed) > 0 {
		p = aim(e.Bounds, exposed)
	}
	if cover := t.CoverAt(p); cover != nil {
		return uitree.Refuse(uitree.Obscured, "%s is covered by %s", what, cover.Name)
	}
	hit, ok := t.At(p)
	switch {
	case !ok || hit == e.ID:
		return uitree.Refuse(uitree.Obscured, "too little of %s shows to touch it", what)
	case len(exposed) > 0:
		return uitree.Refuse(uitree.Obscured, "a touch on %s would go to %s [%s]", what, t.tree.Describe(hit), hit.Ref())
	}
	return uitree.Refuse(uitree.Obscured, "%s is covered by %s [%s]", what, t.tree.Describe(hit), hit.Ref())
}
