package desktop

import (
	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/uitree"
)

// maxAbsent is how many elements that are out of the tree keep their IDs, in case they are only hidden.
const maxAbsent = 50_000

// identity tells an element from every other that there ever was. The zero one is the root's.
type identity struct {
	program *atspi.Program
	// key is an object's Key.
	key uint64
	// row is set for the row that starts with that object.
	row bool
	// content is the first text of the list item that it is in.
	content string
	// window and pid are those of a window with no accessibility.
	window uint32
	pid    int
}

// identities gives each identity one ID.
type identities struct {
	next func() uitree.ID
	// used has those of the look that is being made, and known those of earlier ones.
	used, known map[identity]uitree.ID
}

func (ids *identities) begin() { ids.used = make(map[identity]uitree.ID, len(ids.used)) }

func (ids *identities) of(key identity) uitree.ID {
	id := ids.known[key]
	if id == 0 {
		id = ids.next()
	}
	ids.used[key] = id
	return id
}

// end forgets the windows that have gone, since X11 gives their numbers to others.
func (ids *identities) end() {
	if ids.known == nil || len(ids.known) > len(ids.used)+maxAbsent {
		ids.known = map[identity]uitree.ID{}
	}
	for key := range ids.known {
		if key.program == nil {
			delete(ids.known, key)
		}
	}
	for key, id := range ids.used {
		ids.known[key] = id
	}
}
