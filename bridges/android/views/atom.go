package views

import (
	"encoding/binary"
	"hash/fnv"
)

// key is a digest of some texts and other keys.
type key [16]byte

func (k key) with(texts ...string) key {
	h := fnv.New128a()
	h.Write(k[:])
	for _, text := range texts {
		h.Write(binary.AppendUvarint(nil, uint64(len(text))))
		h.Write([]byte(text))
	}
	h.Sum(k[:0])
	return k
}

func (k key) and(other key) key { return k.with(string(other[:])) }

func (k key) at(numbers ...float64) key {
	var b []byte
	for _, n := range numbers {
		b = binary.AppendVarint(b, int64(n))
	}
	return k.with(string(b))
}

// content is what some elements are and say, without their states, values and places.
type content struct {
	// loose leaves out the readings.
	exact, loose key
	worded       bool
}

// contentOf leaves out what is inside an area in e, which has rows of its own.
func contentOf(e *element) content {
	var c content
	var add func(*element)
	add = func(inner *element) {
		if inner.passing {
			return
		}
		c.exact = c.exact.with(inner.view.Class, inner.AuthorID, inner.says)
		c.loose = c.loose.with(inner.view.Class, inner.AuthorID, withoutReadings(inner.says))
		c.worded = c.worded || hasLetters(inner.says)
		if inner == e || !inner.isArea() {
			for _, child := range inner.children {
				add(child)
			}
		}
	}
	add(e)
	return c
}

// atom is an element that is matched as a whole: a text, a picture, or a control with its texts.
type atom struct {
	*element
	index int
	own   content
	// placed is own together with the rows that the atom is in, and its place in the innermost.
	placed content
	// card is the content of the smallest container that holds other atoms too.
	card key
	// row is the innermost item that a list may recycle, and area what the atom scrolls with. Both may be nil.
	row, area *element
	partner   *atom
}

func (a *atom) scrolls() bool { return a.area != nil && a.area.Scroll != nil }

func (a *atom) listed() bool { return a.area != nil && a.area.isList() }

// faithful reports whether the atom is on both screens, and says the same but for its readings.
func (a *atom) faithful() bool { return a.partner != nil && a.partner.own.loose == a.own.loose }

// page is a window's elements, as they are matched.
type page struct {
	atoms []*atom
	// boxes are the containers, outermost first.
	boxes []box
}

type box struct {
	*element
	// atoms are those inside it.
	from, to int
	around   surroundings
}

// surroundings is what an element inherits from its ancestors.
type surroundings struct {
	rows      content
	row, area *element
	// first is the index of the row's first atom.
	first int
}

func pageOf(root *element) *page {
	p := &page{}
	for _, child := range root.children {
		p.add(child, surroundings{})
	}
	for i := len(p.boxes) - 1; i >= 0; i-- {
		b := p.boxes[i]
		if inside := p.atoms[b.from:b.to]; len(inside) > 1 && len(inside) <= maxButtonTexts {
			var card key
			for _, a := range inside {
				card = card.and(a.own.exact)
			}
			for _, a := range inside {
				if a.card == (key{}) {
					a.card = card
				}
			}
		}
	}
	return p
}

func (e *element) isAtom() bool {
	if e.isArea() {
		return false
	}
	whole := e.isControl() && e.Role != "genericContainer" && e.Role != "listItem" || e.Role == "group" && e.view.Text != ""
	return len(e.children) == 0 || whole && e.find((*element).isWorked) == nil
}

// isRow leaves out the single things in a list of Compose or Flutter, which may be a form
// that is a list only while the keyboard makes it scroll.
func (e *element) isRow() bool {
	return e.parent.isList() && (e.parent.view.isList() || !e.choice().isAtom())
}

func (p *page) add(e *element, s surroundings) {
	if e.isRow() {
		c := contentOf(e)
		// Whatever a row starts with is its title, even a time.
		if title := e.find(func(inner *element) bool { return inner.says != "" && inner.Role != "image" }); title != nil {
			c.loose = c.loose.with(title.says)
		}
		c.loose = c.loose.with(e.says)
		list := e.parent.AuthorID
		s.rows = content{exact: s.rows.exact.with(list).and(c.exact), loose: s.rows.loose.with(list).and(c.loose)}
		s.row, s.first = e, len(p.atoms)
	}
	if e.isAtom() {
		a := &atom{element: e, index: len(p.atoms), own: contentOf(e), row: s.row, area: s.area}
		if a.placed = a.own; s.row != nil {
			nth := float64(a.index - s.first)
			a.placed.exact, a.placed.loose = s.rows.exact.and(a.own.exact).at(nth), s.rows.loose.and(a.own.loose).at(nth)
		}
		p.atoms = append(p.atoms, a)
		return
	}
	i := len(p.boxes)
	p.boxes = append(p.boxes, box{element: e, from: len(p.atoms), around: s})
	if e.isArea() {
		s.area = e
	}
	for _, child := range e.children {
		p.add(child, s)
	}
	p.boxes[i].to = len(p.atoms)
}
