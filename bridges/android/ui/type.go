package ui

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"agentkit/bridges/android/link"
	"agentkit/bridges/uitree"
)

const (
	// maxPiece keeps a command, with its quotes or its base64, within the 4 KiB that old phones take.
	maxPiece = 900
	// longText is the length from which an input method is used, where there is one, since keys come one by one.
	longText = 200
	// screenLine is about as many characters as a field shows on one line.
	screenLine = 30
)

// Type gives a field the keyboard and replaces its text, or adds to its end.
func (s *Screen) Type(ctx context.Context, field uitree.ID, text string, add bool) error {
	return s.perform(ctx, func(g *gesture) error {
		seen, n, view, err := s.element(field)
		if err != nil {
			return err
		}
		if !view.Editable && n.Role != "terminal" {
			return uitree.Refuse(uitree.Malformed, "on a phone, %s takes no text; use swipe, drag or press", seen.tree.Describe(field))
		}
		method, err := s.methodFor(ctx, text)
		if err != nil {
			return err
		}
		if err := g.focus(ctx, field); err != nil {
			return err
		}
		if n.Role != "terminal" && (add || method == nil) {
			if err := g.prepare(ctx, field, add); err != nil {
				return err
			}
		}
		return g.write(ctx, method, field, text, !add)
	})
}

// prepare empties the focused field, or puts the cursor at its end.
func (g *gesture) prepare(ctx context.Context, field uitree.ID, add bool) error {
	_, _, view, err := g.element(field)
	if err != nil {
		return err
	}
	api, err := g.level(ctx)
	if err != nil {
		return err
	}
	// A text that equals the hint may still be content.
	length := utf8.RuneCountInString(view.Text)
	if view.ShowingHint {
		length = 0
	}
	if view.Password && api < bulletsLevel {
		length = max(length, longestPassword)
	}
	if length == 0 {
		return nil
	}
	if err := g.hasKeys(ctx, field); err != nil {
		return err
	}
	switch {
	case api >= chordLevel && add:
		return g.input(ctx, inputLine("keycombination", keyControl, keyEnd))
	case api >= chordLevel:
		return g.input(ctx, inputLine("keycombination", keyControl, codeOf("a"))+" && "+inputLine("keyevent", keyBackspace))
	case add: // End goes only to the end of a line.
		return g.keys(ctx, append(slices.Repeat([]int{keyPageDown}, strings.Count(view.Text, "\n")+length/screenLine), keyEnd)...)
	}
	return g.keys(ctx, slices.Concat([]int{keyEnd}, slices.Repeat([]int{keyForwardDelete}, length), slices.Repeat([]int{keyBackspace}, length))...)
}

// write puts text at the cursor of what has the focus. With no method it presses keys, and replaces nothing.
func (g *gesture) write(ctx context.Context, method *inputMethod, focus uitree.ID, text string, replace bool) error {
	l, err := g.textLink(ctx)
	if err != nil {
		return err
	}
	if method != nil {
		return g.commit(ctx, l, method, focus, text, replace)
	}
	for _, line := range keyLines(text) {
		if err := g.hasKeys(ctx, focus); err != nil {
			return err
		}
		if err := injected(g.send(ctx, l, line)); err != nil {
			return err
		}
	}
	return nil
}

// keyLines returns the commands that type ASCII. "input text" reads %s as a space and has
// no escape for it, so a text is cut between the two.
func keyLines(text string) (lines []string) {
	for text != "" {
		if text[0] == '\n' {
			lines, text = append(lines, inputLine("keyevent", keyEnter)), text[1:]
			continue
		}
		end := min(len(text), maxPiece)
		if i := strings.IndexByte(text[:end], '\n'); i >= 0 {
			end = i
		}
		if i := strings.Index(text[:end], "%s"); i >= 0 {
			end = i + 1
		}
		// Old phones split the argument again at its spaces.
		lines, text = append(lines, link.Quote("input", "text", strings.ReplaceAll(text[:end], " ", "%s"))), text[end:]
	}
	return lines
}

// pieces cuts a text between characters. There is always one.
func pieces(text string) (all []string) {
	for len(text) > maxPiece {
		end := maxPiece
		for end > maxPiece-utf8.UTFMax && !utf8.RuneStart(text[end]) {
			end--
		}
		all, text = append(all, text[:end]), text[end:]
	}
	return append(all, text)
}
