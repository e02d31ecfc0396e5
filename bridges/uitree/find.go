package uitree

import (
	"slices"
	"strings"
)

// Find returns the nodes that a locator matches, in document order. No match is
// no error. query may be nil, on a screen that has no CSS.
func (t *Tree) Find(l Locator, query Query) ([]*Node, error) {
	found, err := t.find(l, query)
	if err != nil {
		return nil, err
	}
	nodes := make([]*Node, len(found))
	for k, i := range found {
		nodes[k] = t.entries[i].Node
	}
	return nodes, nil
}

func (t *Tree) find(l Locator, query Query) ([]int32, error) {
	m, err := l.compile(0)
	if err != nil || t == nil {
		return nil, err
	}
	return t.search(m, query, false)
}

// search returns positions in order. asScope says that they are wanted as places to look in.
func (t *Tree) search(m *matcher, query Query, asScope bool) ([]int32, error) {
	candidates, listed, err := t.candidates(m, query)
	if err != nil {
		return nil, err
	}
	scopes := []int32{-1}
	if m.within != nil {
		if scopes, err = t.search(m.within, query, true); err != nil {
			return nil, err
		}
	}
	var found []int32
	searched := 0
	for _, scope := range scopes {
		from, to := 0, len(t.entries)
		if scope >= 0 {
			from, to = max(int(scope)+1, searched), t.end(int(scope))
		}
		searched = max(searched, to)
		if listed {
			first, _ := slices.BinarySearch(candidates, int32(from))
			for _, i := range candidates[first:] {
				if int(i) >= to {
					break
				}
				if t.fits(m, int(i)) {
					found = append(found, i)
				}
			}
			continue
		}
		for i := from; i < to; i++ {
			if t.fits(m, i) {
				found = append(found, int32(i))
			}
		}
	}
	found = t.narrow(m, found, asScope && m.nth == nil)
	if m.nth == nil {
		return found, nil
	}
	nth := *m.nth
	if nth < 0 {
		nth += len(found)
	}
	if nth < 0 || nth >= len(found) {
		return nil, nil
	}
	return found[nth : nth+1], nil
}

// candidates applies the parts of a locator that list their matches. If it has none, listed is false.
func (t *Tree) candidates(m *matcher, query Query) (positions []int32, listed bool, err error) {
	keep := func(list []int32) {
		if listed {
			list = slices.DeleteFunc(slices.Clone(list), func(i int32) bool {
				_, both := slices.BinarySearch(positions, i)
				return !both
			})
		}
		positions, listed = list, true
	}
	if m.name != "" {
		keep(t.named(m.name))
	}
	if m.id != "" {
		keep(t.withAuthorID(m.id))
	}
	if m.has != "" {
		keep(t.holders(m.has, m.roles))
	}
	if m.css != "" {
		if query == nil {
			return nil, false, Refuse(Malformed, "css works only on a live web page: use role, name, text or id")
		}
		ids, err := query(m.css)
		if err != nil {
			return nil, false, err
		}
		var selected []int32
		for _, id := range ids {
			if i, ok := t.at(id); ok {
				selected = append(selected, int32(i))
			}
		}
		slices.Sort(selected)
		keep(slices.Compact(selected))
	}
	return positions, listed, nil
}

// fits tests the role and the whole text.
func (t *Tree) fits(m *matcher, i int) bool {
	e := &t.entries[i]
	if m.roles != nil && !m.roles[e.info.number] {
		return false
	}
	return m.text == "" || t.foldedText().of(i) == m.text || e.key == m.text && m.roles != nil && e.info.plain == "option"
}

// partly tests contains and regex.
func (t *Tree) partly(m *matcher, i int) bool {
	e := &t.entries[i]
	if m.contains != "" && !strings.Contains(e.key, m.contains) && !strings.Contains(t.foldedText().of(i), m.contains) {
		return false
	}
	if m.regex != nil {
		name, text := e.name(), t.text(i)
		if (name == "" || !m.regex.MatchString(name)) && (text == "" || text == name || !m.regex.MatchString(text)) {
			return false
		}
	}
	// The options of a closed list are not on the screen, so they are found only when asked for.
	return m.roles != nil || m.contains == "" && m.regex == nil || !t.inField(i)
}

// narrow leaves the matches that a person means.
func (t *Tree) narrow(m *matcher, found []int32, asScope bool) []int32 {
	switch {
	case m.text != "" || m.contains != "" || m.regex != nil:
		found = t.innermost(found, func(i int) bool { return t.partly(m, i) }, nil)
		if m.roles == nil {
			found = t.withoutLabels(found)
		}
	case m.name != "" && m.roles != nil:
		found = t.innermost(found, nil, func(e *entry) bool { return e.key != "" })
	case m.name != "":
		if places := t.only(found, isPlace); asScope && places != nil {
			return places
		}
		if controls := t.only(found, (*entry).isControl); controls != nil {
			return t.innermost(controls, nil, nil)
		}
		found = t.innermost(found, nil, nil)
		if named := t.only(found, func(e *entry) bool { return e.key != "" && !e.isText() }); named != nil {
			return named
		}
	}
	return found
}

func isPlace(e *entry) bool { return e.key != "" && len(e.Children) > 0 && e.parent >= 0 }

func (t *Tree) only(found []int32, wanted func(*entry) bool) []int32 {
	var kept []int32
	for _, i := range found {
		if wanted(&t.entries[i]) {
			kept = append(kept, i)
		}
	}
	return kept
}

// innermost keeps, in place, those that pass a test and hold no other that does,
// or are spared. It works outwards, so the long texts around a match are never tested.
func (t *Tree) innermost(found []int32, test func(int) bool, spared func(*entry) bool) []int32 {
	kept := len(found)
	for _, i := range slices.Backward(found) {
		e := &t.entries[i]
		outer := kept < len(found) && found[kept] < e.end
		if (!outer || spared != nil && spared(e)) && (test == nil || test(int(i))) {
			kept--
			found[kept] = i
		}
	}
	return found[kept:]
}

// withoutLabels drops the text that only gives the name of a field that was found too.
func (t *Tree) withoutLabels(found []int32) []int32 {
	labelled := map[string]bool{}
	for _, i := range found {
		if e := &t.entries[i]; e.is(field|toggle) && e.key != "" {
			labelled[e.key] = true
		}
	}
	return slices.DeleteFunc(found, func(i int32) bool { return t.entries[i].isText() && labelled[t.entries[i].key] })
}
