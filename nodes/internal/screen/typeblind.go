package screen

import (
	"context"
	"fmt"
	"strings"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

// drawnField reports whether a target whose element is n can only be a field that the tree does not have.
func (t Target) drawnField(tree *uitree.Tree, n *uitree.Node) bool {
	return t.gaze != nil && (t.gaze.sighting() != nil || t.isPoint() && isBlindSpot(n)) &&
		closest(tree, n, func(at *uitree.Node) bool { return isField(at) || isTerminal(at) }) == nil
}

// clickDrawnField is all of typing into such a field that can be refused.
func (a *Actor) clickDrawnField(ctx context.Context, tree *uitree.Tree, n *uitree.Node, p typeParams) error {
	_, able := a.screen.(Typist)
	switch widget := closest(tree, n, isWidget); {
	case p.Target.gaze.eye.unread != nil:
		return fmt.Errorf("nothing is typed, since only the tree says what has the keyboard: %w", p.Target.gaze.eye.unread)
	case len(node.SecretSites(ctx)) > 0:
		return uitree.Refuse(uitree.Forbidden, "a model may type a secret only into a password field, and the tree has none in %s", tree.Describe(n.ID))
	case widget != nil:
		return uitree.Refuse(uitree.Malformed, "%s is not a text field", tree.Describe(widget.ID))
	case !able:
		return uitree.Refuse(uitree.Malformed, "this screen types only into a field that its tree has")
	case p.Text == "":
		return uitree.Refuse(uitree.Malformed, "a field that is only drawn cannot be cleared; use click, then press")
	case strings.ContainsAny(p.Text, "\n\u2028\u2029"):
		return uitree.Refuse(uitree.Malformed, "a field that is only drawn takes one line; use press for Enter")
	}
	spot, err := a.approach(ctx, tree, p.Target, n, Options{})
	if err != nil {
		return err
	}
	return a.screen.Click(ctx, spot, uitree.Tap{Button: "left", Count: 1})
}

// typeBlind types after that click. Its errors have their class, or are of unknown outcome.
func (a *Actor) typeBlind(ctx context.Context, e *eye, before *uitree.Tree, n *uitree.Node, p typeParams) (typeResult, error) {
	clicked, tree := a.conclude(ctx, before, n)
	// What the click alone has drawn must not pass for the text.
	if f, err := e.takeFrame(ctx); err == nil {
		e.frame = f
	}
	var err error
	switch focus := tree.Node(tree.Focus()); {
	case tree == nil || e.frame == nil:
		err = uitree.Refuse(uitree.Unavailable, "the screen cannot be seen")
	case tree.Node(n.ID) == nil:
		err = uitree.Refuse(uitree.Stale, "%s is gone", before.Describe(n.ID))
	case keyedTerminal(tree) != nil:
		err = uitree.Refuse(uitree.Forbidden, "a terminal has the keyboard")
	// A program that draws its fields may keep one out of sight, to take the keys for them.
	case focus != nil && isWidget(focus) && (!isField(focus) || focus.ID == before.Focus() && focus.Name != ""):
		err = uitree.Refuse(uitree.Unready, "%s has the keyboard", tree.Describe(focus.ID))
	default:
		err = a.screen.(Typist).TypeKeys(ctx, tree.Focus(), p.Text)
	}
	if causeOf(err) != 0 {
		return typeResult{}, node.Errorf(node.Business, "the place was clicked, but nothing was typed: %v", err)
	} else if err != nil {
		return typeResult{}, err
	}
	result, _ := a.conclude(ctx, before, n)
	result.Notes = append(clicked.Notes, result.Notes...)
	result.Element.foundBy(&p.Target)
	place := p.Target.gaze.sighting()
	if place == nil {
		place = e.frame.around(uitree.Point{X: *p.Target.X, Y: *p.Target.Y}, n)
	}
	if after := e.afterGesture(ctx, &result, n, true); after != nil && !e.frame.differs(after, place.row()) {
		return typeResult{}, node.Errorf(node.Business, "the keys were sent, but nothing changed where the click was; give words or a point inside the field")
	}
	result.Notes = append(result.Notes, "the tree has no field there, so the text went in at the cursor: nothing was cleared, and it was not read back")
	result.Truncated = true
	return typeResult{Result: result}, nil
}
