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
	m.partRefilled()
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
