package views

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLabel is the most characters of a text that is taken for the label of the control beside it.
const maxLabel = 60

// borrowName names an element after the first text in it that is not another control's.
// An icon, a count or the initial in an avatar serves only where there is nothing better.
func (e *element) borrowName() {
	if e.Name != "" {
		return
	}
	best := 0
	var visit func(*element)
	visit = func(outer *element) {
		for _, inner := range outer.children {
			if inner.isWorked() || inner.passing {
				continue
			}
			if rank := inner.rankAsName(); rank > best {
				e.Name, best = inner.says, rank
			}
			visit(inner)
		}
	}
	visit(e)
}

func (e *element) rankAsName() int {
	first, size := utf8.DecodeRuneInString(e.says)
	switch {
	case e.says == "":
		return 0
	case !strings.ContainsFunc(e.says, isWord):
		return 1
	case size == len(e.says) && (unicode.IsUpper(first) || unicode.IsDigit(first)):
		return 2
	case e.Role == "image":
		return 3
	}
	return 4
}

// entitle makes a heading of the first text in a toolbar or a dialog, unless it has one.
func (e *element) entitle() *element {
	title := e.find(func(inner *element) bool { return inner.Role == "heading" })
	if title == nil {
		title = e.firstText()
	}
	if title != nil {
		title.Role, title.Level = "heading", 1
	}
	return title
}

// firstText looks into neither controls nor what scrolls.
func (e *element) firstText() *element {
	for _, inner := range e.children {
		if inner.isText() && inner.Name != "" {
			return inner
		}
		if !inner.isWorked() && inner.Role == "genericContainer" {
			if text := inner.firstText(); text != nil {
				return text
			}
		}
	}
	return nil
}

// label names each field, toggle and slider that has no name after the text next to it.
func (e *element) label() {
	for i, child := range e.children {
		control := child.core()
		if control.Name != "" || !control.isControl() {
			continue
		}
		entry := control.isField() || control.Role == "comboBox" || control.Role == "slider"
		if !entry && !control.isToggle() || control.Role == "terminal" {
			continue
		}
		if i > 0 {
			control.Name = e.children[i-1].labelFor(control, entry)
		}
		if control.Name == "" && !entry && i+1 < len(e.children) {
			control.Name = e.children[i+1].labelFor(control, false)
		}
	}
}

// core returns the one thing that some containers wrap.
func (e *element) core() *element {
	for e.Role == "genericContainer" && !e.isControl() && len(e.children) == 1 {
		e = e.children[0]
	}
	return e
}

// labelFor returns the first text of e, if e holds only text and is level with a control, or just above it.
func (e *element) labelFor(control *element, above bool) string {
	text := e.core()
	if !text.isText() && !e.isWorked() && e.find((*element).isWorked) == nil && level(e, control) {
		text = e.firstText()
	}
	if text == nil || text.Role != "label" || !text.isText() || utf8.RuneCountInString(text.Name) > maxLabel || !hasLetters(text.Name) {
		return ""
	}
	t, c := text.Bounds, control.Bounds
	aligned := min(math.Abs(t.X0-c.X0), math.Abs(t.X1-c.X1)) <= height(t)
	if level(e, control) || above && aligned && t.Y1 <= c.Y0 && c.Y0-t.Y1 <= height(t) {
		return text.Name
	}
	return ""
}

// level reports whether two elements are on one line.
func level(a, b *element) bool {
	return 2*height(a.Bounds.Intersect(b.Bounds)) > min(height(a.Bounds), height(b.Bounds))
}
