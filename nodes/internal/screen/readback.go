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

// readBack checks a field that held old before the text was typed.
func (a *Actor) readBack(ctx context.Context, before *uitree.Tree, field *uitree.Node, old string, p typeParams) (typeResult, error) {
	if isTerminal(field) {
		result, _ := a.conclude(ctx, before, field)
		result.Notes = append(result.Notes, "a terminal is neither cleared nor read back")
		return typeResult{Result: result}, nil
	}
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
	want := p.Text
	if p.Append {
		want = old + p.Text
	}
	if blurred, ok := a.screen.(Blurred); ok && held != want {
		if value, note, ok := blurred.Excuse(field.ID, old, p.Text, p.Append, held); ok {
			held, want, result.Notes = value, value, append(result.Notes, note)
		}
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
