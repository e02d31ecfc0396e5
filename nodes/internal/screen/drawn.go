package screen

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/uitree"
)

const (
	// A canvas is drawn again without a sign, so it is given some pictures in which to change.
	redraws   = 3
	redrawGap = 100 * time.Millisecond
)

// drawn returns the lines that OCR is sure of and the tree does not have, at or below
// an element, or with nil anywhere. f must be the latest frame.
func (a *Actor) drawn(ctx context.Context, f *frame, in *uitree.Node) (found []*sighting, err error) {
	lines, err := a.reader.lines(ctx, f, "")
	for _, line := range lines[:min(len(lines), maxSightings)] {
		m := whole(line)
		s := sighted(byOCR, f, m.Text, m.Box)
		if !m.Weak && a.place(ctx, f, s) == nil && s.owner == nil && (in == nil || inside(f.tree, f.tree.Node(s.host), in)) {
			found = append(found, s)
		}
	}
	return found, err
}

// survey is drawn, of a new picture.
func (e *eye) survey(ctx context.Context, in *uitree.Node) ([]*sighting, error) {
	ctx, cancel := inTime(ctx)
	defer cancel()
	f, err := e.picture(ctx)
	if err != nil {
		return nil, err
	}
	return e.actor.drawn(ctx, f, in)
}

// supplement returns what OCR adds to a snapshot of n, or for nil of the screen. unread says
// why there is no tree, and is returned if OCR cannot make up for that.
func (e *eye) supplement(ctx context.Context, tree *uitree.Tree, n *uitree.Node, unread error, most int) (string, error) {
	e.unread = unread
	found, err := e.survey(ctx, n)
	switch {
	case unread != nil && len(found) == 0:
		return "", unread
	case unread != nil:
		return "the tree could not be read\n" + outline(found, most), nil
	case err != nil:
		return clip("OCR failed: "+oneLine(err.Error()), most-len("…")), nil
	case len(found) == 0 && blindSpotIn(tree, cmp.Or(n, tree.Root())) != nil:
		return "OCR reads no drawn text", nil
	}
	return outline(found, most), nil
}

// outline writes drawn lines for a snapshot, under the elements that show them, in at most so many bytes.
func outline(found []*sighting, most int) string {
	const room = len("… 500 more\n")
	var text strings.Builder
	var hosts []uitree.ID
	for _, s := range found {
		if !slices.Contains(hosts, s.host) {
			hosts = append(hosts, s.host)
		}
	}
	left := len(found)
	for _, host := range hosts {
		heading := "drawn (read by OCR; target it by name, with fallback_chain [ocr]):\n"
		if host != 0 {
			heading = "drawn in [" + host.Ref() + "]" + strings.TrimPrefix(heading, "drawn")
		}
		for _, s := range found {
			if s.host != host {
				continue
			}
			line := fmt.Sprintf("%s  %s x=%.0f y=%.0f\n", heading, quote(s.text), s.at.X, s.at.Y)
			if text.Len()+len(line)+room > most {
				return fmt.Sprintf("%s… %d more", text.String(), left)
			}
			text.WriteString(line)
			heading, left = "", left-1
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// beforeGesture takes the picture that a gesture on n is judged by, if the tree cannot show its effect.
func (e *eye) beforeGesture(ctx context.Context, tree *uitree.Tree, n *uitree.Node) {
	if e.pictures() && blindSpotIn(tree, n) != nil {
		ctx, cancel := keepBack(ctx, stepTime)
		defer cancel()
		_, _ = e.picture(ctx) // without one, the tree alone says what changed
	}
}

// afterGesture adds to a result what only pictures show of a gesture on n. It returns the
// later picture, or nil. With quiet, the result is told no words, since they may be a secret.
func (e *eye) afterGesture(ctx context.Context, r *Result, n *uitree.Node, quiet bool) *frame {
	if !e.pictures() || e.frame == nil || n == nil {
		return nil
	}
	for _, g := range e.gazes {
		if g.sighting() != nil && r.Perception != byVision {
			r.Perception = g.perception()
		}
	}
	if r.Changes != unknownChanges {
		e.unread, e.outline = nil, nil // the look after the gesture worked
	}
	before, area := e.frame, e.frame.areaOf(n)
	after, err := e.awaitRedraw(ctx, before, area)
	if err != nil {
		r.unseen("no picture could be taken afterwards", err)
		return nil
	}
	if !before.differs(after, area) || r.Changed && (after.tree.Node(n.ID) == nil || blindSpotIn(before.tree, n) == nil && !isSurface(n)) {
		return after
	}
	var lines []string
	if r.Changed {
		lines = []string{r.Changes}
	}
	lines = append(lines, "~ the picture of "+before.tree.Describe(n.ID))
	if e.chain.has(byOCR) && !quiet {
		lines = append(lines, e.actor.redrawn(ctx, before, after, area)...)
	}
	r.Changed, r.Changes = true, strings.Join(lines, "\n")
	if len(r.Changes) > maxChanges {
		r.Changes, r.Cut = clip(r.Changes, maxChanges-len("…")), true
	}
	return after
}

func (e *eye) awaitRedraw(ctx context.Context, before *frame, area image.Rectangle) (after *frame, err error) {
	for take := 1; ; take++ {
		if after, err = e.takeFrame(ctx); err != nil || take == redraws || before.differs(after, area) {
			return after, err
		}
		rest(ctx, redrawGap)
	}
}

// redrawn returns a line for each drawn text in an area whose pixels are new.
func (a *Actor) redrawn(ctx context.Context, before, after *frame, area image.Rectangle) (lines []string) {
	found, _ := a.drawn(ctx, after, nil) // that the picture changed is said without it
	for _, s := range found {
		if s.box.Overlaps(area) && before.differs(after, s.box) {
			lines = append(lines, "+ drawn "+quote(s.text))
		}
	}
	return lines
}
