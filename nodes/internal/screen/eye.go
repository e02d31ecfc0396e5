package screen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentkit/bridges/uitree"
)

const (
	// headStart is how long a wait goes by the tree alone, since a reading holds it up.
	headStart = time.Second
	// pictureTime is kept back from the wait for a target, for the tiers that start as it ends.
	pictureTime = 30 * time.Second
	// maxRechecks bounds the looks that one target is given to show that it stays in place.
	maxRechecks = 3
)

// errLookAgain asks for one more look at once, even if the wait is over.
var errLookAgain = errors.New("look again")

// purpose says why a call looks for its targets, which settles when the later tiers start.
type purpose int

const (
	// toAct and toRead give the tree all of the timeout, so that a slow page is not beaten by a look-alike.
	toAct purpose = iota
	toRead
	// toAwait reads pictures while it waits, since what is drawn may not stay.
	toAwait
	// toMiss waits until the target is gone.
	toMiss
	// toList does not wait.
	toList
)

// eye is one call's use of a chain. A nil eye has only the tree.
type eye struct {
	actor   *Actor
	chain   Chain
	purpose purpose
	began   time.Time
	gazes   []*gaze

	// These are of the current look. over is set once the wait has ended, unread says why
	// there is no tree, outline may stand in for one, and frame is nil until a tier needs it.
	over    bool
	unread  error
	outline *uitree.Tree
	frame   *frame
}

// eye lets a chain look for some checked targets. Its error has its class.
func (a *Actor) eye(f Fallback, why purpose, targets ...*Target) (*eye, error) {
	e := &eye{actor: a, chain: f.Chain, purpose: why, began: time.Now()}
	if len(e.chain) == 0 {
		e.chain = a.chain
	} else if err := e.chain.check(); err != nil {
		return nil, malformed("fallback_chain: %v", err)
	}
	for _, t := range targets {
		if t != nil {
			g := &gaze{eye: e, locator: t.Locator}
			if e.gazes = append(e.gazes, g); e.chain.pictures() {
				t.gaze = g
			}
		}
	}
	if why == toAct {
		e.recall()
	}
	return e, nil
}

func (e *eye) pictures() bool { return e != nil && e.chain.pictures() }

// beginLook reports whether a tier is still owed the look that ends the wait.
func (e *eye) beginLook(over bool) (owed bool) {
	if !e.pictures() {
		return false
	}
	e.over, e.frame = over, nil
	return !over
}

// reserve returns how much of a call's time the wait must leave.
func (e *eye) reserve() time.Duration {
	if e.pictures() {
		return pictureTime
	}
	return stepTime
}

// due reports whether a tier's turn has come. A model is asked once, so it waits for those that poll.
func (e *eye) due(tier string) bool {
	switch {
	case e.over || e.purpose == toList:
		return true
	case e.purpose == toAwait:
		return tier == byOCR && (e.chain[0] == byOCR || time.Since(e.began) >= headStart)
	case e.purpose == toMiss:
		return tier == byOCR
	}
	return e.chain[0] == tier
}

// look is [Actor.look]. Where that fails and OCR can serve, it sets unread, and gives a
// read no tree and a gesture an outline, which says whose window would take it.
func (e *eye) look(ctx context.Context) (*uitree.Tree, error) {
	outlined, _ := e.actor.screen.(Outlined)
	// A look that fails takes seconds, so a gesture that is left to OCR gets no more of that window.
	if e.outline != nil && e.due(byOCR) {
		if now, err := outlined.Outline(ctx); err == nil && now.Root().ID == e.outline.Root().ID {
			e.outline = now
			return now, nil
		}
	}
	tree, err := e.actor.look(ctx)
	if e.unread, e.outline = nil, nil; !unreadable(err) || !e.chain.has(byOCR) ||
		len(e.gazes) == 0 || slices.ContainsFunc(e.gazes, func(g *gaze) bool { return !g.drawable() || g.locator.Within != nil }) {
		return tree, err
	}
	if e.purpose == toAct {
		if outlined == nil {
			return nil, err
		}
		outline, failure := outlined.Outline(ctx)
		if failure != nil {
			return nil, refusal(failure)
		}
		e.outline = outline
	}
	e.unread = err
	return e.outline, nil
}

// unreadable reports whether a look failed on a screen that may yet be pictured, such as a phone that is never still.
func unreadable(err error) bool {
	return causeOf(err) == uitree.Unavailable || causeOf(err) == uitree.Unready
}

// picture returns the frame of the current look.
func (e *eye) picture(ctx context.Context) (_ *frame, err error) {
	if e.frame == nil {
		e.frame, err = e.takeFrame(ctx)
	}
	return e.frame, err
}

// hint points to the chain, if a target that the tree lacks may be in a blind spot.
func (e *eye) hint(tree *uitree.Tree, err error) error {
	if e == nil || e.pictures() || causeOf(err) != uitree.NotFound || !slices.ContainsFunc(e.gazes, (*gaze).drawable) {
		return err
	}
	if spot := blindSpotIn(tree, tree.Root()); spot != nil {
		return fmt.Errorf("%w; the tree does not show what is drawn in %s: try fallback_chain [tree, ocr]", err, tree.Describe(spot.ID))
	}
	return err
}

// require is the function of that name, and keeps what was sighted for the call's second sending.
func (g *gaze) require(ctx context.Context, lead string, tree *uitree.Tree, n *uitree.Node) error {
	err := require(ctx, lead, tree, n)
	if err != nil && g != nil {
		g.eye.actor.asking = g.eye.gazes
	}
	return err
}

// recall takes up the sightings that the owner was last asked about. While their pixels
// last they need no second wait, and no second answer from a model, which would differ.
func (e *eye) recall() {
	asked := e.actor.asking
	e.actor.asking = nil
	for i, g := range e.gazes[:min(len(e.gazes), len(asked))] {
		if s := asked[i].sighting(); s != nil && e.chain.has(s.tier) && asked[i].locator.String() == g.locator.String() {
			g.recalled = s
		}
	}
}
