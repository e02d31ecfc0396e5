package atspi

import (
	"image"

	"github.com/godbus/dbus/v5"
)

const (
	maxObjects  = 20_000
	maxDepth    = 200
	maxChildren = 1000
	maxActions  = 16
	maxPath     = 256
	// maxName bounds a name and the like, maxText the content of a field, and maxBytes all the texts of a program.
	maxName  = 16 << 10
	maxText  = 256 << 10
	maxBytes = 32 << 20
)

// mirror is what is known of one program's objects.
type mirror struct {
	// direct is nil if the program is reached through the bus.
	direct *conn
	// unheralded is what the program's toolkit changes with no event.
	unheralded aspect
	gtk3, gtk4 bool
	records    map[string]*record
	lastKey    uint64
	// pass counts the walks.
	pass uint64
}

// record is what is known of one object.
type record struct {
	path string
	key  uint64
	Facts
	extents image.Rectangle
	// sized is set if it takes up room, whether it says where or not.
	sized bool
	// count is its number of children, of which children has the paths of those that are read.
	count    int
	children []string
	// gap is how many children were passed over after the first head of them.
	head, gap int
	// label is the path of what it is labelled by.
	label string
	// described is set while its description is fresh from the cache.
	described bool
	// rowAt is its index and its table's count when its row was read.
	rowAt [2]int
	// masked is set for a field that has been seen to hide its text.
	masked bool
	// foreign is set if it has a child in another program.
	foreign bool
	// stale is what must be read before it is used.
	stale aspect

	// pass is the last walk that reached it, which set the rest.
	pass   uint64
	parent *record
	// index is its place among all of its parent's children.
	index  int
	depth  int
	shown  bool
	unread bool
}

// start fills the mirror from a program's cache. That may lack objects, and its parents are
// not always those that list an object, so the children of each are still asked for.
func (m *mirror) start(view View, items [][]any) {
	m.records, m.gtk3, m.gtk4 = map[string]*record{}, view.Toolkit == "gtk", view.Toolkit == "GTK"
	// Qt and GTK 4 leave out many events, and of an unknown toolkit nothing is assumed.
	if !m.gtk3 && view.Toolkit != "Chromium" && view.Toolkit != "Gecko" {
		m.unheralded = ofStates | ofName | ofChildren | ofText
	}
	for _, item := range items[:min(len(items), maxObjects)] {
		// Qt 5 has the fields of an older protocol.
		if len(item) != 10 {
			continue
		}
		if path := pathOf(arg[[]any](item, 0)); path != rootPath && usable(path) {
			r := m.record(path)
			r.Interfaces, r.Role = interfacesOf(list[string](item, 5)), Role(arg[uint32](item, 7))
			r.Name, r.Description, r.described = clip(arg[string](item, 6), maxName), clip(arg[string](item, 8), maxName), true
			r.States = statesOf(list[uint32](item, 9))
			if r.stale &^= ofKind | ofName | ofStates; arg[int32](item, 4) == 0 {
				r.stale &^= ofChildren
			}
		}
	}
}

// usable reports whether a path may be called. The bus would hang up on a malformed one.
func usable(path string) bool {
	return path != nullPath && len(path) <= maxPath && dbus.ObjectPath(path).IsValid()
}

func (m *mirror) record(path string) *record {
	r := m.records[path]
	if r == nil {
		r = &record{path: path, stale: everything}
		m.renew(r)
		m.records[r.path] = r
	}
	return r
}

// renew makes a record that of another object.
func (m *mirror) renew(r *record) {
	m.lastKey++
	r.key = m.lastKey
}

// take marks what the news has put out of date.
func (m *mirror) take(n news) {
	for path, what := range n.of {
		if r := m.records[path]; r != nil {
			r.described = false
			if r.stale |= what & everything; what&removed != 0 {
				m.remove(r)
			}
		}
	}
	if n.ofAll != 0 {
		for _, r := range m.records {
			if r.stale |= n.ofAll; n.ofAll&ofDetails != 0 {
				r.described, r.rowAt = false, [2]int{}
			}
		}
	}
}

func (m *mirror) remove(r *record) {
	delete(m.records, r.path)
	if r.parent != nil {
		r.parent.stale |= ofChildren
	}
	for _, path := range r.children {
		if child := m.records[path]; child != nil && child.parent == r {
			m.remove(child)
		}
	}
}

// sweep forgets the objects that are no longer anyone's child. Hidden ones keep their keys, as long as there is room.
func (m *mirror) sweep() {
	kept := make(map[string]*record, len(m.records))
	var keep func(path string)
	keep = func(path string) {
		if r := m.records[path]; r != nil && kept[path] == nil && (r.pass == m.pass || len(kept) < 2*maxObjects) {
			kept[r.path] = r
			for _, child := range r.children {
				keep(child)
			}
		}
	}
	keep(rootPath)
	m.records = kept
}

// publish returns the windows that the last walk found.
func (m *mirror) publish(p *Program) []*Object {
	root := m.object(p, m.records[rootPath], nil)
	for _, window := range root.Children {
		window.Parent, window.Unread = nil, window.Unread || root.Unread
	}
	m.sweep()
	return root.Children
}

func (m *mirror) object(p *Program, r *record, parent *Object) *Object {
	o := &Object{Program: p, Path: r.path, Key: r.key, Facts: r.Facts, Extents: r.extents, Parent: parent, Unread: r.unread || r.foreign}
	if r.masked {
		o.Role = RolePassword
	}
	if r.count > maxChildren {
		o.Skipped = r.count - len(r.children)
	}
	if label := m.records[r.label]; label != nil {
		o.Label = label.Name
	}
	for _, path := range r.children {
		if child := m.records[path]; child != nil && child.pass == m.pass && child.parent == r && child.shown {
			o.Children = append(o.Children, m.object(p, child, o))
		}
	}
	return o
}
