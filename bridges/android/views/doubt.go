package views

import "slices"

// maxNeighbours is how far to each side an atom's surroundings are compared.
const maxNeighbours = 8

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
		if m.support(a, -1)+m.support(a, 1) < 0 || !a.faithful() && a.Bounds.Y0 != old.Bounds.Y0 {
			strays = append(strays, a)
		}
	}
	for _, a := range strays {
		a.part()
	}
}

// support compares what lies to one side of an atom on both screens, up to the next pair. It
// gives 1 if that is the same, -1 if not, and 0 if the area's edge comes first.
func (m matching) support(a *atom, step int) int {
	was, is := a.partner, a
	for range maxNeighbours {
		switch was, is = m.old.neighbour(was, step), m.now.neighbour(is, step); {
		case was == nil || is == nil:
			return 0
		case was.partner == is && is.faithful():
			return 1
		case was.placed.exact != is.placed.exact:
			return -1
		}
	}
	return 1
}

// neighbour returns the next atom of the same area that is not in a's row, or nil.
func (p *page) neighbour(a *atom, step int) *atom {
	for i := a.index + step; ; i += step {
		if next := p.beside(a, i); next == nil || a.row == nil || next.row != a.row {
			return next
		}
	}
}

// partRefilled parts a field that is known only by its text, if that changed while nobody typed.
// The text may be a hint, and so the field another.
func (m matching) partRefilled() {
	for _, a := range m.now.atoms {
		old := a.partner
		if old != nil && a.isField() && old.Role != "passwordInput" && a.says == "" && a.AuthorID == "" && a.Value != old.Value && !a.view.Focused && !old.view.Focused {
			a.part()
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
