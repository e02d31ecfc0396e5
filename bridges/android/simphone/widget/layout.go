package widget

import (
	"image"
	"iter"
	"slices"
	"strings"
)

// Text is set in cells of this size, and a leaf is one line and its padding high.
const (
	CharWidth  = 24
	LineHeight = 48
	leafHeight = 2 * LineHeight
	listHeight = 6 * leafHeight // of a scroller that is given no room to fill
)

// shown returns the children that take up room.
func (v *View) shown() []*View {
	return slices.DeleteFunc(slices.Clone(v.Children), func(c *View) bool { return c.Gone })
}

// all yields v and the views shown within it, in order.
func (v *View) all() iter.Seq[*View] {
	return func(yield func(*View) bool) { v.walk(yield) }
}

func (v *View) walk(yield func(*View) bool) bool {
	return yield(v) && !slices.ContainsFunc(v.Children, func(c *View) bool { return !c.Gone && !c.walk(yield) })
}

// NaturalHeight returns the height that v asks for.
func (v *View) NaturalHeight() (h int) {
	switch {
	case v.Height > 0:
		return v.Height
	case v.kind == scroller, v.kind == recycler:
		return listHeight
	case v.kind == field && v.MultiLine:
		return 3 * leafHeight
	case v.kind == field, v.kind == spinner:
		return leafHeight
	case v.kind < column && len(v.Children) == 0:
		return leafHeight + LineHeight*strings.Count(v.Text, "\n")
	}
	for _, c := range v.shown() {
		if v.kind == column {
			h += c.NaturalHeight()
		} else {
			h = max(h, c.NaturalHeight())
		}
	}
	return h
}

// fills reports whether v takes the room that its column has left.
func (v *View) fills() bool {
	return v.Height == 0 && (v.kind == scroller || v.kind == recycler || slices.ContainsFunc(v.shown(), (*View).fills))
}

func (v *View) layOut(frame image.Rectangle) {
	if v.frame = frame; v.Live != nil {
		v.Text = v.Live()
	}
	children := v.shown()
	switch v.kind {
	case row, pager:
		width := frame.Dx() / max(1, len(children))
		if v.kind == pager {
			width = frame.Dx() / 3
			v.scrollWithin(width*len(children) - frame.Dx())
		}
		for i, c := range children {
			left := frame.Min.X + i*width - v.scroll
			c.layOut(image.Rect(left, frame.Min.Y, left+width, frame.Max.Y))
		}
	case column, scroller, recycler:
		v.layOutDown(children)
	default:
		for _, c := range children {
			within := frame
			if c.Height > 0 {
				within.Max.Y = frame.Min.Y + c.Height
			}
			c.layOut(within)
		}
	}
}

func (v *View) layOutDown(children []*View) {
	spare, fillers := v.frame.Dy(), 0
	for _, c := range children {
		if v.kind == column && c.fills() {
			fillers++
		} else {
			spare -= c.NaturalHeight()
		}
	}
	if v.scrolls() {
		v.scrollWithin(-spare)
	}
	top := v.frame.Min.Y - v.scroll
	for _, c := range children {
		height := c.NaturalHeight()
		if fillers > 0 && c.fills() {
			height = max(0, spare/fillers)
		}
		c.layOut(image.Rect(v.frame.Min.X, top, v.frame.Max.X, top+height))
		top += height
	}
}

func (v *View) scrollWithin(limit int) {
	v.limit = max(0, limit)
	v.scroll = max(0, min(v.scroll, v.limit))
}

// reveal scrolls whatever holds target, within v, until it is in sight.
func (v *View) reveal(target *View) bool {
	if v == target {
		return true
	}
	if !slices.ContainsFunc(v.shown(), func(c *View) bool { return c.reveal(target) }) {
		return false
	}
	v.layOut(v.frame)
	if t, f := target.frame, v.frame; v.kind == pager {
		v.scroll += max(0, t.Max.X-f.Max.X) + min(0, t.Min.X-f.Min.X)
	} else if v.scrolls() {
		v.scroll += max(0, t.Max.Y-f.Max.Y) + min(0, t.Min.Y-f.Min.Y)
	}
	return true
}
