package uitree

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Recover is [Tree.One] for a locator that has [Tree.Alternatives]. It turns to them if
// the locator is ambiguous, if they show that its match is another element than the one
// recorded, or if it finds nothing and last says that this is the last look.
//
// It would rather refuse than guess, and then says what each locator found.
func (t *Tree) Recover(l Locator, alternatives []Locator, query Query, last bool) (n *Node, recovered bool, err error) {
	found, err := t.find(l, query)
	if err != nil {
		return nil, false, err
	}
	if len(alternatives) == 0 || t == nil || len(found) == 0 && !last {
		n, err = t.One(l, query)
		return n, false, err
	}
	q := inquiry{Tree: t, query: query, first: witness{l, found}, role: l.Role, name: l.Name}
	for _, other := range alternatives {
		q.others = append(q.others, witness{other, t.matches(other)})
		q.role, q.name = cmp.Or(q.role, other.Role), cmp.Or(q.name, other.Name)
	}
	var doubt string
	if len(found) == 1 {
		if doubt = q.doubt(found[0]); doubt == "" {
			return t.entries[found[0]].Node, false, nil
		}
	}
	i, objection := q.choose()
	switch {
	case objection == "":
		return t.entries[i].Node, true, nil
	case len(found) == 1: // The right one may yet come.
		return nil, false, Refuse(NotFound, "%s finds %s, but %s; %s", l, t.list(found, 1), doubt, q.account(objection))
	}
	_, err = t.One(l, query)
	cause := NotFound
	if len(found) > 1 {
		cause = Ambiguous
	}
	return nil, false, Refuse(cause, "%v; %s", err, q.account(objection))
}

// A witness is a locator with what it finds now.
type witness struct {
	Locator
	found []int32
}

func (w witness) findsOnly(i int32) bool { return len(w.found) == 1 && w.found[0] == i }

// An inquiry weighs the recorded locators of one element against a tree.
type inquiry struct {
	*Tree
	query  Query
	first  witness
	others []witness
	// role and name are the element's as they were recorded, or "".
	role, name string
}

// choose returns the element that the alternatives agree on, or else an objection.
func (q inquiry) choose() (i int32, objection string) {
	k := slices.IndexFunc(q.others, func(w witness) bool { return len(w.found) == 1 })
	if k < 0 {
		return 0, "none finds just one element"
	}
	i = q.others[k].found[0]
	for _, w := range q.others {
		if len(w.found) > 0 && !slices.Contains(w.found, i) {
			return 0, "they disagree"
		}
	}
	return i, cmp.Or(q.unlike(i), q.misplaced(i), q.unproven(i))
}

// unlike objects to an element that is of another sort than the recorded one.
func (q inquiry) unlike(i int32) string {
	e := &q.entries[i]
	if roles, _ := rolesMeant(q.role); roles == nil { // nil for no role
		return "none gives a role"
	} else if !roles[e.info.number] {
		return "it is no " + q.role
	}
	// Only a control may be renamed. Any other text is what the locator asks about.
	content := Locator{Text: q.first.Text, Contains: q.first.Contains, Regex: q.first.Regex, Has: q.first.Has}
	if !e.isControl() {
		content.Name = q.first.Name
	}
	if content != (Locator{}) {
		if content.Role = q.role; !slices.Contains(q.matches(content), i) {
			return "its text is not the one asked for"
		}
	}
	if q.name != "" && contrary(q.name, q.shownName(int(i))) {
		return "its name does not mean what " + brief(q.name) + " does"
	}
	return ""
}

// misplaced objects to an element in another row, item or section than the recorded one.
func (q inquiry) misplaced(i int32) string {
	inSome := false
	for _, w := range append([]witness{q.first}, q.others...) {
		if w.Within == nil {
			continue
		}
		if q.inside(i, *w.Within) {
			inSome = true
		} else if w.Within.picksItem() || len(q.places(*w.Within)) > 0 {
			return "it is not in " + w.Within.String()
		}
	}
	if q.first.Within != nil && !inSome {
		return "it is not in " + q.first.Within.String()
	}
	if slices.Contains(q.first.found, i) {
		if len(q.first.found) == 1 {
			return "none tells it from the recorded one"
		}
		return ""
	}
	// What the first locator finds is passed over only for being in the wrong place.
	for _, rival := range q.first.found {
		if !slices.ContainsFunc(q.others, func(w witness) bool {
			return w.Within != nil && q.inside(i, *w.Within) && !q.inside(rival, *w.Within)
		}) {
			return "either could be meant"
		}
	}
	return ""
}

// unproven objects unless two kinds of locator find the element, or one does and its name is like the old.
func (q inquiry) unproven(i int32) string {
	if by := q.support(i); by.id && by.place || by.name || alike(q.name, q.shownName(int(i))) {
		return ""
	}
	return "one alone is too little, without a like name"
}

// support says which kinds of alternative find only one element.
type support struct{ id, name, nameInScope, place bool }

func (q inquiry) support(i int32) (by support) {
	for _, w := range q.others {
		switch {
		case !w.findsOnly(i):
		case w.ID != "":
			by.id = true
		case w.Name != "":
			by.name, by.nameInScope = true, by.nameInScope || w.Within != nil
		default:
			by.place = true
		}
	}
	return by
}

func (q inquiry) places(scope Locator) []int32 {
	m, err := scope.compile(0)
	if err != nil {
		return nil
	}
	found, _ := q.search(m, q.query, true) // One that is refused finds nothing.
	return found
}

func (q inquiry) inside(i int32, scope Locator) bool {
	return slices.ContainsFunc(q.places(scope), func(a int32) bool { return a < i && i < q.entries[a].end })
}

// picksItem reports whether a scope is one of many alike, for which no other can stand in.
func (l Locator) picksItem() bool {
	return l.Has != "" || l.Text != "" || l.Contains != "" || l.Regex != "" || l.Nth != nil || l.Within != nil && l.Within.picksItem()
}

func (q inquiry) account(objection string) string {
	parts := make([]string, len(q.others))
	for k, w := range q.others {
		parts[k] = fmt.Sprintf("%s finds %s", w.Locator, cmp.Or(q.list(w.found, 2), "nothing"))
	}
	return fmt.Sprintf("the alternatives do not help (%s): %s", objection, strings.Join(parts, "; "))
}
