package atspi

import "slices"

// A long list is asked what is there at a grid of so many points.
const across, down = 3, 8

// readChildren runs then once an object's children are known.
func (w *walk) readChildren(r *record, then func()) {
	listed := !r.due(ofChildren) && r.count <= maxChildren
	if listed && (!w.gtk3 || !r.Role.holdsWidgets()) {
		then()
		return
	}
	// The count comes first, since a table asked for its children makes an object of every cell.
	w.get(r.path, "Accessible", "ChildCount", func(a []any) {
		count := int(arg[int32](a, 0))
		if listed && count == r.count {
			then()
			return
		}
		r.count, r.foreign, r.gap = count, false, 0
		switch {
		case r.count <= 0:
			r.children = nil
			then()
		case r.count > maxChildren:
			w.readSome(r, then)
		default:
			w.ask(r.path, "Accessible.GetChildren", func(a []any) {
				w.adopt(r, list[[]any](a, 0))
				if a == nil {
					r.unread, r.stale = true, r.stale|ofChildren
				}
				then()
			})
		}
	})
}

// holdsWidgets reports whether GTK 3 may give an object of a role a child with no event, as packing a box does.
func (r Role) holdsWidgets() bool {
	switch r {
	case RoleFiller, RolePanel, RoleMenu, RoleMenuBar, RoleListBox, RolePageTabList, RoleFrame, RoleDialog, RoleAlert, RoleToolBar, RoleSplitPane:
		return true
	}
	return false
}

// adopt sets the children of an object, each once.
func (w *walk) adopt(r *record, refs [][]any) {
	r.children = nil
	seen := map[string]bool{}
	for _, ref := range refs[:min(len(refs), maxChildren)] {
		switch path, owner := pathOf(ref), arg[string](ref, 0); {
		case !usable(path) || seen[path]:
		case owner != w.program.name && owner != "":
			r.foreign = true
		default:
			seen[path], r.children = true, append(r.children, path)
		}
	}
}

// readSome reads, of very many children, a table's headers and those from the first in view.
func (w *walk) readSome(r *record, then func()) {
	var inView []int
	columns := 0
	if r.Interfaces.Has(HasTable) {
		w.get(r.path, "Table", "NColumns", func(a []any) { columns = min(max(int(arg[int32](a, 0)), 0), maxChildren/4) })
	}
	box := r.extents
	for outer := r.parent; outer != nil && outer.depth > 0; outer = outer.parent {
		if outer.Role == RoleScrollPane {
			box = box.Intersect(outer.extents)
		}
	}
	for i := range across * down {
		x, y := box.Min.X+box.Dx()/(2*across)*(2*(i%across)+1), box.Min.Y+int(int64(box.Dy())*int64(2*(i/across)+1)/(2*down))
		w.ask(r.path, "Component.GetAccessibleAtPoint", func(a []any) {
			if path := pathOf(arg[[]any](a, 0)); usable(path) && path != r.path {
				w.ask(path, "Accessible.GetIndexInParent", func(a []any) {
					if i := int(arg[int32](a, 0)); i > columns && i < r.count {
						inView = append(inView, i)
					}
				})
			}
		}, int32(x), int32(y), w.coordinates())
	}
	w.after(func() {
		w.after(func() {
			from, to := 0, maxChildren/4
			if len(inView) > 0 {
				from, to = slices.Min(inView), slices.Max(inView)
				margin := (to-from)/4 + 2*max(columns, 1)
				from, to = max(from-margin, 0), to+min(margin, r.count-to)
			}
			w.readRange(r, min(columns+1, from), from, from+min(to-from, maxChildren-columns-1), then)
		})
	})
}

// readRange reads the children before head, and those between from and to.
func (w *walk) readRange(r *record, head, from, to int, then func()) {
	var refs [][]any
	r.head, r.gap = head, from-head
	for _, span := range [...][2]int{{0, head}, {from, to}} {
		for i := span[0]; i < span[1]; i++ {
			w.ask(r.path, "Accessible.GetChildAtIndex", func(a []any) { refs = append(refs, arg[[]any](a, 0)) }, int32(i))
		}
	}
	w.after(func() {
		w.adopt(r, refs)
		then()
	})
}
