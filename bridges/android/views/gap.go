package views

import "slices"

// gap is a run of atoms in one area that are not paired yet: twins, and what has changed.
type gap struct {
	atoms []*atom
	// after and before are the paired atoms at its ends, or nil at the area's edge.
	after, before *atom
	old           bool
}

func (p *page) gaps(old bool) (gaps []gap) {
	for i := 0; i < len(p.atoms); {
		first, from := p.atoms[i], i
		for i < len(p.atoms) && p.atoms[i].partner == nil && p.atoms[i].area == first.area {
			i++
		}
		if i == from {
			i++
			continue
		}
		gaps = append(gaps, gap{p.atoms[from:i], p.beside(first, from-1), p.beside(first, i), old})
	}
	return gaps
}

// beside returns the atom at an index if it is in the same area as a, or nil.
func (p *page) beside(a *atom, i int) *atom {
	if i < 0 || i >= len(p.atoms) || p.atoms[i].area != a.area {
		return nil
	}
	return p.atoms[i]
}

// open reports whether scrolling or recycling could have filled the gap with other atoms.
func (g gap) open() bool {
	first := g.atoms[0]
	if first.scrolls() {
		return g.after == nil || g.before == nil
	}
	return first.listed() && g.after == nil && g.before == nil
}

// ends is the same for the gaps of both screens that lie between the same atoms.
func (g gap) ends() key {
	var k key
	for _, end := range [...]*atom{g.after, g.before} {
		switch {
		case end == nil:
			k = k.at(-1)
		case g.old:
			k = k.at(float64(end.index))
		default:
			k = k.at(float64(end.partner.index))
		}
	}
	return k
}

// pairGaps pairs the atoms of a gap that holds what it held. An open one must not even have moved.
func (m matching) pairGaps() {
	old, now := m.old.gaps(true), m.now.gaps(false)
	unique(old, now, func(g gap) (key, bool) {
		k, open := g.ends(), g.open()
		for _, a := range g.atoms {
			switch {
			case open:
				k = k.and(a.placed.exact).at(a.Bounds.X0, a.Bounds.Y0, a.Bounds.Y1)
			case a.row == nil && a.area != nil && (len(g.atoms) > 1 || a.listed()):
				k = k.and(a.placed.exact) // A number may be all that tells one card from the next.
			default:
				k = k.and(a.placed.loose)
			}
		}
		if g.after == nil && g.before == nil {
			k = k.at(g.atoms[0].Bounds.Y0)
		}
		return k, true
	}, func(old, now gap) {
		if slices.EqualFunc(old.atoms, now.atoms, sameEntry) {
			for i, a := range old.atoms {
				pair(a, now.atoms[i])
			}
		}
	})
	// A text with no id that alone changed between its neighbours changed in place.
	unique(old, now, func(g gap) (key, bool) {
		a := g.atoms[0]
		lone := len(g.atoms) == 1 && a.partner == nil && a.isText() && a.AuthorID == "" && a.row == nil && !a.listed()
		return g.ends().and(a.shape()).at(a.Bounds.Y0), lone && !g.open()
	}, func(old, now gap) { pair(old.atoms[0], now.atoms[0]) })
}

// sameEntry tells twin fields in a list apart by what they hold, unless that was just typed.
func sameEntry(old, now *atom) bool {
	return old.Value == now.Value || !now.isField() || old.Role == "passwordInput" || !now.listed() && !now.scrolls() || now.view.Focused || old.view.Focused
}
