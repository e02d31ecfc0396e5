package views

import "slices"

// inherit returns, for each element of a window that was there before, what it was. The atoms are
// paired from the strongest evidence to the weakest, and pairs that their surroundings speak
// against are parted again. Containers follow their atoms.
func inherit(before, after *element) map[*element]*element {
	was := map[*element]*element{}
	if before == nil {
		return was
	}
	if identical(before, after) {
		copyIDs(was, before, after)
		return was
	}
	m := matching{pageOf(before), pageOf(after)}
	m.pairUnique(func(a *atom) (key, bool) { return a.placed.exact, a.row != nil })
	m.pairUnique(func(a *atom) (key, bool) { return a.own.exact.and(a.card), a.row == nil && a.card != key{} })
	m.pairUnique(func(a *atom) (key, bool) { return a.own.exact, a.row == nil })
	m.pairUnique(func(a *atom) (key, bool) { return a.shape(), a.AuthorID != "" && a.row == nil && !a.listed() })
	m.partCrossed()
	m.partStrays()
	m.pairGaps()
	if m.newPage() {
		return was
	}
	m.partOrphans()
	m.pairFocus()
	was[after] = before
	for _, a := range m.now.atoms {
		if a.partner != nil {
			copyIDs(was, a.partner.element, a.element)
		}
	}
	m.pairBoxes(was)
	return was
}

// identical reports whether two screens differ at most in states.
func identical(a, b *element) bool {
	return a.shape() == b.shape() && a.says == b.says && a.Bounds == b.Bounds && a.Value == b.Value &&
		slices.EqualFunc(a.children, b.children, identical)
}

func (e *element) shape() key { return key{}.with(e.view.Class, e.AuthorID) }

// copyIDs pairs two elements, and their parts if those correspond.
func copyIDs(was map[*element]*element, before, after *element) {
	was[after] = before
	if slices.EqualFunc(before.children, after.children, func(a, b *element) bool { return a.shape() == b.shape() }) {
		for i, child := range after.children {
			copyIDs(was, before.children[i], child)
		}
	}
}

// matching is two looks at one window.
type matching struct{ old, now *page }

func pair(a, b *atom) { a.partner, b.partner = b, a }

func (a *atom) part() {
	if a.partner != nil {
		a.partner.partner, a.partner = nil, nil
	}
}

// unique calls found for each key that just one of old and just one of now has.
func unique[T any](old, now []T, keyOf func(T) (key, bool), found func(old, now T)) {
	const many = -1
	index := func(list []T) map[key]int {
		at := make(map[key]int, len(list))
		for i, item := range list {
			if k, ok := keyOf(item); !ok {
				continue
			} else if _, twin := at[k]; twin {
				at[k] = many
			} else {
				at[k] = i
			}
		}
		return at
	}
	before := index(old)
	for k, j := range index(now) {
		if i, ok := before[k]; ok && i != many && j != many {
			found(old[i], now[j])
		}
	}
}

// pairUnique counts the atoms that are paired already, so a twin never passes for unique.
func (m matching) pairUnique(keyOf func(*atom) (key, bool)) {
	unique(m.old.atoms, m.now.atoms, keyOf, func(old, now *atom) {
		if old.partner == nil && now.partner == nil {
			pair(old, now)
		}
	})
}

// pairFocus keeps the field that is being typed in, whatever the typing did around it.
func (m matching) pairFocus() {
	unique(m.old.atoms, m.now.atoms, func(a *atom) (key, bool) {
		k := a.shape().with(a.says)
		if a.row != nil {
			if title := a.row.firstText(); title != nil {
				k = k.with(title.says)
			}
		}
		return k, a.isField()
	}, func(old, now *atom) {
		if old.partner == nil && now.partner == nil && old.view.Focused && now.view.Focused {
			pair(old, now)
		}
	})
}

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
		first := inside[max(slices.IndexFunc(inside, func(a *atom) bool { return a.own.worded }), 0)]
		if !first.faithful() {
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
