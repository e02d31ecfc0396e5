package uitree

import (
	"slices"
	"strings"
)

// named returns the nodes with a folded name, or with no name and that text.
func (t *Tree) named(key string) []int32 {
	return t.names.get(func() map[string][]int32 { return t.index(len(t.entries)/2, t.nameKey) })[key]
}

func (t *Tree) nameKey(i int) string {
	if key := t.entries[i].key; key != "" {
		return key
	}
	// No locator could hold a longer one, even where folding lengthens it.
	if key := t.foldedText().of(i); len(key) <= 4*maxLocatorBytes {
		return key
	}
	return ""
}

// withAuthorID finds an Android resource id, such as com.example:id/save, also without its package.
func (t *Tree) withAuthorID(id string) []int32 {
	short := func(id string) string {
		if _, name, android := strings.Cut(id, ":id/"); android {
			return name
		}
		return id
	}
	found := t.authorIDs.get(func() map[string][]int32 {
		return t.index(0, func(i int) string { return short(t.entries[i].AuthorID) })
	})[short(id)]
	if short(id) == id {
		return found
	}
	return t.only(found, func(e *entry) bool { return e.AuthorID == id })
}

func (t *Tree) index(size int, keyOf func(int) string) map[string][]int32 {
	index := make(map[string][]int32, size)
	// Most keys occur once, so their lists of one share an allocation.
	singles := make([]int32, len(t.entries))
	for i := range t.entries {
		key := keyOf(i)
		if key == "" {
			continue
		}
		if list := index[key]; list != nil {
			index[key] = append(list, int32(i))
		} else {
			singles[i] = int32(i)
			index[key] = singles[i : i+1 : i+1]
		}
	}
	return index
}

// holders returns, for each node with a name, the nearest one around it that has one
// of some roles. With no roles, that is its row, item or card.
func (t *Tree) holders(key string, roles *roleSet) []int32 {
	var found []int32
	named := t.named(key)
	for k, i := range named {
		if k+1 < len(named) && named[k+1] < t.entries[i].end {
			continue // It only wraps the next.
		}
		holder := t.parent(int(i))
		if roles == nil {
			holder = t.itemAround(int(i))
		}
		for roles != nil && holder >= 0 && !roles[t.entries[holder].info.number] {
			holder = t.parent(holder)
		}
		if holder >= 0 && !t.inField(int(i)) {
			found = append(found, int32(holder))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// itemAround returns the nearest row, item or card around a node. Failing that, it
// returns the nearest node that groups it with others, or -1.
func (t *Tree) itemAround(i int) int {
	group := -1
	for i = t.parent(i); i >= 0; i = t.parent(i) {
		e := &t.entries[i]
		if e.is(item) || t.isCard(i) {
			return i
		}
		if group < 0 && len(e.Children) > 1 {
			group = i
		}
		if e.is(region) {
			break
		}
	}
	return group
}

// isCard reports whether a plain container groups some nodes, and is one of several alike.
func (t *Tree) isCard(i int) bool {
	e := &t.entries[i]
	if len(e.Children) < 2 || e.Role != "genericContainer" && e.Role != "group" && e.Role != "section" && e.Role != "layoutTableRow" {
		return false
	}
	return t.repeated(i)
}
