package atspi

import "image"

// walk is one pass over what a program shows, which reads what the mirror lacks.
type walk struct {
	*pipeline
	*mirror
	// objects and bytes count what it has reached.
	objects, bytes int
}

// setting is what an object's ancestors say of how to read it.
type setting struct {
	// scrolled is set in an area that scrolls, where an object may be out of view and not hidden.
	scrolled bool
	// options is set in a combo box, whose options count while it is closed.
	options bool
	// cells is set in a table, where toolkits make up objects as they are asked and send no events for them.
	cells bool
}

func (w *walk) run() error {
	w.pass++
	root := w.record(rootPath)
	root.pass, root.unread = w.pass, false
	root.stale |= ofChildren
	w.readName(root)
	w.descend(root, setting{})
	if err := w.drain(); err != nil || !w.gtk4 {
		return err
	}
	w.hideTurnedPages()
	return w.drain()
}

// descend visits the children of an object.
func (w *walk) descend(r *record, in setting) {
	w.readChildren(r, func() {
		for i, path := range r.children {
			if w.objects >= maxObjects || w.bytes >= maxBytes || r.depth >= maxDepth {
				r.unread = true
				return
			}
			// An object counts where it is first met, which also ends a cycle.
			if child := w.record(path); child.pass != w.pass {
				w.objects++
				child.pass, child.parent, child.depth, child.shown, child.unread = w.pass, r, r.depth+1, false, false
				if child.index = i; i >= r.head {
					child.index += r.gap
				}
				w.visit(child, in)
			}
		}
	})
}

func (w *walk) visit(r *record, in setting) {
	if r.stale |= w.unheralded; in.cells {
		r.stale |= ofStates | ofName | ofText
	} else if r.depth == 1 {
		r.stale |= ofStates | ofName
	} else if r.Role == RoleButton || in.scrolled {
		// No event tells which button is the default, or what scrolling has brought into view.
		r.stale |= ofStates
	}
	if w.unheralded != 0 && (r.Role == RoleText || r.Role == RolePassword) {
		// No event tells that a field now hides its text.
		r.stale |= ofKind
	}
	w.then(func() {
		w.readKind(r)
		w.readStates(r)
	}, func() {
		switch {
		case r.States.Has(Defunct):
		case w.gtk4 && (r.depth > 1 || r.Role != RoleFrame):
			// Before 4.10 only plain windows are Showing, not even dialogs. A page that was never opened is Visible, but has no size.
			w.then(func() { w.readExtents(r) }, func() {
				if r.States.Has(Visible) && (!r.extents.Empty() || r.Role == RoleScrollBar || r.parent.Role == RoleScrollBar) {
					w.show(r, in)
				}
			})
		case r.States.Has(Showing):
			w.readExtents(r)
			w.show(r, in)
		case in.options || in.cells:
			r.extents = image.Rectangle{}
			w.show(r, in)
		case in.scrolled && r.States.Has(Visible) && r.Role != RoleScrollBar:
			w.then(func() { w.readExtents(r) }, func() {
				if r.sized && r.parent.mayScrollAway() {
					w.show(r, in)
				}
			})
		}
	})
}

// mayScrollAway reports whether a child that is not Showing may only be out of view. GTK 3 has
// the same states for that and for what is in another page, a closed menu or a folded box.
func (r *record) mayScrollAway() bool {
	return r.sized && r.Role != RoleMenu && (r.Role != RolePageTab || r.States.Has(Selected))
}

// then runs next once the calls that first adds have their answers, and so at once if it adds none.
func (w *walk) then(first, next func()) {
	before := len(w.calls)
	if first(); len(w.calls) == before {
		next()
	} else {
		w.after(next)
	}
}

// show reads the rest of an object that is not hidden.
func (w *walk) show(r *record, in setting) {
	r.shown = true
	w.then(func() { w.readName(r) }, func() { w.readText(r) })
	w.readValue(r)
	if r.due(ofDetails) {
		w.readDetails(r)
	} else if !w.gtk3 && (r.Role == RoleButton || r.Role == RoleToggleButton) {
		// A tooltip changes with no event, and is all the name that a button with an icon has.
		w.readDescription(r)
	}
	if r.Role == RoleComboBox && r.Interfaces.Has(HasSelection) {
		w.ask(r.path, "Selection.GetSelectedChild", func(a []any) { r.Chosen = clip(pathOf(arg[[]any](a, 0)), maxPath) }, int32(0))
	}
	if r.parent.Interfaces.Has(HasTable) {
		w.readRow(r)
	}
	if label := w.records[r.label]; label != nil {
		w.readName(label)
	}
	w.bytes += len(r.Name) + len(r.Description) + len(r.Text)
	if r.Role == RolePassword {
		r.children = nil
		return
	}
	in.scrolled = in.scrolled || r.Role == RoleScrollPane || r.Role == RoleViewport || r.Role == RoleDocumentWeb
	in.options = in.options || r.Role == RoleComboBox
	if in.cells = r.Interfaces.Has(HasTable) || in.cells && r.Role == RoleTableCell; r.Interfaces.Has(HasTable) {
		r.stale |= ofChildren
	}
	w.descend(r, in)
}
