package screen

import (
	"context"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
)

const maxTyped = 64 << 10

type typeParams struct {
	Target Target `json:"target" required:"true" doc:"A field, or its label"`
	Text   string `json:"text" required:"true" doc:"What to type; empty clears the field"`
	Append bool   `json:"append" doc:"Add to what the field holds"`
	Patience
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
	ctx, cancel := inTime(ctx)
	defer cancel()
	var field *uitree.Node
	var old string
	before, err := a.persist(ctx, seek(p.Timeout, &p.Target), func(tree *uitree.Tree) (err error) {
		if field, err = a.reachField(ctx, tree, p); err != nil {
			return err
		}
		if err := mayHaveSecret(ctx, tree, field); err != nil {
			return err
		}
		if p.Append {
			if old, err = a.screen.Held(ctx, field.ID); err != nil {
				return refusal(err)
			}
		}
		return a.screen.Type(ctx, field.ID, p.Text, p.Append)
	})
	if err != nil {
		return typeResult{}, Classify(err)
	}
	result, err := a.readBack(ctx, before, field, old+p.Text)
	result.Element.foundBy(&p.Target)
	return result, err
}

// reachField returns the field that a target means, once it can take the text.
func (a *Actor) reachField(ctx context.Context, tree *uitree.Tree, p typeParams) (*uitree.Node, error) {
	n, err := a.locate(ctx, tree, p.Target)
	if err != nil {
		return nil, err
	}
	fields := meant(tree, n, isField)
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

func (a *Actor) readBack(ctx context.Context, before *uitree.Tree, field *uitree.Node, want string) (typeResult, error) {
	// A field may be gone once the screen has settled, as after the last digit of a code.
	early, cancel := keepBack(ctx, stepTime)
	held, err := a.screen.Held(early, field.ID)
	cancel()
	concluded, after := a.conclude(ctx, before, field)
	result, now := typeResult{Result: concluded}, after.Node(field.ID)
	if now != nil {
		if settled, lateErr := a.screen.Held(ctx, field.ID); lateErr == nil {
			held, err = settled, nil
		}
	}
	if err != nil {
		result.unseen("the field could not be read back", err)
		return result, nil
	}
	secret := field.Role == "passwordInput" || now != nil && now.Role == "passwordInput"
	switch fits := sameContent(field, held, want); {
	case !fits && secret:
		return result, node.Errorf(node.Business, "the text was typed, but %s holds something else", before.Describe(field.ID))
	case !fits:
		return result, node.Errorf(node.Business, "the text was typed, but %s holds %s", before.Describe(field.ID), quote(held))
	case held != want:
		result.Notes = append(result.Notes, "the field changed the case, spacing or punctuation of the text")
	}
	if !secret {
		result.Value, result.Truncated = clip(held, maxReadText), result.Truncated || len(held) > maxReadText
	}
	return result, nil
}

// sameContent allows for what an input mask does to a text, but not for a lost sign,
// decimal point or line break, nor for any change to a password.
func sameContent(field *uitree.Node, held, want string) bool {
	if held == want || field.Role == "passwordInput" {
		return held == want
	}
	numeric := field.Role == "slider" || field.Role == "spinButton" || field.Role == "numberInput"
	a, isAmount := amount(held)
	if b, wantsAmount := amount(want); isAmount && wantsAmount && (a != b || numeric || !strings.HasPrefix(want, "0")) {
		return a == b
	}
	if content := substance(want); content != nil || strings.TrimSpace(want) == "" {
		return slices.Equal(content, substance(held)) && keepsMarks(held, want)
	}
	return sameName(held, want) // all of it is punctuation
}

// keepsMarks reports whether held still has, in order, the punctuation that carries meaning.
func keepsMarks(held, want string) bool {
	for _, r := range want {
		if strings.ContainsRune(".,@", r) {
			var found bool
			if _, held, found = strings.Cut(held, string(r)); !found {
				return false
			}
		}
	}
	return true
}

// amount reads a number, less its currency sign and the commas between thousands.
func amount(text string) (float64, bool) {
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.In(r, unicode.Sc, unicode.Space) })
	whole, _, _ := strings.Cut(text, ".")
	if slices.ContainsFunc(strings.Split(whole, ",")[1:], func(group string) bool { return len(group) != 3 }) {
		return 0, false // a decimal comma
	}
	n, err := strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	return n, err == nil && math.Abs(n) < 1e15 // beyond that, a float drops digits
}

// substance returns the letters, digits and emoji of each line that has any.
func substance(text string) (lines []string) {
	for line := range strings.Lines(text) {
		kept := strings.Map(func(r rune) rune {
			if unicode.In(r, unicode.L, unicode.N, unicode.M, unicode.So) {
				return r
			}
			return -1
		}, fold(line))
		if kept != "" {
			lines = append(lines, kept)
		}
	}
	return lines
}
