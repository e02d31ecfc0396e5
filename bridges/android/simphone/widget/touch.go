package widget

import (
	"image"
	"math"
	"slices"
	"strings"
	"time"
)

// LongPress is how long a finger must rest for a long press.
const LongPress = 400 * time.Millisecond

const (
	touchSlop = 21 // 8 dp
	// Android's fling, at 420 dpi: the least and greatest speed in pixels a second, and its spline.
	minFling, maxFling = 131, 21000
	flingFriction      = 2043
	flingPower         = 1.736
)

// Stroke is one finger's way: down at From, at rest for Hold, then to To in Move, and up.
type Stroke struct {
	From, To   image.Point
	Hold, Move time.Duration
}

// Touch delivers a stroke that starts in the window.
func (w *Window) Touch(s Stroke) {
	if w.layOut(); w.focus != nil && w.focus.kind != field {
		w.focus = nil // only fields keep the focus in touch mode
	}
	path := w.Root.under(s.From, (*View).takesTouches)
	if len(path) == 0 {
		return
	}
	v, delta := path[0], s.To.Sub(s.From)
	distance := max(abs(delta.X), abs(delta.Y))
	rest := s.Hold + s.Move*touchSlop/time.Duration(max(distance, touchSlop))
	switch long := rest >= LongPress && !v.Disabled; {
	case long && v.Draggable:
		if target := w.Root.under(s.To, func(v *View) bool { return v.OnDrop != nil }); len(target) > 0 {
			target[0].OnDrop(v)
		}
	case long && v.OnLongClick != nil:
		v.OnLongClick()
	case distance > touchSlop && scrollAlong(path, delta, s.Move):
	case s.To.In(v.frame.Inset(-touchSlop)) && !v.Disabled:
		if v.editable() {
			w.focus = v
			v.placeCaret(s.To.Sub(v.frame.Min))
			fire(w.OnEdit)
		}
		w.click(v)
	}
}

// takesTouches is true of a disabled control too, which swallows them.
func (v *View) takesTouches() bool {
	return v.clickable() || v.OnLongClick != nil || v.Draggable || v.scrolls()
}

// under returns the uppermost view at p that takes, followed by its ancestors.
func (v *View) under(p image.Point, takes func(*View) bool) []*View {
	if !p.In(v.frame) {
		return nil
	}
	for _, c := range slices.Backward(v.shown()) {
		if path := c.under(p, takes); path != nil {
			return append(path, v)
		}
	}
	if takes(v) {
		return []*View{v}
	}
	return nil
}

// scrollAlong gives a move to the innermost scroller of its axis. The content
// follows the finger once it has passed the slop, and flies on when it lifts at speed.
func scrollAlong(path []*View, delta image.Point, took time.Duration) bool {
	for _, v := range path {
		along := delta.Y
		if v.kind == pager {
			along = delta.X
		}
		if v.limit == 0 || abs(along) <= touchSlop {
			continue
		}
		travel := float64(abs(along) - touchSlop)
		if speed := min(float64(abs(along))/max(took.Seconds(), 0.001), maxFling); speed >= minFling {
			travel += flingFriction * math.Pow(0.35*speed/flingFriction, flingPower)
		}
		v.scroll -= int(math.Copysign(travel, float64(along)))
		v.scrollWithin(v.limit)
		return true
	}
	return false
}

func (w *Window) click(v *View) {
	switch {
	case v.kind == toggle:
		v.Checked = !v.Checked
		fire(v.OnChange)
	case v.kind == spinner && w.OnSpinner != nil:
		w.OnSpinner(v)
	}
	fire(v.OnClick)
}

// placeCaret puts the caret at the character nearest to a point within the field.
func (v *View) placeCaret(p image.Point) {
	lines := strings.Split(v.Text, "\n")
	line := max(0, min((p.Y-LineHeight/2)/LineHeight, len(lines)-1))
	v.caret = max(0, min(p.X/CharWidth-1, len([]rune(lines[line]))))
	for _, before := range lines[:line] {
		v.caret += len([]rune(before)) + 1
	}
	v.anchor = v.caret
}

func abs(n int) int { return max(n, -n) }
