package screen

import (
	"cmp"
	"context"
	"math"
	"slices"

	"agentkit/bridges/uitree"
)

// pageShare is how much of its area a page moves, so that a line or two stay in view.
const pageShare = 0.875

type scrollParams struct {
	Target    *Target `json:"target" doc:"With a direction, an element in the area to scroll; alone, what to bring into view"`
	Direction string  `json:"direction" enum:"up,down,left,right"`
	Pages     float64 `json:"pages" default:"1" min:"0.01" max:"10000" doc:"How far, in heights or widths of the area"`
	Patience
}

func (a *Actor) scroll(ctx context.Context, p scrollParams) (Result, error) {
	if p.Target == nil && p.Direction == "" {
		return Result{}, malformed("give a direction to scroll in, or a target to bring into view")
	} else if p.Target != nil {
		if err := p.Target.check("target"); err != nil {
			return Result{}, err
		}
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	var n, area *uitree.Node
	var note string
	w := &walk{actor: a, notes: []string{}}
	seen, err := a.persist(ctx, seekToAct(p.Timeout, p.Target), func(tree *uitree.Tree) (err error) {
		if w.found = nil; p.Target != nil {
			n, err = a.locate(ctx, tree, *p.Target)
			if causeOf(err) == uitree.NotFound && p.Direction == "" && p.Target.isLocator() && w.first == nil {
				n, err = w.toTarget(ctx, tree, *p.Target, err)
			}
			if err != nil {
				return err
			}
		}
		if p.Direction == "" {
			if err = a.reveal(ctx, n); causeOf(err) == uitree.Obscured {
				note, err = err.Error(), nil // it is in view, which is all that was asked
			}
			return err
		}
		if area = p.area(tree, n); area == nil {
			note = "nothing here scrolls " + p.Direction
			return nil
		}
		if area.Scroll.Unmeasured {
			note, err = w.by(ctx, tree, area, p)
			return err
		}
		return a.screen.Scroll(ctx, area.ID, p.distance(tree, area))
	})
	if err != nil {
		return Result{}, w.failed(err)
	}
	// Where the search scrolled, the element is in a later tree than the one that the changes are told from.
	subject := SubjectOf(cmp.Or(w.found, seen), cmp.Or(area, n))
	result, after := a.conclude(ctx, cmp.Or(w.first, seen), nil)
	result.Element, result.Notes = subject, append(w.notes, result.Notes...)
	result.Element.foundBy(p.Target)
	if area != nil && stayed(cmp.Or(w.last, seen), after, area.ID) {
		note = seen.Describe(area.ID) + " scrolls no further " + p.Direction
	}
	if note != "" {
		result.Notes = append(result.Notes, note)
	}
	return result, nil
}

// stayed reports whether an area is scrolled as far in one tree as in the other. For
// one that is not measured, that is when it shows the same things in the same places.
func stayed(before, after *uitree.Tree, area uitree.ID) bool {
	was, now := before.Node(area), after.Node(area)
	if was == nil || now == nil || was.Scroll == nil || now.Scroll == nil || *was.Scroll != *now.Scroll {
		return false
	}
	return !was.Scroll.Unmeasured || slices.EqualFunc(slices.Collect(before.Below(area)), slices.Collect(after.Below(area)),
		func(a, b *uitree.Node) bool { return a.Role == b.Role && a.Name == b.Name && a.Bounds == b.Bounds })
}

func (p scrollParams) sideways() bool { return p.Direction == "left" || p.Direction == "right" }

func (p scrollParams) scrolls(n *uitree.Node) bool {
	return n.Scroll != nil && (p.sideways() && n.Scroll.MaxX > 0 || !p.sideways() && n.Scroll.MaxY > 0)
}

// area returns what to scroll for an element, or for the screen if n is nil.
func (p scrollParams) area(tree *uitree.Tree, n *uitree.Node) *uitree.Node {
	root := tree.Root()
	if n = cmp.Or(n, root); n == nil {
		return nil
	}
	around := closest(tree, n, p.scrolls)
	if around != nil && (around != root || n == root) {
		return around
	}
	// A panel or a frame is named for the sake of the area inside it.
	var largest *uitree.Node
	most := -1.0
	for _, inner := range below(tree, n, p.scrolls) {
		width, height := sizeInView(tree, inner)
		if size := width * height; size > most && (n != root || inner.State&(uitree.Offscreen|uitree.Covered) == 0) {
			largest, most = inner, size
		}
	}
	return cmp.Or(largest, around)
}

// sizeInView is no more than that of the screen, which also stands in for bounds that are not known.
func sizeInView(tree *uitree.Tree, n *uitree.Node) (width, height float64) {
	box, view := n.Bounds, tree.Root().Bounds
	if box.Empty() {
		box = view
	} else if view.Empty() {
		view = box
	}
	return min(box.X1-box.X0, view.X1-view.X0), min(box.Y1-box.Y0, view.Y1-view.Y0)
}

func (p scrollParams) distance(tree *uitree.Tree, area *uitree.Node) uitree.Point {
	width, height := sizeInView(tree, area)
	pages := p.Pages * pageShare
	if p.Direction == "up" || p.Direction == "left" {
		pages = -pages
	}
	if p.sideways() {
		return uitree.Point{X: math.Round(width * pages)}
	}
	return uitree.Point{Y: math.Round(height * pages)}
}
