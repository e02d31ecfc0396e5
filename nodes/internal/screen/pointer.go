package screen

import (
	"cmp"
	"context"
	"math"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

// clickSlop is how many pixels a pointer may move in what a screen still takes for a click.
const clickSlop = 24

type clickParams struct {
	Target Target `json:"target" required:"true" doc:"What to click"`
	Button string `json:"button" default:"left" enum:"left,right,middle"`
	Count  int    `json:"count" default:"1" min:"1" max:"2" doc:"2 for a double click"`
	Patience
	Fallback
}

func (a *Actor) click(ctx context.Context, p clickParams) (Result, error) {
	return a.ActOn(ctx, p.Target, Options{Timeout: p.Timeout, Fallback: p.Fallback}, func(ctx context.Context, at uitree.Spot) error {
		// A right click pastes in some terminals, and in others opens a menu that the tree may not have.
		if terminal := closest(a.passwords.tree, a.passwords.tree.Node(at.ID), isTerminal); terminal != nil && p.Button != "left" {
			if err := require(ctx, "a "+p.Button+" click, which may paste, in ", a.passwords.tree, terminal); err != nil {
				return err
			}
		}
		return a.screen.Click(ctx, at, uitree.Tap{Button: p.Button, Count: p.Count})
	})
}

func (a *Actor) back(ctx context.Context, _ node.None) (Result, error) {
	return a.Act(ctx, a.screen.Back)
}

type dragParams struct {
	Target Target `json:"target" required:"true" doc:"What to drag"`
	To     Target `json:"to" required:"true" doc:"Where to drop it"`
	Patience
	Fallback
}

type dragResult struct {
	Result
	To *Subject `json:"to" doc:"Where it was dropped"`
}

func (a *Actor) drag(ctx context.Context, p dragParams) (dragResult, error) {
	if err := p.Target.check("target"); err != nil {
		return dragResult{}, err
	} else if err := p.To.check("to"); err != nil {
		return dragResult{}, err
	}
	e, err := a.eye(p.Fallback, toAct, &p.Target, &p.To)
	if err != nil {
		return dragResult{}, err
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	var from, to *uitree.Node
	before, err := a.persist(ctx, seekToAct(p.Timeout, &p.Target, &p.To).with(e), func(tree *uitree.Tree) (err error) {
		if from, err = a.locate(ctx, tree, p.Target); err != nil {
			return err
		}
		if to, err = a.locate(ctx, tree, p.To); err != nil {
			return err
		}
		return a.dragBetween(ctx, tree, p, from, to)
	})
	if err != nil {
		return dragResult{}, Classify(err)
	}
	result := dragResult{To: SubjectOf(before, to)}
	result.Result, _ = a.conclude(ctx, before, from)
	result.Element.foundBy(&p.Target)
	result.To.foundBy(&p.To)
	e.afterGesture(ctx, &result.Result, to, false)
	return result, nil
}

func (a *Actor) dragBetween(ctx context.Context, tree *uitree.Tree, p dragParams, from, to *uitree.Node) error {
	for _, n := range [...]*uitree.Node{from, to} {
		if n.State&uitree.Offscreen != 0 && p.Target.fixed() != p.To.fixed() {
			return uitree.Refuse(uitree.Malformed, "%s is out of view, and scrolling to it would move what is at the point; scroll first", tree.Describe(n.ID))
		}
	}
	if err := enabled(tree, from); err != nil {
		return err
	}
	// Aiming may scroll, so the end that the pointer needs first is aimed last.
	end, err := a.aim(ctx, p.To, to)
	if err != nil {
		return err
	}
	stake, drawn := a.stakeAt(ctx, tree, to, end), p.To.gaze.stake(ctx, tree, to, end)
	start, err := a.aim(ctx, p.Target, from)
	if err != nil {
		return err
	}
	short := math.Hypot(end.X-start.X, end.Y-start.Y) <= clickSlop
	if stake == nil && (short || inside(tree, to, from)) {
		stake = a.stakeAt(ctx, tree, from, start)
	}
	if drawn == "" && short {
		drawn = p.Target.gaze.stake(ctx, tree, from, start)
	}
	if stake != nil || drawn != "" {
		lead := "dragging "
		if s := p.Target.gaze.sighting(); s != nil {
			lead += s.String() + " in "
		}
		if err := p.To.gaze.require(ctx, identify(lead, tree, from)+" to "+drawn, tree, cmp.Or(stake, to)); err != nil {
			return err
		}
	}
	// A terminal takes what is dropped on it as typed.
	if terminal := closest(tree, to, isTerminal); terminal != nil && stake == nil && !inside(tree, from, terminal) {
		if err := require(ctx, identify("dragging ", tree, from)+" to ", tree, terminal); err != nil {
			return err
		}
	}
	return a.screen.Drag(ctx, start, end)
}
