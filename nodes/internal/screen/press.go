package screen

import (
	"cmp"
	"context"

	"agentkit/bridges/uitree"
)

type pressParams struct {
	Key    string  `json:"key" required:"true" doc:"Such as Enter, Escape, ArrowDown or Control+Shift+a"`
	Target *Target `json:"target" doc:"What to give the keyboard first (default: what has it)"`
	Patience
}

func (a *Actor) press(ctx context.Context, p pressParams) (Result, error) {
	key, err := ParseChord(p.Key)
	if err != nil {
		return Result{}, malformed("key: %v", err)
	}
	if p.Target != nil {
		if err := p.Target.check("target"); err != nil {
			return Result{}, err
		}
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	// The target is the tree's, but only a picture may show what the key does.
	e, err := a.eye(Fallback{}, toAct)
	if err != nil {
		return Result{}, err
	}
	var focus *uitree.Node
	before, err := a.persist(ctx, seekToAct(p.Timeout, p.Target), func(tree *uitree.Tree) (err error) {
		focused := tree
		if p.Target != nil {
			if focused, err = a.focus(ctx, tree, *p.Target); err != nil {
				return err
			}
		}
		if err := a.words.guardKey(ctx, focused, key); err != nil {
			return err
		}
		focus = tree.Node(focused.Focus())
		e.beforeGesture(ctx, tree, cmp.Or(focus, tree.Root()))
		return a.screen.Press(ctx, focused.Focus(), key)
	})
	if err != nil {
		return Result{}, Classify(err)
	}
	result, after := a.conclude(ctx, before, focus)
	result.Element.foundBy(p.Target)
	// A diff passes over the focus, but for a key such as Tab that is the whole effect.
	if now := after.Node(after.Focus()); now != nil && !result.Changed && (focus == nil || now.ID != focus.ID) {
		result.Changed, result.Changes = true, "Focus: "+mention(after, now)
	}
	e.afterGesture(ctx, &result, cmp.Or(focus, before.Root()), true)
	return result, nil
}

// focus gives a target the keyboard, and returns a tree in which it has it: only that
// tells what Enter would submit.
func (a *Actor) focus(ctx context.Context, tree *uitree.Tree, t Target) (*uitree.Tree, error) {
	n, err := a.locate(ctx, tree, t)
	if err != nil {
		return nil, err
	}
	if n.Actions&uitree.Focus == 0 {
		if widgets := meant(tree, n, isWidget); len(widgets) == 1 && (n.Role == "label" || isField(widgets[0]) || inside(tree, n, widgets[0])) {
			n = widgets[0]
		}
	}
	if err := enabled(tree, n); err != nil {
		return nil, err
	}
	if tree.Focus() == n.ID && n.State&uitree.Covered == 0 {
		return tree, nil
	}
	if err := a.reveal(ctx, n); err != nil {
		return nil, err
	}
	if err := a.screen.Focus(ctx, n.ID); err != nil {
		return nil, refusal(err)
	}
	focused, err := a.look(ctx)
	if err != nil {
		return nil, err
	}
	if n != tree.Root() && !inside(focused, focused.Node(focused.Focus()), n) {
		return nil, uitree.Refuse(uitree.Unready, "%s does not take the keyboard", tree.Describe(n.ID))
	}
	return focused, nil
}
