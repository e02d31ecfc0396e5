package screen

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

const (
	// maxSteps bounds how often one call scrolls areas that are not measured.
	maxSteps = 60
	// searchPages leaves room for an area to glide on, so that no row passes unseen.
	searchPages = 0.8
)

// walk scrolls areas that are [uitree.Scroll.Unmeasured] or [uitree.Partial]. The tree holds only what
// they have in view, so it goes a page at a time, and looks after each.
type walk struct {
	actor *Actor
	steps int
	// first and last are the screen before the first step and the latest, and found the one with the element sought.
	first, last, found *uitree.Tree
	// slowest is the time of the longest step.
	slowest time.Duration
	notes   []string
}

// finder returns what is sought, or refuses as [uitree.NotFound].
type finder func(*uitree.Tree) (*uitree.Node, error)

func (w *walk) move(ctx context.Context, tree *uitree.Tree, area *uitree.Node, p scrollParams) error {
	if err := w.actor.screen.Scroll(ctx, area.ID, p.distance(tree, area)); err != nil {
		return err
	}
	w.first, w.last, w.steps = cmp.Or(w.first, tree), tree, w.steps+1
	return nil
}

// step moves and looks. An area that is gone counts as not moved.
func (w *walk) step(ctx context.Context, tree *uitree.Tree, area *uitree.Node, p scrollParams) (after *uitree.Tree, moved bool, err error) {
	began := time.Now()
	if err := w.move(ctx, tree, area, p); err != nil {
		return nil, false, err
	}
	settling, cancel := keepBack(ctx, 2*stepTime)
	notes, _, _ := w.actor.screen.Settle(settling) // if that fails, so will the look
	cancel()
	w.notes = append(w.notes, notes...)
	if after, err = w.actor.look(ctx); err != nil {
		return nil, false, final{err}
	}
	w.slowest = max(w.slowest, time.Since(began))
	now := after.Node(area.ID)
	return after, now != nil && now.Scroll != nil && !stayed(tree, after, area.ID), nil
}

// spent says which limit allows no further step, or "".
func (w *walk) spent(ctx context.Context) string {
	if w.steps >= maxSteps {
		return fmt.Sprintf("one call scrolls at most %d times", maxSteps)
	}
	if deadline, ok := ctx.Deadline(); ok && w.steps > 0 && time.Until(deadline) < 2*w.slowest+stepTime {
		return "the call's own timeout allows no more"
	}
	return ""
}

// by scrolls some pages, or to the end. It leaves the look after the last to its caller.
func (w *walk) by(ctx context.Context, tree *uitree.Tree, area *uitree.Node, p scrollParams) (note string, err error) {
	for left := p.Pages; ; left-- {
		if why := w.spent(ctx); why != "" {
			return fmt.Sprintf("stopped after %d pages: %s", w.steps, why), nil
		}
		if p.Pages = min(left, 1); left <= 1 {
			return "", w.noAgain(w.move(ctx, tree, area, p))
		}
		var moved bool
		if tree, moved, err = w.step(ctx, tree, area, p); !moved {
			return "", w.noAgain(err)
		}
		area = tree.Node(area.ID)
	}
}

// noAgain keeps a walk that has begun from being tried again from its start.
func (w *walk) noAgain(err error) error {
	if err != nil && w.steps > 0 {
		return final{err}
	}
	return err
}

// toTarget looks for a locator's element in all the areas that may hold it.
func (w *walk) toTarget(ctx context.Context, tree *uitree.Tree, t Target, missing error) (*uitree.Node, error) {
	find := func(now *uitree.Tree) (*uitree.Node, error) { return w.actor.locate(ctx, now, t) }
	if closed, err := w.actor.makeRoom(ctx); err != nil {
		return nil, err
	} else if closed {
		if tree, err = w.actor.look(ctx); err != nil {
			return nil, err
		}
		var n *uitree.Node
		if n, missing = find(tree); causeOf(missing) != uitree.NotFound {
			w.found = tree
			return n, missing
		}
	}
	return w.to(ctx, tree, areasFor(tree, t.Locator), find, missing)
}

// to scrolls each area to its end and then to its start, until find succeeds. It goes
// forward first, since that is where more usually is. With no areas it returns missing.
func (w *walk) to(ctx context.Context, tree *uitree.Tree, areas []*uitree.Node, find finder, missing error) (*uitree.Node, error) {
	for _, area := range areas {
		directions := [...]string{"down", "up"}
		if area.Scroll.MaxY == 0 { // In a list that runs down, a sideways swipe may delete a row.
			directions = [...]string{"right", "left"}
		}
		for _, direction := range directions {
			for moved := tree.Node(area.ID) != nil; moved; {
				if why := w.spent(ctx); why != "" {
					return nil, final{fmt.Errorf("stopped before the end of %s, since %s: %w", tree.Describe(area.ID), why, plain(missing))}
				}
				var err error
				if tree, moved, err = w.step(ctx, tree, tree.Node(area.ID), scrollParams{Direction: direction, Pages: searchPages}); err != nil {
					return nil, w.noAgain(err)
				}
				var n *uitree.Node
				if n, missing = find(tree); causeOf(missing) != uitree.NotFound {
					w.found = tree
					return n, missing
				}
			}
		}
	}
	if w.steps == 0 {
		return nil, missing
	}
	return nil, final{fmt.Errorf("after scrolling to both ends of %s: %w", listed(w.first, areas), plain(missing))}
}

// failed gives its class to the error of a call that may have scrolled already.
func (w *walk) failed(err error) error {
	if w.steps > 0 && causeOf(err) == uitree.Unavailable {
		return node.Errorf(node.Unknown, "the screen was lost after it had been scrolled: %v", err)
	}
	return Classify(err)
}
