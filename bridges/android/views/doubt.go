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
		case was.placed.loose != is.placed.loose:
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
// is not the Delete under "Bob", though Android may well use one view for both. A clock that
// ticks replaces nothing, unless it is what tells a control from its twins.
func (m matching) partOrphans() {
	twins := map[key]bool{}
	for _, p := range [...]*page{m.old, m.now} {
		seen := map[key]bool{}
		for _, a := range p.atoms {
			twins[a.own.exact] = twins[a.own.exact] || seen[a.own.exact] && a.own.worded
			seen[a.own.exact] = true
		}
	}
	var orphans []*atom
	for _, step := range [...]int{-1, 1} {
		lost, gained := m.old.changes(step), m.now.changes(step)
		for _, a := range m.now.atoms {
			if a.partner == nil {
				continue
			}
			if c := min(gained[a.index], lost[a.partner.index]); c == replaced || c == ticked && twins[a.own.exact] {
				orphans = append(orphans, a)
			}
		}
	}
	for _, a := range orphans {
		a.part()
	}
}

// change is how an atom differs on the other screen, from the least.
type change int

const (
	unchanged change = iota
	ticked
	replaced
)

func (a *atom) change() change {
	switch {
	case !a.faithful():
		return replaced
	case a.own.exact != a.partner.own.exact:
		return ticked
	}
	return unchanged
}

// changes gives, for each control, the greatest change on one side of it: in the next control,
// or in the nearest run of texts. Rows, and what scrolls past a control, do not count.
func (p *page) changes(step int) []change {
	type side struct {
		texts, control change
		// ended says that a control has followed the texts.
		ended bool
	}
	changes := make([]change, len(p.atoms))
	// What does not scroll is kept under nil, and also counts for the first controls of an area.
	sides := map[*element]side{}
	for k, a := range p.atoms {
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
			s.texts = sides[nil].texts
		}
		switch {
		case a.isControl():
			changes[a.index] = max(s.texts, s.control)
			if s.ended, s.control = true, unchanged; a.partner == nil && a.own.worded {
				s.control = replaced
			}
		case a.says != "" && s.ended:
			s = side{texts: a.change()}
		case a.says != "":
			s.texts = max(s.texts, a.change())
		}
		sides[place] = s
	}
	return changes
}
