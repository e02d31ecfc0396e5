package views

import "slices"

// pairBoxes gives a container the id of the one that starts with the same atom. What scrolls,
// and what frames the page, starts with another atom now and then, and goes by its own marks.
func (m matching) pairBoxes(was map[*element]*element) {
	taken := map[*element]bool{}
	found := func(old, now box) {
		if was[now.element] == nil && !taken[old.element] {
			was[now.element], taken[old.element] = old.element, true
		}
	}
	marks := func(b box) (key, bool) {
		frames := b.around.area == nil && !b.isControl() && (b.AuthorID != "" || b.Role == "dialog")
		return b.shape().with(b.says, string(b.Role)).and(b.around.rows.exact), frames || b.isArea() && b.around.row == nil
	}
	unique(m.old.boxes, m.now.boxes, marks, found)
	unique(m.old.boxes, m.now.boxes, func(b box) (key, bool) {
		k, ok := marks(b)
		return k.at(b.Bounds.X0, b.Bounds.Y0), ok
	}, found)
	unique(m.old.starts(true), m.now.starts(false), func(s start) (key, bool) { return s.key, true }, func(old, now start) {
		found(old.box, now.box)
	})
}

type start struct {
	box
	key key
}

// starts keys each container by its first atom that says something, if that is on both screens.
func (p *page) starts(old bool) (starts []start) {
	nesting := map[key]int{}
	for _, b := range p.boxes {
		inside := p.atoms[b.from:b.to]
		if len(inside) == 0 {
			continue
		}
		first := inside[max(slices.IndexFunc(inside, func(a *atom) bool { return a.says != "" }), 0)]
		if c := first.change(); c == replaced || c == ticked && b.isControl() {
			continue
		}
		if !old {
			first = first.partner
		}
		k := b.shape().with(withoutReadings(b.says), string(b.Role)).at(float64(first.index))
		nesting[k]++
		starts = append(starts, start{b, k.at(float64(nesting[k]))})
	}
	return starts
}
