package desktop

import (
	"cmp"
	"slices"

	"agentkit/bridges/desktop/atspi"
	"agentkit/bridges/uitree"
)

// simplify takes out of an element what only its toolkit needs. It returns the
// element, or what is in it if it adds nothing to that.
func (b *builder) simplify(e *element) []*element {
	n := &e.node
	if n.State&uitree.Partial != 0 {
		n.Description = "only the part in view is listed"
	} else if n.Scroll != nil && slices.ContainsFunc(e.children, func(inner *element) bool { return inner.node.State&uitree.Partial != 0 }) {
		n.State |= uitree.Partial
	}
	if b.window.gtk4() && (n.Role == "listItem" || n.Role == "listBoxOption" || n.Role == "row") {
		// A list uses the widgets of a row again for other data.
		if texts := textsIn(e.object); texts != nil {
			e.all(func(inner *element) { inner.key.content = texts[0] })
		}
	}
	switch {
	case e.object.Parent == nil:
	case n.Role == "comboBox":
		b.comboBox(e)
	case n.Role == "listBox":
		n.Actions |= uitree.SetValue
	case n.Role == "tabList":
		return tabs(e)
	case n.Role == "table" || n.Role == "treeGrid":
		rows(e)
	case n.Role == "button" && !slices.Contains(e.object.Actions, "click") && len(e.children) > 0 && e.children[0].node.Role == "button" && b.window.gtk4():
		// GTK 4's menu button is a button around the real one and its menu.
		e.children[0].node.State = e.children[0].node.State&^(uitree.Checked|uitree.Unchecked) | n.State&(uitree.Expanded|uitree.Collapsed)
		if inner := &e.children[0].node; inner.Description == "" && inner.Name != e.object.Description {
			inner.Description = e.object.Description
		}
		return e.children
	case isPressed(n.Role) || isTextField(n.Role) || n.Role == "listBoxOption" && n.Name != "":
		e.children = slices.DeleteFunc(e.children, func(inner *element) bool {
			if n.Name == "" && inner.node.Role == "image" && isPressed(n.Role) {
				n.Name = inner.node.Name
			}
			return inner.node.Role == "image" && inner.node.Actions == 0 || inner.node.Role == "label" && inner.node.Name == n.Name
		})
	case n.Role == "label" || n.Role == "image":
		if n.Name == "" && n.Description == "" && n.Actions == 0 {
			return e.children
		}
	case n.Role == container || n.Role == "scrollView" || n.Role == "group":
		switch {
		case n.Scroll != nil:
			n.Role = "scrollView"
		case len(e.children) == 0 && n.State&(uitree.Unread|uitree.Partial) == 0 && n.Bounds.Y1-n.Bounds.Y0 <= b.window.scale && n.State&uitree.Offscreen == 0:
			return nil // it is folded away
		case n.Name != "" && len(e.children) == 0 && e.object.Interfaces.Has(atspi.HasText):
			n.Role = "label"
		case n.Name != "" || n.State&(uitree.Modal|uitree.Unread|uitree.Partial) != 0:
			n.Role = "group"
		case n.Actions == 0 && b.focus != e:
			return e.children
		}
	}
	return []*element{e}
}

// comboBox puts the options right below a combo box, and the chosen one in its value.
func (b *builder) comboBox(e *element) {
	n := &e.node
	var options, fields []*element
	open := false
	for _, child := range e.children {
		child.all(func(inner *element) {
			switch role := inner.node.Role; {
			case role == "menuItem" || role == "listBoxOption" || role == "listItem" || role == "cell":
				options = append(options, inner)
				// Qt says that the options are showing even while the list is closed.
				open = open || inner.surface != e.surface || e.surface == nil && (e.object.States.Has(atspi.Expanded) ||
					role == "menuItem" && !inner.visible.Empty())
			case isTextField(role):
				fields = append(fields, inner)
			case b.focus == inner:
				b.focus = e
			}
			if n.State |= inner.node.State & (uitree.Unread | uitree.Partial); inner.node.Scroll != nil {
				e.list = inner
			}
		})
	}
	own := n.Name
	// Toolkits give the chosen option as the name.
	if n.Name = e.object.Label; slices.ContainsFunc(options, func(o *element) bool { return o.node.Name == e.object.Name }) {
		n.Value = e.object.Name
	} else {
		n.Name = cmp.Or(e.object.Label, own)
	}
	if b.window.gtk4() && len(fields) == 0 && len(e.object.Children) > 0 {
		// GTK 4 has the choice only as the label of a button.
		n.Value = cmp.Or(n.Value, textIn(e.object.Children[0]))
	}
	for _, option := range options {
		if option.node.Role, option.children = "menuListOption", nil; !open {
			option.node.State |= uitree.Offscreen
			option.node.Bounds, option.visible = uitree.Rect{}, uitree.Rect{}
		}
		if option.object != nil && option.object.Path == e.object.Chosen || n.Value == "" && option.node.State&uitree.Selected != 0 {
			n.Value = option.node.Name
		}
	}
	if len(fields) > 0 {
		n.Value, n.Description = fields[0].node.Value, cmp.Or(n.Description, "takes typed text")
	}
	for _, option := range options {
		if option.node.State &^= uitree.Selected; option.node.Name == n.Value {
			option.node.State |= uitree.Selected
		}
	}
	if n.State &^= uitree.Expanded | uitree.Collapsed; open {
		if n.State |= uitree.Expanded; e.list != nil {
			n.Scroll = e.list.node.Scroll
		}
	}
	if e.children = slices.Concat(fields[:min(len(fields), 1)], options); len(options) > 0 && !b.window.gtk4() {
		n.Actions |= uitree.SetValue
	}
}

// inReadingOrder sorts the children of a grid, which GTK lists as they were added or the other way round.
func inReadingOrder(layers []layer) {
	if slices.ContainsFunc(layers, func(l layer) bool { return l.bounds.Empty() }) {
		return
	}
	slices.SortStableFunc(layers, func(a, b layer) int { return cmp.Compare(a.bounds.Y0, b.bounds.Y0) })
	for len(layers) > 0 {
		n, bottom := 1, layers[0].bounds.Y1
		for ; n < len(layers) && layers[n].bounds.Y0 < bottom; n++ {
			bottom = min(bottom, layers[n].bounds.Y1)
		}
		slices.SortStableFunc(layers[:n], func(a, b layer) int { return cmp.Compare(a.bounds.X0, b.bounds.X0) })
		layers = layers[n:]
	}
}

// tabs returns a list of tabs, and after it the page that GTK 3 has inside its tab.
func tabs(list *element) []*element {
	var pages []*element
	for _, tab := range list.children {
		if tab.node.Role == "tab" {
			// Qt tells the current tab only by giving the list its name.
			if tab.node.Name == list.node.Name && list.node.Name != "" {
				tab.node.State, list.node.Name = tab.node.State|uitree.Selected, ""
			}
			tab.children = slices.DeleteFunc(tab.children, func(inner *element) bool {
				if tab.node.Bounds.Contains(inner.node.Bounds.Center()) {
					return inner.node.Role == "label" && inner.node.Name == tab.node.Name
				}
				pages = append(pages, inner)
				return true
			})
		}
	}
	if list.window.gtk4() && list.node.Name == "Tab list" {
		list.node.Name = ""
	}
	if !slices.ContainsFunc(list.children, func(tab *element) bool { return tab.node.Name != "" || !tab.node.Bounds.Empty() }) {
		return pages // the tabs are not shown
	}
	return append([]*element{list}, pages...)
}

// rows groups the cells of a table, which toolkits list one after another.
func rows(table *element) {
	cells := table.children
	table.children = nil
	var row *element
	for _, cell := range cells {
		if role := cell.node.Role; role != "cell" && role != "columnHeader" && role != "rowHeader" {
			table.children, row = append(table.children, cell), nil
			continue
		}
		if row == nil || startsRow(row.children[len(row.children)-1], cell) {
			row = &element{node: uitree.Node{Role: "row", State: uitree.Offscreen}, window: cell.window, surface: cell.surface, key: cell.key}
			row.key.row = true
			table.children = append(table.children, row)
		}
		row.children = append(row.children, cell)
		if cell.node.Role == "rowHeader" {
			continue
		}
		row.node.Bounds, row.visible = union(row.node.Bounds, cell.node.Bounds), union(row.visible, cell.visible)
		row.node.State = row.node.State&(cell.node.State|^uitree.Offscreen) | cell.node.State&uitree.Selected
	}
	for _, row := range table.children {
		// Qt gives a row's header the place that it had before any scrolling.
		if len(row.children) > 1 && row.children[0].node.Role == "rowHeader" {
			header := row.children[0]
			header.node.Bounds.Y0, header.node.Bounds.Y1 = row.node.Bounds.Y0, row.node.Bounds.Y1
			header.visible = header.node.Bounds.Intersect(table.visible)
			header.node.State = header.node.State&^uitree.Offscreen | row.node.State&uitree.Offscreen
		}
	}
	if table.object.Skipped > 0 {
		// What was read may start and end in the middle of a row.
		table.children = slices.DeleteFunc(table.children, func(row *element) bool { return row.node.State&uitree.Offscreen != 0 })
	}
}

// startsRow reports whether a cell is in another row than the one before. Qt does not know the row of a row's header.
func startsRow(before, cell *element) bool {
	return cell.node.Role == "rowHeader" || before.node.Role != "rowHeader" && before.object.Row != cell.object.Row
}

func union(a, b uitree.Rect) uitree.Rect {
	if a.Empty() {
		return b
	} else if b.Empty() {
		return a
	}
	return uitree.Rect{X0: min(a.X0, b.X0), Y0: min(a.Y0, b.Y0), X1: max(a.X1, b.X1), Y1: max(a.Y1, b.Y1)}
}
