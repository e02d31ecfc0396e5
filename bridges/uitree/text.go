package uitree

import (
	"strings"
	"unicode/utf8"
)

// Text returns the visible text of a node and all below it, with a line for each
// node that is not [Inline]. The values of fields and the names of pictures are not text.
func (t *Tree) Text(id ID) string {
	if i, ok := t.at(id); ok {
		return t.text(i)
	}
	return ""
}

func (t *Tree) text(i int) string {
	return t.texts.get(func() *runningText { return t.run(false) }).of(i)
}

func (t *Tree) foldedText() *runningText {
	return t.keys.get(func() *runningText { return t.run(true) })
}

// runningText is all of a tree's text, in which that of each node is one stretch.
type runningText struct {
	all     string
	stretch [][2]int
}

func (r *runningText) of(i int) string { return r.all[r.stretch[i][0]:r.stretch[i][1]] }

func (t *Tree) run(folded bool) *runningText {
	w := textWriter{t: t, folded: folded, stretch: make([][2]int, len(t.entries))}
	size := 0
	for i := range t.entries {
		size += len(t.entries[i].key) + 2
	}
	w.all.Grow(size)
	w.node(0)
	return &runningText{w.all.String(), w.stretch}
}

type textWriter struct {
	t       *Tree
	folded  bool
	all     strings.Builder
	stretch [][2]int
	newLine bool
}

// node writes a subtree, and returns where its text starts, or -1 if it has none.
func (w *textWriter) node(i int) int {
	e, from := &w.t.entries[i], -1
	if e.State&Inline == 0 && (i == 0 || w.t.parent(i) != i-1) {
		w.newLine = true
	}
	if e.is(field) {
		return from
	}
	for child := i + 1; child < int(e.end); child = w.t.end(child) {
		if start := w.node(child); from < 0 {
			from = start
		}
	}
	if from < 0 && w.t.showsName(i) {
		from = w.write(e)
	}
	if from >= 0 {
		w.stretch[i] = [2]int{from, w.all.Len()}
	}
	return from
}

func (w *textWriter) write(e *entry) int {
	text := e.Name
	if w.folded {
		text = e.key
	}
	if w.all.Len() > 0 {
		last, _ := utf8.DecodeLastRuneInString(w.all.String())
		first, _ := utf8.DecodeRuneInString(text)
		switch {
		case w.folded:
			w.all.WriteString(wordGap(last, first))
		case w.newLine:
			w.all.WriteByte('\n')
		default:
			w.all.WriteString(inlineGap(last, first))
		}
	}
	w.newLine = false
	w.all.WriteString(text)
	return w.all.Len() - len(text)
}

// showsName reports whether a node with no text below it has its name on the screen.
func (t *Tree) showsName(i int) bool {
	e := &t.entries[i]
	return e.key != "" && !e.is(field|region|picture) && (!e.is(toggle) || !t.echoed(i, (*entry).isText))
}

// echoed reports whether a node right beside i has the same name, and is of some sort.
func (t *Tree) echoed(i int, sort func(*entry) bool) bool {
	for _, other := range [...]int{i - 1, t.end(i)} {
		if other >= 0 && other < len(t.entries) && t.entries[other].key == t.entries[i].key && sort(&t.entries[other]) {
			return true
		}
	}
	return false
}

// inField reports whether a node is part of a field's value, or an option of a combo box.
func (t *Tree) inField(i int) bool {
	for i = t.parent(i); i >= 0; i = t.parent(i) {
		if t.entries[i].is(field) {
			return true
		}
	}
	return false
}
