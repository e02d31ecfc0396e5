package uitree

// doubt says why the one match of the first locator may be another element, or returns "".
func (q inquiry) doubt(i int32) string {
	by := q.support(i)
	for _, w := range q.others {
		switch {
		case len(w.found) != 1 || w.found[0] == i:
		case q.standsFor(i, w.found[0]):
			return ""
		case w.ID != "" && by.nameInScope && contrary(q.name, q.shownName(int(w.found[0]))):
			// The id has gone to something that is plainly not the element.
		case w.ID != "" || w.Name != "":
			return "an alternative finds another element"
		}
	}
	for _, w := range q.others {
		// A section may be renamed or dropped, and an element that keeps its id may leave it.
		if w.Within != nil && !q.inside(i, *w.Within) && (w.Within.Has != "" || !by.id && len(q.places(*w.Within)) > 0) {
			return "that is not in " + w.Within.String()
		}
	}
	// An id alone proves no more here than it does among the alternatives.
	if now := q.shownName(int(i)); q.first.ID != "" && q.first.Name == "" && q.name != "" && q.entries[i].isControl() &&
		fold(now) != fold(q.name) && !alike(q.name, now) && (!by.place || contrary(q.name, now)) {
		return "its name was " + brief(q.name)
	}
	return ""
}

// standsFor reports whether an action on one node works another: a label or wrapper
// does its field, and a part its control or the area that scrolls it.
func (t *Tree) standsFor(i, other int32) bool {
	e, meant := &t.entries[i], &t.entries[other]
	if other < i && i < meant.end {
		return meant.Scroll != nil || meant.isControl() && !e.isControl()
	}
	return meant.is(field|toggle) && !e.isControl() && (i < other && other < e.end || t.nameKey(int(i)) == meant.key)
}
