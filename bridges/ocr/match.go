package ocr

import (
	"errors"
	"fmt"
	"image"
	"strings"
)

// Query is a text to look for. Case and spacing do not count.
type Query struct {
	Text string
	// Part lets it be some whole words of a line. Otherwise it must be all of one.
	Part bool
}

// Match is a place that reads as a query's text, or nearly.
type Match struct {
	// Text is the whole line, as it was read.
	Text       string
	Box        image.Rectangle
	Confidence float64
	// Weak is set if the text may or may not be there.
	Weak bool
}

// The error of [One] is one of these.
var (
	ErrMissing   = errors.New("not read anywhere")
	ErrWeak      = errors.New("not read with certainty")
	ErrAmbiguous = errors.New("read in several places")
)

// Find returns every match, in the order of the lines.
func Find(lines []Line, q Query) (found []Match) {
	want := " " + strings.ToLower(strings.Join(strings.Fields(q.Text), " ")) + " "
	for _, l := range lines {
		if text := " " + strings.ToLower(l.Text()) + " "; text == want || q.Part && strings.Contains(text, want) {
			m := Match{Text: l.Text(), Box: l.Box(), Confidence: 100}
			for _, w := range l.Words {
				m.Confidence = min(m.Confidence, w.Confidence)
			}
			m.Weak = m.Confidence < 60
			found = append(found, m)
		}
	}
	return found
}

// One returns the only match, if it is not weak. A weak one beside it makes it ambiguous.
func One(lines []Line, q Query) (Match, error) {
	switch found := Find(lines, q); {
	case len(found) == 0:
		return Match{}, fmt.Errorf("%q was %w", q.Text, ErrMissing)
	case len(found) > 1:
		return Match{}, fmt.Errorf("%q was %w: %s", q.Text, ErrAmbiguous, listed(found))
	case found[0].Weak:
		return Match{}, fmt.Errorf("%q was %w: %s", q.Text, ErrWeak, listed(found))
	default:
		return found[0], nil
	}
}

func listed(found []Match) string {
	const most = 5
	var parts []string
	for _, m := range found[:min(len(found), most)] {
		at := m.Box.Min.Add(m.Box.Max).Div(2)
		parts = append(parts, fmt.Sprintf("%.60q at x %d, y %d (confidence %.0f%%)", m.Text, at.X, at.Y, m.Confidence))
	}
	if len(found) > most {
		parts = append(parts, fmt.Sprintf("and %d more", len(found)-most))
	}
	return strings.Join(parts, ", ")
}
