package uitree

import "slices"

// Alternatives returns up to four other locators that each find only this node, for
// [Tree.Recover] to use when first, its own locator, no longer does. They go by the
// author's id, by the name in a scope, and by being the only one of a role in a scope.
// Each has the role, none counts, and those of a node in a row or an item are held to it.
func (t *Tree) Alternatives(id ID, first Locator) []Locator {
	found := []Locator{}
	i, ok := t.at(id)
	if !ok || i == 0 {
		return found
	}
	e := &t.entries[i]
	offer := func(l Locator) bool {
		l.Role = e.info.plain
		if l.same(first) || slices.ContainsFunc(found, l.same) || !t.findsOnly(l, i) {
			return false
		}
		found = append(found, l)
		return true
	}
	holder, inItem := t.itemScope(i)
	if inItem && holder == nil {
		return found // Nothing would keep another locator to the right one.
	}
	scopes := []*Locator{holder}
	if !inItem {
		scopes = t.sectionScopes(i)
	}
	if chosenByAuthor(e.AuthorID) && (first.ID != e.AuthorID || inItem) {
		offer(Locator{ID: e.AuthorID, Within: holder})
	}
	// The name of anything else is its content, which may be new each time.
	if e.key != "" && len(e.key) <= maxDurableName && (e.isControl() || e.is(region|picture) || e.Role == "heading") {
		for _, scope := range scopes {
			offer(Locator{Name: oneLine(e.name()), Within: scope})
		}
	}
	if !e.is(item | wrapper | tableCell) {
		offer(Locator{Within: scopes[0]})
	}
	return found
}

// itemScope reports whether a node belongs to one row, item or card among others. The
// locator of that is nil if no text tells it apart.
func (t *Tree) itemScope(i int) (_ *Locator, inItem bool) {
	key := t.nameKey(i)
	// Containers that merely look alike, such as the lines of a form, are cards only if a name repeats.
	twins := len(t.named(key)) > maxAnchorSearch ||
		len(t.only(t.named(key), func(e *entry) bool { return e.info == t.entries[i].info && e.key != "" })) > 1
	for a, tried := t.parent(i), 0; a > 0 && tried < maxScopes; a = t.parent(a) {
		e := &t.entries[a]
		if !e.is(item) && (!twins || !t.isCard(a)) {
			continue
		}
		tried++
		for _, anchor := range t.anchors(a) {
			if fold(anchor) == key {
				break // It is known by this very node, as an entry of a menu is.
			}
			inItem = inItem || e.is(item)
			scopes := []Locator{{Role: e.info.plain, Has: anchor}}
			if !e.is(item) {
				scopes = append(scopes, Locator{Has: anchor})
			}
			for _, l := range scopes {
				if t.findsOnly(l, a) {
					return &l, true
				}
			}
		}
		if e.is(item) && !twins {
			return nil, false
		}
	}
	return nil, inItem
}

// sectionScopes returns one or two locators of the nearest form, dialog or section
// around a node. If it is in none, the one scope is nil.
func (t *Tree) sectionScopes(i int) []*Locator {
	for a, tried := t.parent(i), 0; a > 0 && tried < maxScopes; a = t.parent(a) {
		e := &t.entries[a]
		if e.is(item|tableCell) || e.isControl() || e.key == "" && !e.is(region) && !chosenByAuthor(e.AuthorID) {
			continue
		}
		tried++
		var ways []Locator
		if e.key != "" && len(e.key) <= maxDurableName {
			ways = append(ways, Locator{Role: e.info.plain, Name: oneLine(e.name())})
		}
		if chosenByAuthor(e.AuthorID) {
			ways = append(ways, Locator{ID: e.AuthorID})
		}
		if e.is(region) && e.key == "" {
			ways = append(ways, Locator{Role: e.info.plain})
		}
		var scopes []*Locator
		for _, l := range ways {
			if t.findsOnly(l, a) {
				scopes = append(scopes, &l)
			}
		}
		if scopes != nil {
			return scopes
		}
	}
	return []*Locator{nil}
}

func (l Locator) same(other Locator) bool {
	if l.parts() != other.parts() || l.Nth != nil || other.Nth != nil {
		return false
	}
	if l.Within == nil || other.Within == nil {
		return l.Within == other.Within
	}
	return l.Within.same(*other.Within)
}
