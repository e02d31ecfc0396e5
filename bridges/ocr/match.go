package ocr

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"slices"
	"strings"
	"unicode"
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
	want := spell(Line{[]Word{{Text: q.Text}}})
	if !q.Part {
		want = want.trimmed()
	}
	if len(want) == 0 {
		return nil
	}
	for _, l := range lines {
		read := spell(l)
		if q.Part {
			found = append(found, findParts(l, read, want)...)
		} else if m, ok := findWhole(l, read.trimmed(), want); ok {
			found = append(found, m)
		}
	}
	return found
}

func findWhole(l Line, read, want spelling) (Match, bool) {
	for _, s := range [...]spelling{read, read.withoutSigns().trimmed()} {
		if s.same(want) {
			return s.match(l, true), true
		}
	}
	// An underline is read as a low dash between words.
	if read.near(want) || slices.DeleteFunc(slices.Clone(read), func(c letter) bool { return c.r == '_' }).same(want) {
		return read.match(l, false), true
	}
	// An icon beside a label is read as a letter or two.
	for _, cut := range [...][2]int{{1, 0}, {0, 1}, {1, 1}} {
		if rest, ok := read.withoutIcons(cut[0] == 1, cut[1] == 1); ok && rest.trimmed().same(want) {
			return rest.match(l, false), true
		}
	}
	// A line that reads badly, or has wide gaps, may be several labels that were run together.
	parts := read.gapes
	if read.confidence() < sure {
		parts = read.parts
	}
	for from := 0; from+len(want) <= len(read); from++ {
		if part := read[from : from+len(want)]; part.same(want) && parts(from) && parts(from+len(want)) {
			return part.match(l, false), true
		}
	}
	return Match{}, false
}

func findParts(l Line, read, want spelling) (found []Match) {
	// Where a text is there exactly, what overlaps it is no second copy.
	taken := make([]bool, len(read))
	for _, exact := range [...]bool{true, false} {
		for from := range read {
			for _, to := range [...]int{from + len(want), from + len(want) - 1, from + len(want) + 1} {
				if to <= from || to > len(read) || !read.parts(from) || !read.parts(to) || slices.Contains(taken[from:to], true) {
					continue
				}
				if part := read[from:to]; exact && part.same(want) || !exact && part.near(want) {
					found = append(found, part.match(l, exact))
					for i := from; i < to; i++ {
						taken[i] = true
					}
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b Match) int { return cmp.Compare(a.Box.Min.X, b.Box.Min.X) })
	return found
}

func (s spelling) match(l Line, exact bool) Match {
	m := Match{Text: l.Text(), Confidence: s.confidence()}
	for _, c := range s {
		m.Box = m.Box.Union(c.box)
	}
	m.Weak = !exact || m.Confidence < sure
	// A number that has lost its decimal point still reads fairly well.
	for i := 1; i < len(s); i++ {
		m.Weak = m.Weak || unicode.IsDigit(s[i-1].r) && unicode.IsDigit(s[i].r) && s[i].confidence < beyondDoubt
	}
	return m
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
