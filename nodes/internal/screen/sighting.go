package screen

import (
	"context"
	"fmt"
	"image"
	"slices"
	"strings"

	"agentkit/bridges/uitree"
)

// sighting is something that was found in a picture.
type sighting struct {
	tier  string
	frame *frame
	// text is the whole line as it was read, and may be empty for a model's.
	text string
	box  image.Rectangle
	at   uitree.Point
	// locator finds it again, by the same chain.
	locator uitree.Locator
	// mark is a digest of the pixels that a model went by.
	mark string
	// steady is set once a second picture has shown it in place.
	steady bool

	// host is the element that takes the pointer there, or 0 without a tree, and area is what it draws on.
	host uitree.ID
	area image.Rectangle
	// owner is the element whose own text it is, or nil if it is only drawn.
	owner *uitree.Node
	// cover describes what would take a click in its place, if anything.
	cover string
}

func sighted(tier string, f *frame, text string, box image.Rectangle) *sighting {
	middle := box.Min.Add(box.Max).Div(2)
	return &sighting{tier: tier, frame: f, text: text, box: box, at: uitree.Point{X: float64(middle.X), Y: float64(middle.Y)}, area: f.pixels.Rect}
}

func (s *sighting) String() string {
	what := "the place"
	if s.text != "" {
		what = quote(s.text)
	}
	return fmt.Sprintf("%s at x %.0f, y %.0f", what, s.at.X, s.at.Y)
}

func listSightings(all []*sighting) string {
	var parts []string
	for _, s := range all[:min(len(all), maxListed)] {
		parts = append(parts, s.String())
	}
	if more := len(all) - maxListed; more > 0 {
		parts = append(parts, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(parts, ", ")
}

// row is the band across the host in which s lies. All of it counts, since one Delete
// looks like another, and what is beside it says which it is.
func (s *sighting) row() image.Rectangle {
	return image.Rect(s.area.Min.X, s.box.Min.Y, s.area.Max.X, s.box.Max.Y).Union(s.box)
}

func (s *sighting) coincides(other *sighting) bool {
	const slack = 3
	return s.box.In(other.box.Inset(-slack)) && other.box.In(s.box.Inset(-slack))
}

func (s *sighting) within(tree *uitree.Tree, scopes []*uitree.Node) bool {
	return scopes == nil || slices.ContainsFunc(scopes, func(scope *uitree.Node) bool { return inside(tree, tree.Node(s.host), scope) })
}

// place finds out what the tree of the latest frame knows of a sighting's spot. It
// refuses one that is not on the program, such as a key of a soft keyboard.
func (a *Actor) place(ctx context.Context, f *frame, s *sighting) error {
	if s.host, s.owner, s.cover = 0, nil, ""; f.tree == nil {
		return nil
	}
	host, err := a.hit(ctx, f.tree, s.at)
	if err != nil {
		return err
	}
	if host.State&uitree.Unread != 0 {
		return uitree.Refuse(uitree.Unready, "%s does not answer, so its picture may be old", f.tree.Describe(host.ID))
	}
	s.host, s.area = host.ID, f.areaOf(host)
	var beneath *uitree.Node
	window := closest(f.tree, host, func(n *uitree.Node) bool { return n.Role == "window" || n == f.tree.Root() })
	middle := uitree.Rect{X0: float64(s.box.Min.X), Y0: s.at.Y, X1: float64(s.box.Max.X), Y1: s.at.Y + 1}
	for _, n := range f.showing() {
		switch {
		case n.Bounds.Intersect(middle).Empty():
		case isSurface(n):
			if !isSurface(host) && n.Bounds.Contains(s.at) && inside(f.tree, n, window) {
				beneath = n
			}
		case s.owner != nil && !n.Bounds.Contains(s.at):
		case resembles(s.text, n.Name+" "+n.Value+" "+n.Placeholder),
			s.text != "" && !isSurface(host) && s.isAllOf(n) && (inside(f.tree, n, host) || inside(f.tree, host, n)):
			s.owner = n
		}
	}
	if s.owner != nil {
		beneath = s.owner
	}
	// What lies in a control is clicked through that, and plain text through whatever holds it.
	if beneath != nil && !inside(f.tree, host, beneath) &&
		(beneath.State&uitree.Covered != 0 || !inside(f.tree, beneath, host) || !isControl(host) && (isControl(beneath) || isBlindSpot(beneath))) {
		s.cover = f.tree.Describe(host.ID)
	}
	return nil
}

// isAllOf reports whether all text in n must be n's own, whatever OCR made of it. That does not
// hold for a control, whose name need not be what it shows, nor for a large box with a short name.
func (s *sighting) isAllOf(n *uitree.Node) bool {
	const mostLines = 4
	return isField(n) || !isControl(n) && (n.Bounds.Y1-n.Bounds.Y0 <= float64(mostLines*s.box.Dy()) || len(n.Name) > maxCaption/2)
}

// resembles reports whether most of what was read is in a text.
func resembles(read, text string) bool {
	letters := func(s string) string { return strings.ReplaceAll(spell(s), " ", "") }
	runes, whole := []rune(letters(read)), letters(text)
	if len(runes) < 2 {
		return len(runes) == 1 && whole == string(runes)
	}
	shared := 0
	for i := range len(runes) - 1 {
		if strings.Contains(whole, string(runes[i:i+2])) {
			shared++
		}
	}
	return 2*shared >= len(runes)-1
}

// element is what find and read say of a sighting. It has no ref, since pixels have no identity.
func (s *sighting) element() element {
	e := element{Role: uitree.Role("label").Plain(), Name: s.text, Text: s.text, States: []string{}, Locator: s.locator}
	e.Bounds = &bounds{float64(s.box.Min.X), float64(s.box.Min.Y), float64(s.box.Dx()), float64(s.box.Dy())}
	if s.cover != "" {
		e.States = append(e.States, "covered")
	}
	return e
}

func (s *sighting) subject() *Subject {
	e := s.element()
	return &Subject{Role: e.Role, Name: clip(e.Name, maxQuoted), Locator: e.Locator, Alternatives: Alternatives{}}
}
