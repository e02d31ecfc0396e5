package screen

import (
	"context"
	"strings"
	"unicode"

	"agentkit/bridges/uitree"
)

const maxTyped = 64 << 10

type typeParams struct {
	Target Target `json:"target" required:"true" doc:"A field, or its label"`
	Text   string `json:"text" required:"true" doc:"What to type; empty clears the field"`
	Append bool   `json:"append" doc:"Add to what the field holds"`
	Patience
	Fallback
}

type typeResult struct {
	Result
	Value string `json:"value" doc:"What the field holds now; never a password"`
}

func (a *Actor) typeText(ctx context.Context, p typeParams) (typeResult, error) {
	p.Text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(p.Text)
	switch err := p.Target.check("target"); {
	case err != nil:
		return typeResult{}, err
	case len(p.Text) > maxTyped:
		return typeResult{}, malformed("text: the limit is %d bytes", maxTyped)
	case strings.ContainsFunc(p.Text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }):
		return typeResult{}, malformed("text: it has a control character, such as a tab; use press for keys")
	}
	e, err := a.eye(p.Fallback, toAct, &p.Target)
	if err != nil {
		return typeResult{}, err
	}
	ctx, cancel := inTime(ctx)
	defer cancel()
	var field *uitree.Node
	var old string
	before, err := a.persist(ctx, seekToAct(p.Timeout, &p.Target).with(e), func(tree *uitree.Tree) (err error) {
		if field, err = a.locate(ctx, tree, p.Target); err != nil {
			return err
		} else if p.Target.drawnField(tree, field) {
			return a.clickDrawnField(ctx, tree, field, p)
		}
		if field, err = a.reachField(ctx, tree, field, p); err != nil {
			return err
		}
		if err := a.mayHaveSecret(ctx, tree, field); err != nil {
			return err
		}
		if isTerminal(field) {
			if err := p.Target.gaze.require(ctx, "typing into ", tree, field); err != nil {
				return err
			}
			return a.screen.Type(ctx, field.ID, p.Text, true)
		}
		if old = field.Value; p.Append {
			if old, err = a.screen.Held(ctx, field.ID); err != nil {
				return refusal(err)
			}
		}
		return a.screen.Type(ctx, field.ID, p.Text, p.Append)
	})
	if err != nil {
		return typeResult{}, Classify(err)
	}
	if p.Target.drawnField(before, field) {
		return a.typeBlind(ctx, e, before, field, p)
	}
	result, err := a.readBack(ctx, before, field, old, p)
	result.Element.foundBy(&p.Target)
	result.Perception = p.Target.gaze.perception()
	return result, err
}

// reachField returns the field that a target's element means, once it can take the text.
func (a *Actor) reachField(ctx context.Context, tree *uitree.Tree, n *uitree.Node, p typeParams) (*uitree.Node, error) {
	fields := meant(tree, n, isField)
	if at := closest(tree, n, func(at *uitree.Node) bool { return isField(at) || isTerminal(at) }); at != nil && isTerminal(at) {
		fields = []*uitree.Node{at}
	}
	if len(fields) == 0 {
		return nil, uitree.Refuse(uitree.Malformed, "%s is not a text field, nor the name of one; give the field's own name or ref, or use click, select or press", tree.Describe(n.ID))
	} else if len(fields) > 1 {
		return nil, uitree.Refuse(uitree.Ambiguous, "%s stands for %d fields: %s", tree.Describe(n.ID), len(fields), listed(tree, fields))
	}
	field := fields[0]
	if err := enabled(tree, field); err != nil {
		return nil, err
	}
	if field.State&uitree.ReadOnly != 0 {
		return nil, uitree.Refuse(uitree.Malformed, "%s is read-only", tree.Describe(field.ID))
	}
	if field.Role != "multilineTextInput" && strings.ContainsAny(p.Text, "\n\u2028\u2029") {
		return nil, uitree.Refuse(uitree.Malformed, "%s holds one line, and the text has a line break; use press for Enter", tree.Describe(field.ID))
	}
	return field, a.reveal(ctx, field)
}
