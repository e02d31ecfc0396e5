package page

import (
	"context"
	"fmt"
	"time"

	"agentkit/bridges/uitree"
)

// aiming is the helper's word on where an element takes the pointer.
type aiming struct {
	ID     int
	Points [][2]float64
	Cover  *cover
	// Crowded says that every point is on one of several controls inside the element.
	Crowded bool
	// Armed is set if the helper now guards the element.
	Armed *outlook
}

// cover is what took the pointer in an element's place.
type cover struct {
	Tag string
	ID  int
	// Bar says that it stays where it is while the page scrolls, and leaves part of the view free.
	Bar bool
}

// Aim brings an element into view, and finds a point at which it takes the pointer.
func (p *Page) Aim(ctx context.Context, id uitree.ID) (uitree.Spot, error) {
	if d := p.openDialog(); d != nil && d.part(id) != "" {
		return uitree.Spot{ID: id}, nil
	}
	spot, err := p.aim(ctx, id, true)
	if err == nil {
		p.aimed = [2]uitree.Spot{p.aimed[1], spot}
	}
	return spot, refusal(err, id)
}

// aim with test false takes the middle of the element, whatever lies over it.
func (p *Page) aim(ctx context.Context, id uitree.ID, test bool) (uitree.Spot, error) {
	if p.openDialog() != nil {
		return uitree.Spot{}, errDialog
	}
	sight := p.view.latest()
	in, local, err := sight.find(id)
	if err != nil {
		return uitree.Spot{}, err
	}
	var why error
	// An element under a sticky bar may be free at another height in the view.
	for i, place := range []float64{0, 0.5, 0.72, 0.28, 0.92, 0.08} {
		if i > 0 {
			if moved, err := p.reveal(ctx, in, local, place); err != nil {
				return uitree.Spot{}, err
			} else if !moved {
				continue
			}
		}
		found, at, err := in.points(ctx, local, test)
		switch {
		case err != nil:
			return uitree.Spot{}, err
		case len(found.Points) > 0:
			spot := uitree.Spot{Point: uitree.Point{X: found.Points[0][0], Y: found.Points[0][1]}, ID: in.idOf(found.ID)}
			if found.Armed != nil {
				p.involve(in.document)
				p.armed = armed{spot.ID, time.Now(), *found.Armed}
			}
			if p.crowded = (uitree.Spot{}); found.Crowded {
				p.crowded = spot
			}
			return spot, nil
		case found.Cover != nil:
			if why = sight.covered(id, at, found.Cover); i > 0 && !found.Cover.Bar {
				return uitree.Spot{}, why
			}
		case why == nil:
			why = uitree.Refuse(uitree.Unready, "%s cannot be brought into view", sight.tree.Describe(id))
		}
	}
	return uitree.Spot{}, why
}

// reveal scrolls an element to a share of the view's height, and says whether anything may have moved.
func (p *Page) reveal(ctx context.Context, in *shown, local int, place float64) (moved bool, err error) {
	p.touch(in.document, "", 0) // what scrolling loads is part of the gesture
	if err := in.ask(ctx, &moved, "reveal", local, place); err != nil || !moved && in.parent == nil {
		return false, err
	}
	// Frames in other processes learn of the scroll, and the browser of where they now are, by drawing.
	sight := p.view.latest()
	for range min(len(sight.shown), 3) {
		if err := sight.shown[0].ask(ctx, nil, "nextFrame"); err != nil {
			return false, err
		}
	}
	return true, nil
}

// points aims in a frame, and carries the outcome out to the main frame. It also
// returns the document in which the last point was lost.
func (in *shown) points(ctx context.Context, local int, test bool) (found aiming, at *shown, err error) {
	switch {
	case !test:
		err = in.ask(ctx, &found, "middle", local)
	case len(in.page.view.latest().shown) == 1:
		err = in.ask(ctx, &found, "aimAndArm", local, in.page.gesture)
	default:
		err = in.ask(ctx, &found, "aim", local, in.parent != nil)
	}
	for at = in; err == nil && len(found.Points) > 0 && at.parent != nil; at = at.parent {
		err = at.parent.ask(ctx, &found, "through", at.owner, found.Points, test)
	}
	return found, at, err
}

// covered names a cover by its markup and its words. A backdrop has none, so a dialog near it speaks for it.
func (s *sight) covered(id uitree.ID, in *shown, c *cover) error {
	name := "something else"
	if c != nil {
		name = "<" + c.Tag + ">"
		if over := in.idOf(c.ID); s.tree.Node(over) != nil {
			name += " " + s.words(over)
		} else if dialog := s.dialog(); dialog != 0 {
			name += ", behind " + s.words(dialog)
		}
	}
	return uitree.Refuse(uitree.Obscured, "%s is covered by %s", s.tree.Describe(id), name)
}

func (s *sight) words(id uitree.ID) string {
	if node := s.tree.Node(id); node.Name != "" {
		return s.tree.Describe(id)
	}
	return fmt.Sprintf("%.100q", s.tree.Text(id))
}

func (s *sight) dialog() (last uitree.ID) {
	for node := range s.tree.All() {
		if (node.Role == "dialog" || node.Role == "alertDialog") && node.State&uitree.Offscreen == 0 {
			last = node.ID
		}
	}
	return last
}

// At finds the innermost element of the latest Look at a point.
func (p *Page) At(ctx context.Context, at uitree.Point) (uitree.Spot, error) {
	shown := p.view.latest().shown
	if p.openDialog() != nil {
		return uitree.Spot{}, refusal(errDialog, 0)
	} else if len(shown) == 0 {
		return uitree.Spot{}, refusal(errReplaced, 0)
	}
	spot, in, point := uitree.Spot{Point: at}, shown[0], [2]float64{at.X, at.Y}
	for in != nil {
		var found aiming
		if err := in.ask(ctx, &found, "at", point); err != nil {
			return spot, refusal(err, 0)
		}
		if found.ID != 0 {
			spot.ID = in.idOf(found.ID)
		}
		parent := in
		in = nil
		for _, child := range shown {
			if child.parent == parent && child.owner == found.ID && len(found.Points) > 0 {
				in, point = child, found.Points[0]
			}
		}
	}
	if spot.ID == 0 {
		return spot, uitree.Refuse(uitree.Malformed, "the point %g,%g is outside the page's view", at.X, at.Y)
	}
	return spot, nil
}
