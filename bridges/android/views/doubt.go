package views

import "slices"

// partCrossed parts what has changed places with another atom, as the one Edit button of a
// list does when another row is opened. A row or a card that moved whole vouches for its atoms.
func (m matching) partCrossed() {
	// The controls go first, so that the texts which they passed stay.
	for _, controlsOnly := range [...]bool{true, false} {
		paired := slices.DeleteFunc(slices.Clone(m.now.atoms), func(a *atom) bool { return a.partner == nil })
		crossed := make([]bool, len(paired))
		highest, lowest := -1, len(m.old.atoms)
		for i, a := range paired {
			j := len(paired) - 1 - i
			crossed[i] = crossed[i] || a.partner.index < highest
			crossed[j] = crossed[j] || paired[j].partner.index > lowest
			highest, lowest = max(highest, a.partner.index), min(lowest, paired[j].partner.index)
		}
		for i, a := range paired {
			vouched := a.row != nil || a.card != key{} && a.card == a.partner.card
			if crossed[i] && !vouched && (a.isControl() || !controlsOnly) {
				a.part()
			}
		}
	}
}

// partStrays parts what was found again in an area that scrolls, but among other neighbours.
// It may be a twin from further on, or the same corner of another row that the edge cuts off.
func (m matching) partStrays() {
	var strays []*atom
	for _, a := range m.now.atoms {
		old := a.partner
		if old == nil || !a.scrolls() && !old.scrolls() {
			continue
		}
		agrees, differs := false, false
		for _, step := range [...]int{-1, 1} {
			if was, is := m.old.neighbour(old, step), m.now.neighbour(a, step); was != nil && is != nil {
				same := was.placed.loose == is.placed.loose || was.partner == is && is.faithful()
				agrees, differs = agrees || same, differs || !same
			}
		}
		if differs && !agrees || !a.faithful() && a.Bounds.Y0 != old.Bounds.Y0 {
			strays = append(strays, a)
		}
	}
	for _, a := range strays {
		a.part()
	}
}

// neighbour returns the next atom of the same area that is not in a's row, or nil.
func (p *page) neighbour(a *atom, step int) *atom {
	for i := a.index + step; ; i += step {
		if next := p.beside(a, i); next == nil || a.row == nil || next.row != a.row {
			return next
		}
	}
}

// newPage reports whether the window now shows another screen: its title was replaced, or all that it said.
func (m matching) newPage() bool {
	title := func(a *atom) bool { return a.Role == "heading" && a.Level == 1 && a.area == nil && !a.faithful() }
	if slices.ContainsFunc(m.old.atoms, title) && slices.ContainsFunc(m.now.atoms, title) {
		return true
	}
	lost := 0
	for _, a := range m.old.atoms {
		if a.own.worded && a.faithful() {
			return false
		} else if a.own.worded && a.partner == nil && !a.scrolls() && !a.listed() {
			lost++
		}
	}
	return lost > 1
}

// partOrphans parts the controls beside which something was replaced. The Delete under "Alice"
// is not the Delete under "Bob", though Android may well use one view for both.
func (m matching) partOrphans() {
	var orphans []*atom
	for _, step := range [...]int{-1, 1} {
		lost, gained := m.old.changes(step), m.now.changes(step)
		for _, a := range m.now.atoms {
			if a.partner != nil && a.isControl() && a.row == nil && gained[a.index] && lost[a.partner.index] {
				orphans = append(orphans, a)
			}
		}
	}
	for _, a := range orphans {
		a.part()
	}
}

// changes reports for each control whether, on one side of it, the other screen lacks the next
// control or any of the nearest texts. Rows, and what scrolls past a control, do not count.
func (p *page) changes(step int) []bool {
	type side struct{ texts, control, ended bool }
	changed := make([]bool, len(p.atoms))
	// What does not scroll is kept under nil, and counts for the controls in the areas too.
	sides := map[*element]side{}
	for k := range p.atoms {
		a := p.atoms[k]
		if step > 0 {
			a = p.atoms[len(p.atoms)-1-k]
		}
		if a.row != nil || a.passing {
			continue
		}
		var place *element
		if a.scrolls() {
			place = a.area
		}
		s, seen := sides[place]
		if !seen {
			s = side{texts: sides[nil].texts}
		}
		switch {
		case a.isControl():
			changed[a.index] = s.texts || s.control
			s.ended, s.control = true, a.partner == nil && a.own.worded
		case a.says != "":
			s = side{texts: s.texts && !s.ended || !a.faithful()}
		}
		sides[place] = s
	}
	return changed
}
