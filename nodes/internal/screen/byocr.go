package screen

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentkit/bridges/ocr"
	"agentkit/bridges/uitree"
)

// maxSightings bounds the lines of one picture that are held against the tree.
const maxSightings = 500

// read is the tier "ocr".
func (g *gaze) read(ctx context.Context, f *frame, scopes []*uitree.Node) finding {
	a, l := g.eye.actor, g.locator
	lines, err := a.reader.lines(ctx, f, l.Name+l.Text+l.Contains+l.Regex)
	if err != nil {
		return unable("%v", err)
	}
	matches := g.match(lines)
	if len(matches) > maxSightings {
		return doubtful("more than %d places read so", maxSightings)
	}
	var found finding
	var others []string
	for _, m := range matches {
		s := sighted(byOCR, f, m.Text, m.Box)
		switch err := a.place(ctx, f, s); {
		case causeOf(err) == uitree.Unavailable:
			return unable("%v", err)
		case err != nil:
			others = append(others, fmt.Sprintf("%s is out of reach (%v)", s, err))
		case !s.within(f.tree, scopes):
			others = append(others, fmt.Sprintf("%s is not within %s", s, l.Within))
		case s.owner != nil && !g.skipsTree():
			others = append(others, fmt.Sprintf("%s is the tree's %s, which does not fit", s, mention(f.tree, s.owner)))
		case m.Weak:
			found.weak = append(found.weak, s)
		default:
			found.sure = append(found.sure, s)
		}
	}
	switch all := slices.Concat(found.sure, found.weak); {
	case len(all) == 0 && others != nil:
		return missing("%s", strings.Join(others[:min(len(others), maxListed)], ", and "))
	case len(all) == 0:
		return missing("%s is not among the %d lines that it read%s", quote(g.words()), len(lines), g.sample(f, lines))
	case len(found.sure) == 0 && len(all) == 1 && l.Nth == nil:
		return finding{weak: found.weak, cause: uitree.Unready, account: fmt.Sprintf("it is not sure of %s", all[0])}
	case found.weak != nil && (found.sure == nil || l.Nth != nil || g.eye.purpose == toAct || g.eye.purpose == toRead):
		return doubtful("it is not sure of %s, among %d places that may fit", listSightings(found.weak), len(all))
	}
	g.partial = found.weak != nil
	return g.count(found.sure)
}

// match returns the places that read as the locator's words, or nearly.
func (g *gaze) match(lines []ocr.Line) (matches []ocr.Match) {
	rest := g.locator
	switch {
	case rest.Text != "":
		matches, rest.Text = ocr.Find(lines, ocr.Query{Text: rest.Text}), ""
	case rest.Name != "":
		matches, rest.Name = ocr.Find(lines, ocr.Query{Text: rest.Name}), ""
	case rest.Contains != "":
		matches, rest.Contains = ocr.Find(lines, ocr.Query{Text: rest.Contains, Part: true}), ""
	default:
		for _, line := range lines {
			matches = append(matches, whole(line))
		}
	}
	return slices.DeleteFunc(matches, func(m ocr.Match) bool { return !fits(m.Text, rest) })
}

// whole returns a line as a match.
func whole(line ocr.Line) ocr.Match {
	return ocr.Match{Text: line.Text(), Box: line.Box(), Weak: line.Weak()}
}

// count applies the locator's nth, in reading order, and gives each sighting its own locator.
func (g *gaze) count(all []*sighting) finding {
	for i, s := range all {
		if s.locator = g.locator; len(all) > 1 && s.locator.Nth == nil {
			s.locator.Nth = new(i)
		}
	}
	if g.locator.Nth == nil {
		return finding{sure: all}
	}
	nth := *g.locator.Nth
	if nth < 0 {
		nth += len(all)
	}
	if nth < 0 || nth >= len(all) {
		return missing("nth counts from 0, and the last match is %d", len(all)-1)
	}
	return finding{sure: all[nth : nth+1]}
}

// sample names the first few lines that could be targets, for the error about one that is not among them.
func (g *gaze) sample(f *frame, lines []ocr.Line) string {
	var texts []string
	for _, line := range lines {
		at := sighted(byOCR, f, "", line.Box()).at
		drawnOn := func(n *uitree.Node) bool { return isSurface(n) && n.Bounds.Contains(at) }
		if len(texts) < maxListed && !line.Weak() && (g.skipsTree() || slices.ContainsFunc(f.showing(), drawnOn)) {
			texts = append(texts, quote(line.Text()))
		}
	}
	if texts == nil {
		return ""
	}
	return ", such as " + strings.Join(texts, ", ")
}
