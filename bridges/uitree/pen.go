package uitree

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	// maxOptions is how many options of a closed list a bounded snapshot names.
	maxOptions = 12
	// maxIndent keeps a deep tree from spending its bytes on spaces.
	maxIndent = 24
)

// pen writes the lines of a snapshot.
type pen struct {
	t *Tree
	// limit is the most bytes of any one text, or 0.
	limit int
	// bare leaves out the refs, and what the focus, overlays and scrolling change.
	bare bool

	b []byte
	// cut says that the last line has a text that was cut.
	cut bool
}

// textLimit lets one text take an eighth of a snapshot.
func textLimit(maxBytes int) int {
	if maxBytes <= 0 {
		return 0
	}
	return max(maxBytes/8, 40)
}

// line returns a line, indented and with no line end.
func (p *pen) line(l line, depth int32) string {
	p.b, p.cut = p.b[:0], false
	p.add(indent(depth))
	if i := int(l.at); p.t.entries[i].is(tableRow) && l.end > l.at+1 {
		p.row(i)
	} else {
		p.element(i, p.limit)
		if l.end > l.at+1 {
			p.options(i)
		}
	}
	return string(p.b)
}

func indent(depth int32) string { return strings.Repeat("  ", int(min(depth, maxIndent))) }

func (p *pen) add(text string) { p.b = append(p.b, text...) }

func (p *pen) quote(before, text string, limit int) (cut bool) {
	if text != "" {
		p.b, cut = appendQuoted(append(p.b, before...), text, limit)
		p.cut = p.cut || cut
	}
	return cut
}

func (p *pen) element(i, limit int) {
	e := &p.t.entries[i]
	var cut bool
	if e.is(wrapper) && e.Name != "" && p.t.leaf(i) && !p.t.notable(i) {
		cut = p.quote("", e.Name, limit)
	} else {
		p.add(e.info.plain)
		cut = p.quote(" ", e.Name, limit)
	}
	p.details(i, limit, cut)
}

// details writes what follows the name. A text that was cut gets a ref, by which to read the rest.
func (p *pen) details(i, limit int, cut bool) {
	e := &p.t.entries[i]
	focused := e.ID == p.t.focus && i > 0
	if !p.bare && (cut || focused || e.Actions != 0 || e.Scroll != nil || e.is(control|region|picture)) {
		p.add(" [" + e.ID.Ref() + "]")
	}
	if e.Role == "passwordInput" {
		p.add(" password")
	}
	p.quote(" value=", e.Value, limit)
	if r := e.Range; r != nil {
		if e.Value == "" && e.Role != "numberInput" && e.Role != "spinButton" {
			p.add(" value=" + number(r.Now))
		}
		if r.Max > r.Min {
			p.add(" range=" + number(r.Min) + ".." + number(r.Max))
		}
	}
	if e.Level > 0 {
		p.add(" level=" + strconv.Itoa(e.Level))
	}
	for _, state := range (e.State &^ layoutStates).Names() {
		p.add(" " + state)
	}
	p.hints(e, limit)
	if p.bare {
		return
	}
	if e.Scroll != nil {
		p.add(" " + e.Scroll.position())
	}
	if e.State&Covered != 0 && e.isControl() {
		p.add(" covered")
	}
	if focused {
		p.add(" focused")
	}
}

// hints writes what tells more of an element's purpose.
func (p *pen) hints(e *entry, limit int) {
	if e.Value == "" && e.Placeholder != e.Name {
		p.quote(" placeholder=", e.Placeholder, limit)
	}
	if e.Description != e.Name {
		p.quote(" description=", e.Description, limit)
	}
	unnamed := e.key == "" && e.isControl()
	if unnamed {
		p.quote(" id=", e.AuthorID, limit)
	}
	if unnamed || e.Role == "rootWebArea" {
		// An address is a hint, so cutting it loses nothing of the page.
		cut := p.cut
		p.quote(" url=", e.URL, min(limit, 2*briefBytes))
		p.cut = cut
	}
}

func number(x float64) string {
	if math.Abs(x) < 1e15 && x == math.Trunc(x) {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// position gives the pixels scrolled, out of those that can be, or else only the axes.
func (s *Scroll) position() string {
	down := "scroll=" + number(math.Round(s.Y)) + "/" + number(math.Round(s.MaxY))
	across := "scroll_x=" + number(math.Round(s.X)) + "/" + number(math.Round(s.MaxX))
	if s.Unmeasured {
		down, across = "scrollable", "scrollable_x"
	}
	switch {
	case s.MaxX <= 0:
		return down
	case s.MaxY <= 0:
		return across
	}
	return down + " " + across
}

func (p *pen) options(list int) {
	count, before := 0, " options="
	for i := list + 1; i < p.t.end(list); i++ {
		if e := &p.t.entries[i]; e.info.plain == "option" {
			if count++; count <= maxOptions || p.limit == 0 {
				p.b, _ = appendQuoted(append(p.b, before...), e.Name, min(p.limit, briefBytes/2))
				before = ","
			}
		}
	}
	if count > maxOptions && p.limit > 0 {
		p.b = fmt.Appendf(p.b, " (+%d more)", count-maxOptions)
	}
}

func (p *pen) row(row int) {
	t := p.t
	limit := p.limit
	if limit > 0 {
		limit = max(limit/4, 40)
	}
	p.add("row")
	if t.isHeaderRow(row) {
		p.add(" header")
	}
	if e := &t.entries[row]; e.key != "" && e.key != t.foldedText().of(row) {
		p.quote(" ", e.Name, limit)
	}
	p.details(row, limit, false)
	before := ":"
	for cell := range t.children(row) {
		p.add(before)
		before = " |"
		for i := cell; i < t.end(cell); i++ {
			switch e := &t.entries[i]; {
			case i == cell && e.is(tableCell) && !t.notable(i):
				if e.Name != "" && e.key == t.foldedText().of(i) && !t.leaf(i) && t.entries[i+1].key != e.key {
					continue // The name only joins the texts that follow.
				}
				p.details(i, limit, p.quote(" ", e.Name, limit))
			case t.worthALine(i):
				p.add(" ")
				p.element(i, limit)
				if t.isClosedList(i) {
					p.options(i)
					i = t.end(i) - 1
				}
			}
		}
	}
}
