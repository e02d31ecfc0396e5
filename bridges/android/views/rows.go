package views

import "slices"

// arrange works out how an element's children belong together.
func (e *element) arrange() {
	e.band()
	e.label()
}

// band groups children into rows, where several lines each have a text and a control.
// Compose and Flutter report no view for a row that does nothing itself.
func (e *element) band() {
	if !e.view.isVirtual() && !e.view.isScrollView() {
		return
	}
	var banded []*element
	rows := 0
	for rest := e.children; len(rest) > 0; {
		n := 1
		for n < len(rest) && level(rest[0], rest[n]) && rest[0].Bounds.Intersect(rest[n].Bounds).Empty() {
			n++
		}
		if line := rest[:n:n]; slices.ContainsFunc(line, (*element).isText) && slices.ContainsFunc(line, (*element).isControl) {
			banded, rows = append(banded, e.row(line)), rows+1
		} else {
			banded = append(banded, line...)
		}
		rest = rest[n:]
	}
	if rows > 1 {
		e.children = banded
	}
}

func (e *element) row(cells []*element) *element {
	row := e.part("genericContainer", "", cells...)
	row.Bounds = cells[0].Bounds
	for _, cell := range cells {
		r, c := &row.Bounds, cell.Bounds
		r.X0, r.Y0, r.X1, r.Y1 = min(r.X0, c.X0), min(r.Y0, c.Y0), max(r.X1, c.X1), max(r.Y1, c.Y1)
	}
	row.label()
	return row
}

// itemize makes an item of each child of a list. One that has a role of its own keeps it, inside the item.
func (e *element) itemize() {
	if e.view.isVirtual() {
		e.arrange()
	}
	for i, child := range e.children {
		if child.Role == "genericContainer" || child.Role == "group" {
			if len(child.children) > 0 || child.isControl() {
				child.Role = "listItem"
			}
		} else {
			e.children[i] = child.part("listItem", "", child)
		}
	}
}
