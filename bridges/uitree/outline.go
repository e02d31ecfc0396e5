package uitree

import "strings"

// maxRowNodes is the size of the largest table row that is written on one line.
const maxRowNodes = 64

// line is one line of a snapshot, not yet written.
type line struct {
	// It stands for the positions from at up to end.
	at, end int32
	// parent is the line that it is indented under, or -1.
	parent, depth int32
}

// outline returns the lines of a subtree. The first is that of its root.
func (t *Tree) outline(root int) []line {
	build := func() []line {
		return t.appendLines(make([]line, 0, t.end(root)-root), root, -1)
	}
	if root == 0 {
		return t.whole.get(build)
	}
	return build()
}

func (t *Tree) appendLines(lines []line, i int, parent int32) []line {
	if parent < 0 || t.worthALine(i) {
		l := line{at: int32(i), end: int32(i + 1), parent: parent}
		if parent >= 0 {
			l.depth = lines[parent].depth + 1
		}
		if t.isPlainRow(i) || parent >= 0 && t.isClosedList(i) {
			l.end = t.entries[i].end
			return append(lines, l)
		}
		lines, parent = append(lines, l), int32(len(lines))
	}
	for child := i + 1; child < t.end(i); child = t.end(child) {
		lines = t.appendLines(lines, child, parent)
	}
	return lines
}

// layoutStates say where a node is, and not what it is.
const layoutStates = Offscreen | Covered | Inline | Ordered

// notable reports whether there is more to say of a node than its role and name.
func (t *Tree) notable(i int) bool {
	e := &t.entries[i]
	return e.Actions != 0 || e.is(control) || e.Scroll != nil || e.State&^layoutStates != 0 || e.Value != ""
}

func (t *Tree) worthALine(i int) bool {
	e := &t.entries[i]
	switch {
	case t.notable(i):
		return true
	case e.isText():
		parent := &t.entries[e.parent]
		said := e.key == parent.key || hasLine(parent.Name, e.Name) || t.namesControl(i)
		return e.key != "" && (!said || e.parent == 0) && !t.echoed(i, func(e *entry) bool { return e.is(field | toggle) })
	case e.key != "":
		return true
	case e.is(wrapper):
		return t.isCard(i)
	case e.Role == "listItem":
		return len(e.Children) > 1
	}
	return !t.leaf(i) || e.is(picture) && e.Role != "image" || e.is(tableCell)
}

// namesControl reports whether a text is the name of the control that it is in, under some bare wrappers.
func (t *Tree) namesControl(i int) bool {
	outer := t.parent(i)
	for outer > 0 && t.entries[outer].is(wrapper) && t.entries[outer].key == "" && !t.notable(outer) {
		outer = t.parent(outer)
	}
	return t.entries[outer].isControl() && t.entries[outer].key == t.entries[i].key
}

// hasLine reports whether a name of several lines has some text as one of them.
func hasLine(name, text string) bool {
	if len(name) > maxLocatorBytes || !strings.Contains(name, "\n") {
		return false
	}
	for line := range strings.Lines(name) {
		if strings.TrimSpace(line) == text {
			return true
		}
	}
	return false
}

// isClosedList reports whether a node is the platform's own combo box, with its options out of sight.
func (t *Tree) isClosedList(i int) bool {
	e := &t.entries[i]
	return e.Role == "comboBox" && e.Actions&SetValue != 0 && e.State&Expanded == 0 && !t.leaf(i)
}

// isPlainRow reports whether a node is a table row that can be written on one line.
func (t *Tree) isPlainRow(row int) bool {
	if !t.entries[row].is(tableRow) || t.leaf(row) {
		return false
	}
	nodes := 0
	for i := row + 1; i < t.end(row); i++ {
		e := &t.entries[i]
		if nodes++; nodes > maxRowNodes || e.is(tabular|tableRow) || e.State&Modal != 0 {
			return false
		}
		if t.isClosedList(i) {
			i = t.end(i) - 1
		}
	}
	return true
}

// isHeaderRow reports whether a row holds the names of columns and nothing else.
func (t *Tree) isHeaderRow(row int) bool {
	headers := false
	for cell := range t.children(row) {
		if e := &t.entries[cell]; e.Role == "columnHeader" {
			headers = true
		} else if t.nameKey(cell) != "" {
			return false
		}
	}
	return headers
}
