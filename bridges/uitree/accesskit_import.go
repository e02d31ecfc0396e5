package uitree

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// FromAccessKit reads the JSON of an AccessKit TreeUpdate, or of several in a row or in a list.
//
// Hidden nodes are left out, text runs become the text of their parents, and bounds
// are put in the window's coordinates. Ids are kept, except that 0 gets a free one.
func FromAccessKit(data []byte) (*Tree, error) {
	var f akFile
	if err := eachValue(data, f.add); err != nil {
		return nil, err
	}
	if f.root == nil {
		return nil, errors.New("there is no update in the list")
	}
	im := importer{akFile: f, zero: 1, seen: map[uint64]bool{}}
	for f.nodes[uint64(im.zero)] != nil {
		im.zero++
	}
	if f.nodes[*f.root] == nil {
		return nil, fmt.Errorf("the root, node %d, is missing", *f.root)
	}
	if err := im.convert(*f.root, affine{1, 0, 0, 1, 0, 0}, Rect{}, 1); err != nil {
		return nil, err
	}
	u := Update{Nodes: im.converted, Root: im.id(*f.root)}
	// AccessKit gives the root the focus when nothing has it.
	if f.focus != nil && *f.focus != *f.root {
		u.Focus = im.id(*f.focus)
	}
	return (*Tree)(nil).Apply(u)
}

type importer struct {
	akFile
	// zero stands in for AccessKit's id 0.
	zero      ID
	seen      map[uint64]bool
	converted []*Node
	// borrowed counts the bytes that nodes took from their labels and text runs.
	borrowed int
}

// maxBorrowed keeps a small file from repeating one long text without end.
const maxBorrowed = 64 << 20

func (im *importer) id(id uint64) ID { return cmp.Or(ID(id), im.zero) }

// convert adds a node and what is below it. view is the area in which it could be seen, if that is known.
func (im *importer) convert(id uint64, space affine, view Rect, depth int) error {
	if im.seen[id] {
		return fmt.Errorf("node %d is a child twice, or inside itself", id)
	}
	if depth > maxDepth {
		return fmt.Errorf("node %d is nested more than 1,000 deep", id)
	}
	im.seen[id] = true
	ak := im.nodes[id]
	p, n := &ak.Properties, im.node(id)
	if im.borrowed > maxBorrowed {
		return fmt.Errorf("node %d: labels and text runs add up to more than 64 MiB", id)
	}
	im.converted = append(im.converted, n)
	if p.Transform != nil {
		space = space.after(*p.Transform)
	}
	if p.Bounds != nil {
		n.Bounds = space.box(*p.Bounds)
	}
	if b := n.Bounds; !b.Empty() {
		shown := b
		if view != (Rect{}) {
			shown = Rect{max(b.X0, view.X0), max(b.Y0, view.Y0), min(b.X1, view.X1), min(b.Y1, view.Y1)}
		}
		if shown.Empty() {
			n.State |= Offscreen
		} else if depth == 1 || n.Scroll != nil {
			view = shown
		}
	}
	for _, child := range p.Children {
		switch c := im.nodes[child]; {
		case c == nil:
			return fmt.Errorf("node %d has the child %d, which is missing", id, child)
		case c.Flags&akHidden == 0 && c.Role != "textRun" && ak.Role != "passwordInput":
			n.Children = append(n.Children, im.id(child))
			if err := im.convert(child, space, view, depth+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// node converts all but the children and the bounds.
func (im *importer) node(id uint64) *Node {
	ak := im.nodes[id]
	p := &ak.Properties
	n := &Node{
		ID: im.id(id), Role: ak.Role, Name: p.Label, Value: p.Value, Description: p.Description, Placeholder: p.Placeholder,
		AuthorID: p.AuthorID, URL: p.URL, State: ak.state(), RowSpan: int(p.RowSpan), ColumnSpan: int(p.ColumnSpan),
	}
	switch {
	case ak.Role == "label":
		n.Name, n.Value = im.ownText(ak), ""
	case traitsOf(ak.Role)&field != 0:
		n.Name, n.Value = cmp.Or(n.Name, im.labels(ak)), cmp.Or(n.Value, im.runs(ak))
	default:
		if n.Name = cmp.Or(n.Name, im.labels(ak)); n.Name == "" {
			n.Name = im.runs(ak)
		} else if n.Value == "" && fold(im.runs(ak)) != fold(n.Name) {
			n.Value = im.runs(ak)
		}
	}
	for _, a := range akActions {
		if ak.Actions&a.bit != 0 {
			n.Actions |= a.action
		}
	}
	if p.Level != nil {
		n.Level = int(*p.Level) + 1
	}
	if p.Numeric != nil {
		n.Range = &Range{orZero(p.MinNumeric), orZero(p.MaxNumeric), *p.Numeric}
	}
	n.Scroll = ak.scroll()
	return n
}

func (ak *akNode) scroll() *Scroll {
	p := &ak.Properties
	s := Scroll{
		X: orZero(p.ScrollX) - p.ScrollXMin, Y: orZero(p.ScrollY) - p.ScrollYMin,
		MaxX: p.ScrollXMax - p.ScrollXMin, MaxY: p.ScrollYMax - p.ScrollYMin,
	}
	if p.ScrollX == nil && p.ScrollY == nil && s == (Scroll{}) {
		s = Scroll{MaxX: float64(min(ak.Actions&akScrollsX, 1)), MaxY: float64(min(ak.Actions&akScrollsY, 1)), Unmeasured: true}
	}
	if s.MaxX <= 0 && s.MaxY <= 0 {
		return nil
	}
	return &s
}

func orZero(x *float64) float64 {
	if x == nil {
		return 0
	}
	return *x
}

// ownText is what a node says when it labels another.
func (im *importer) ownText(ak *akNode) string {
	if ak.Role != "label" {
		return ak.Properties.Label
	}
	if text := cmp.Or(ak.Properties.Value, ak.Properties.Label); text != "" {
		return text
	}
	return im.runs(ak)
}

func (im *importer) labels(ak *akNode) string {
	var parts []string
	for _, id := range ak.Properties.LabelledBy {
		if label := im.nodes[id]; label != nil && im.borrowed <= maxBorrowed {
			parts = append(parts, im.ownText(label))
			im.borrowed += len(parts[len(parts)-1]) + 1
		}
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

func (im *importer) runs(ak *akNode) string {
	var text strings.Builder
	for _, id := range ak.Properties.Children {
		if im.borrowed++; im.borrowed > maxBorrowed {
			break
		}
		if run := im.nodes[id]; run != nil && run.Role == "textRun" && run.Flags&akHidden == 0 {
			im.borrowed += len(run.Properties.Value)
			text.WriteString(run.Properties.Value)
		}
	}
	return text.String()
}

// affine maps (x, y) to (a[0]x + a[2]y + a[4], a[1]x + a[3]y + a[5]).
type affine [6]float64

func (a affine) point(x, y float64) (_, _ float64) {
	return a[0]*x + a[2]*y + a[4], a[1]*x + a[3]*y + a[5]
}

// after returns the map that applies b and then a.
func (a affine) after(b affine) affine {
	x, y := a.point(b[4], b[5])
	return affine{a[0]*b[0] + a[2]*b[1], a[1]*b[0] + a[3]*b[1], a[0]*b[2] + a[2]*b[3], a[1]*b[2] + a[3]*b[3], x, y}
}

// box returns the smallest upright box around the image of r.
func (a affine) box(r akRect) Rect {
	x0, y0 := a.point(r.X0, r.Y0)
	x1, y1 := a.point(r.X1, r.Y0)
	x2, y2 := a.point(r.X0, r.Y1)
	x3, y3 := a.point(r.X1, r.Y1)
	return Rect{min(x0, x1, x2, x3), min(y0, y1, y2, y3), max(x0, x1, x2, x3), max(y0, y1, y2, y3)}
}
