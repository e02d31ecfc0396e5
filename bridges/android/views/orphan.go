package views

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
