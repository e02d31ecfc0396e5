package uitree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"agentkit/internal/suggest"
)

const (
	maxCandidates = 8
	maxNearMisses = 5
	// maxSpellings bounds how many names are compared with one that may be misspelt.
	maxSpellings = 1000
)

// One returns the only node that a locator matches. Otherwise it refuses as
// [NotFound], with the near misses, or as [Ambiguous], with the candidates.
func (t *Tree) One(l Locator, query Query) (*Node, error) {
	found, err := t.find(l, query)
	switch {
	case err != nil:
		return nil, err
	case len(found) == 0:
		return nil, Refuse(NotFound, "nothing matches %s%s", l, t.whyNot(l, query))
	case len(found) > 1:
		return nil, Refuse(Ambiguous, "%d elements match %s: %s; use a ref, or add role, within or nth", len(found), l, t.list(found, maxCandidates))
	}
	return t.entries[found[0]].Node, nil
}

// Describe returns one line that tells a person which element is meant: button "Pay now".
func (t *Tree) Describe(id ID) string {
	i, ok := t.at(id)
	if !ok {
		return "an element that is gone"
	}
	e := &t.entries[i]
	if name := cmp.Or(t.shownName(i), e.Description); name != "" && (e.key != "" || i > 0) {
		return e.info.plain + " " + brief(name)
	}
	if e.AuthorID != "" {
		return e.info.plain + " with id " + brief(e.AuthorID)
	}
	return e.info.plain
}

// shownName returns what a locator's name is compared with.
func (t *Tree) shownName(i int) string {
	if e := &t.entries[i]; e.key != "" {
		return e.name()
	}
	return strings.ReplaceAll(t.text(i), "\n", " ")
}

func (t *Tree) list(found []int32, limit int) string {
	var parts []string
	for _, i := range found[:min(len(found), limit)] {
		id := t.entries[i].ID
		parts = append(parts, t.Describe(id)+" ["+id.Ref()+"]"+t.context(int(i)))
	}
	if len(found) > limit {
		parts = append(parts, fmt.Sprintf("and %d more", len(found)-limit))
	}
	return strings.Join(parts, ", ")
}

// context says what a node is in, so that two alike can be told apart.
func (t *Tree) context(i int) string {
	for a := t.parent(i); a > 0; a = t.parent(a) {
		e := &t.entries[a]
		if (e.key != "" || e.is(item|region) || t.isCard(a)) && t.nameKey(a) != t.nameKey(i) {
			return " in " + t.Describe(e.ID)
		}
	}
	return ""
}

// whyNot loosens a locator that found nothing, one part at a time.
func (t *Tree) whyNot(l Locator, query Query) string {
	if t == nil {
		return ": the screen is empty"
	}
	try := func(looser Locator) []int32 {
		found, _ := t.find(looser, query) // One that is loosened to nothing finds nothing.
		return found
	}
	if l.Nth != nil {
		l.Nth = nil
		if found := try(l); len(found) > 0 {
			return fmt.Sprintf(": nth counts from 0, and the last match is %d", len(found)-1)
		}
	}
	if l.Within != nil {
		if len(try(*l.Within)) == 0 {
			return fmt.Sprintf(": there is no %s to look in%s", l.Within, t.whyNot(*l.Within, query))
		}
		anywhere := l
		anywhere.Within = nil
		if found := try(anywhere); len(found) > 0 {
			return "; elsewhere: " + t.list(found, maxNearMisses)
		}
	}
	words := cmp.Or(l.Name, l.Text, l.Has, l.Contains)
	anyRole := l
	anyRole.Role = ""
	var near []int32
	if words != "" || l.ID != "" || l.Regex != "" {
		near = try(anyRole)
	}
	if len(near) == 0 && words != "" {
		if near = try(Locator{Role: l.Role, Contains: words}); len(near) == 0 {
			near = t.speltLike(fold(words), l.Role)
		}
	}
	if len(near) > 0 {
		return "; similar: " + t.list(near, maxNearMisses)
	}
	if others := try(Locator{Role: l.Role, Within: l.Within}); l.Role != "" && len(others) > 0 {
		return "; with that role: " + t.list(others, maxNearMisses)
	}
	return ""
}

func (t *Tree) speltLike(key, role string) []int32 {
	wanted, _ := rolesMeant(role) // nil for no role
	var names []string
	for i := 0; i < len(t.entries) && len(names) < maxSpellings; i++ {
		if e := &t.entries[i]; e.key != "" && len(e.key) <= 2*len(key) && (wanted == nil || wanted[e.info.number]) {
			names = append(names, e.key)
		}
	}
	name, ok := suggest.Nearest(key, names)
	if !ok {
		return nil
	}
	return t.narrow(&matcher{name: name}, slices.Clone(t.named(name)), false)
}
