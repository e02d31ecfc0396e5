package views

import (
	"iter"
	"strings"
	"unicode"

	"agentkit/bridges/uitree"
)

// element is a node of a tree, with what is needed to give it an id and to touch it.
type element struct {
	uitree.Node
	// view is what it was made of. A view may give several elements.
	view     *View
	parent   *element
	children []*element

	// layer orders elements from the lowest. All that is inside one lies above it.
	layer int
	// takes says that a touch stops here, unless something above takes it.
	takes bool
	// says is the text of its own that tells it from others. A field's value and a borrowed name are not.
	says string
	// passing marks a text that only words a state, as a switch's "ON".
	passing bool
}

// all yields e and what is inside it, in document order.
func (e *element) all() iter.Seq[*element] {
	return func(yield func(*element) bool) { e.walk(yield) }
}

func (e *element) walk(yield func(*element) bool) bool {
	if !yield(e) {
		return false
	}
	for _, child := range e.children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// find returns the first element inside e that fits, or nil.
func (e *element) find(fits func(*element) bool) *element {
	for inner := range e.all() {
		if inner != e && fits(inner) {
			return inner
		}
	}
	return nil
}

// within reports whether e is outer or lies inside it.
func (e *element) within(outer *element) bool {
	for ; e != nil; e = e.parent {
		if e == outer {
			return true
		}
	}
	return false
}

// part returns another element for the same view.
func (e *element) part(role uitree.Role, name string, children ...*element) *element {
	return &element{Node: uitree.Node{Role: role, Name: name, Bounds: e.Bounds}, view: e.view, layer: e.layer, says: name, children: children}
}

func (e *element) isControl() bool { return e.Actions != 0 }

func (e *element) isText() bool {
	return (e.Role == "label" || e.Role == "heading") && !e.isControl() && !e.passing
}

func (e *element) isField() bool {
	return e.Actions&uitree.SetValue != 0 || strings.HasSuffix(string(e.Role), "Input")
}

func (e *element) isToggle() bool {
	return e.Role == "switch" || e.Role == "checkBox" || e.Role == "radioButton"
}

func (e *element) isList() bool { return e.Role == "list" || e.Role == "listBox" }

// isArea reports whether the element scrolls, or would with more in it.
func (e *element) isArea() bool { return e.isList() || e.Role == "scrollView" || e.Scroll != nil }

func (e *element) isWorked() bool { return e.isControl() || e.isArea() }

func isWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func hasLetters(text string) bool { return strings.ContainsFunc(text, unicode.IsLetter) }
