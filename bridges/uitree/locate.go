package uitree

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxDurableName is the longest text that is taken for a name and not for content.
	maxDurableName = 160
	// These bound the search for a scope, so that it does not grow with the tree.
	maxScopes       = 8
	maxAnchorSearch = 64
	maxAnchors      = 4
	// maxAnchorUses allows for a card whose picture, heading and link all bear its name.
	maxAnchorUses = 8
)

// Locate returns the most durable locator that finds only this node, or the zero
// Locator if id is not in the tree. It goes by role and name, then by an id that an
// author chose, then by what the node is in, and last by position. It never uses a field's value.
func (t *Tree) Locate(id ID) Locator {
	i, ok := t.at(id)
	if !ok {
		return Locator{}
	}
	own := t.ownLocators(i)
	for _, l := range own {
		if t.findsOnly(l, i) {
			return l
		}
	}
	own = append(own, Locator{Role: t.entries[i].info.plain})
	var nearest *Locator
	for scope := range t.scopes(i) {
		for _, l := range own {
			if l.Within = scope; t.findsOnly(l, i) {
				return l
			}
		}
		nearest = cmp.Or(nearest, scope)
	}
	if k := slices.IndexFunc(own, func(l Locator) bool { return l.Name != "" }); k >= 0 {
		if l, ok := t.numbered(own[k], nearest, i); ok {
			return l
		}
	}
	l, _ := t.numbered(own[len(own)-1], nearest, i) // The bare role cannot miss.
	return l
}

// numbered adds to a locator which of its matches i is, if it is one.
func (t *Tree) numbered(l Locator, scope *Locator, i int) (_ Locator, ok bool) {
	l.Within = scope
	found := t.matches(l)
	nth, ok := slices.BinarySearch(found, int32(i))
	if len(found) > 1 {
		l.Nth = &nth
	}
	return l, ok
}

func (t *Tree) matches(l Locator) []int32 {
	found, _ := t.find(l, nil) // One that is refused finds nothing, and is passed over.
	return found
}

func (t *Tree) findsOnly(l Locator, i int) bool {
	// A name that many share needs no search to be ruled out.
	if l.Within == nil && len(t.named(fold(l.Name))) > maxAnchorSearch {
		return false
	}
	found := t.matches(l)
	return len(found) == 1 && int(found[0]) == i
}

// ownLocators returns the ways to tell a node by itself, best first.
func (t *Tree) ownLocators(i int) []Locator {
	e := &t.entries[i]
	role := e.info.plain
	var byName, byID, byRole, byContent []Locator
	if key := t.nameKey(i); key != "" && len(key) <= maxDurableName && (e.isControl() || !t.inField(i)) {
		byName = []Locator{{Role: role, Name: oneLine(t.shownName(i))}}
	}
	if chosenByAuthor(e.AuthorID) {
		byID = []Locator{{ID: e.AuthorID}, {Role: role, ID: e.AuthorID}}
	}
	if e.key != "" && (e.isControl() || e.is(region|picture)) && e.Role != "rootWebArea" {
		return append(byName, byID...)
	}
	// What is left is known by its content, which is what changes.
	switch {
	case e.is(region) || e.Role == "alert" || e.Role == "status" || e.Role == "log" || e.Role == "timer":
		byRole = []Locator{{Role: role}}
	case e.is(item) || t.isCard(i):
		for _, anchor := range t.anchors(i) {
			if byContent = append(byContent, Locator{Role: role, Has: anchor}); !e.is(item) {
				byContent = append(byContent, Locator{Has: anchor})
			}
		}
	}
	if e.key == "" && !e.is(item|wrapper|tableCell) && len(e.Children) > 1 {
		byName = nil
	}
	return slices.Concat(byID, byRole, byContent, byName)
}

// scopes yields locators that each find just one of the nodes around i, nearest first.
func (t *Tree) scopes(i int) iter.Seq[*Locator] {
	return func(yield func(*Locator) bool) {
		tried := 0
		for a := t.parent(i); a > 0 && tried < maxScopes; a = t.parent(a) {
			e := &t.entries[a]
			if e.key == "" && e.AuthorID == "" && !e.is(item|region) && !t.isCard(a) {
				continue
			}
			tried++
			for _, l := range t.ownLocators(a) {
				if t.findsOnly(l, a) {
					if !yield(&l) {
						return
					}
					break
				}
			}
		}
	}
}

// anchors returns rare texts in an item: headings first, and bare numbers, which may be counts or prices, last.
func (t *Tree) anchors(holder int) []string {
	var ranked [3][]string
	for i := holder + 1; i < min(t.end(holder), holder+maxAnchorSearch); i++ {
		e := &t.entries[i]
		if e.is(field) {
			i = t.end(i) - 1
			continue
		}
		if e.key == "" || len(e.key) > maxDurableName || len(t.named(e.key)) > maxAnchorUses {
			continue
		}
		rank := 1
		if e.Role == "heading" || e.Role == "rowHeader" {
			rank = 0
		} else if !strings.ContainsFunc(e.key, unicode.IsLetter) || e.isControl() && e.Role != "link" {
			rank = 2
		}
		ranked[rank] = append(ranked[rank], oneLine(e.Name))
	}
	all := slices.Concat(ranked[:]...)
	// A text that other items have too goes behind those that are this one's alone.
	shared := func(text string) bool {
		uses := t.named(fold(text))
		return len(uses) == 0 || int(uses[0]) < holder || int(uses[len(uses)-1]) >= t.end(holder)
	}
	var own, common []string
	for _, text := range all {
		if shared(text) {
			common = append(common, text)
		} else {
			own = append(own, text)
		}
	}
	all = slices.Concat(own, common)
	return all[:min(len(all), maxAnchors)]
}

// chosenByAuthor reports whether an id looks written by a person. One with a number
// in it may be a counter, as in ember123, mat-input-4 or a list's row-2, or a hash.
func chosenByAuthor(id string) bool {
	if _, name, android := strings.Cut(id, ":id/"); android {
		return name != ""
	}
	if id == "" || len(id) > 64 || strings.ContainsAny(id, ":«»") || strings.HasPrefix(strings.ToLower(id), "_r_") {
		return false
	}
	// One digit that ends a word is usual in a chosen name: address2.
	stem := id
	if last := len(id) - 1; last >= 4 && unicode.IsDigit(rune(id[last])) && unicode.IsLetter(rune(id[last-1])) {
		stem = id[:last]
	}
	return stem != "ember" && !strings.ContainsFunc(stem, unicode.IsDigit)
}
