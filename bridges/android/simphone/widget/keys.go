package widget

import (
	"slices"
	"unicode/utf16"
)

// maxText bounds a field that sets no length of its own.
const maxText = 1 << 16

// Key is a key press. Name is Android's, without KEYCODE_. Char is what it types, if anything.
type Key struct {
	Name        string
	Char        rune
	Ctrl, Shift bool
}

// Press delivers a key to the view that has the focus.
func (w *Window) Press(k Key) {
	w.layOut()
	v := w.focus
	switch {
	case v != nil && v.editable() && v.edit(k):
	case k.Name == "TAB" && k.Shift, k.Name == "DPAD_UP", k.Name == "DPAD_LEFT":
		w.moveFocus(-1)
	case k.Name == "TAB", k.Name == "DPAD_DOWN", k.Name == "DPAD_RIGHT", k.Name == "ENTER" && v != nil && v.editable():
		w.moveFocus(1)
	case v != nil && (k.Name == "ENTER" || k.Name == "SPACE" || k.Name == "DPAD_CENTER"):
		w.click(v)
	}
}

func (w *Window) moveFocus(step int) {
	order := w.focusOrder()
	if len(order) == 0 {
		return
	}
	next := 0
	if i := slices.Index(order, w.focus); i >= 0 {
		next = (i + step + len(order)) % len(order)
	}
	w.focus = order[next]
	w.Root.reveal(w.focus)
}

// edit reports whether a field took the key.
func (v *View) edit(k Key) bool {
	text, from, to := v.selection()
	move := func(caret int) {
		if v.caret = caret; !k.Shift {
			v.anchor = caret
		}
	}
	start, end := from, to // of the line
	for start > 0 && (k.Ctrl || text[start-1] != '\n') {
		start--
	}
	for end < len(text) && (k.Ctrl || text[end] != '\n') {
		end++
	}
	switch {
	case k.Ctrl && k.Name == "A":
		v.anchor, v.caret = 0, len(text)
	case k.Name == "MOVE_HOME":
		move(start)
	case k.Name == "MOVE_END":
		move(end)
	case k.Name == "DPAD_LEFT" && to > 0:
		move(min(from, to-1))
	case k.Name == "DPAD_RIGHT" && from < len(text):
		move(max(to, from+1))
	case k.Name == "DEL":
		v.replace(max(0, min(from, to-1)), to, "")
	case k.Name == "FORWARD_DEL":
		v.replace(from, min(len(text), max(to, from+1)), "")
	case k.Name == "ENTER" && v.MultiLine:
		v.replace(from, to, "\n")
	case k.Name == "ENTER" && v.OnEnter != nil:
		v.OnEnter()
	case k.Char >= ' ' && !k.Ctrl:
		v.replace(from, to, string(k.Char))
	default:
		return false
	}
	return true
}

// selection returns a field's text, and the selected range within it.
func (v *View) selection() (text []rune, from, to int) {
	text = []rune(v.Text)
	return text, min(v.anchor, v.caret, len(text)), min(max(v.anchor, v.caret), len(text))
}

// replace puts as much of s as fits in the place of a range, and the caret after it.
func (v *View) replace(from, to int, s string) {
	text, room := []rune(v.Text), maxText
	if v.MaxLength > 0 {
		room = v.MaxLength
	}
	room -= len(utf16.Encode(text[:from])) + len(utf16.Encode(text[to:]))
	var kept []rune
	for _, r := range s {
		if room -= utf16.RuneLen(r); room < 0 {
			break
		}
		kept = append(kept, r)
	}
	v.anchor, v.caret = from+len(kept), from+len(kept)
	if changed := string(slices.Replace(text, from, to, kept...)); changed != v.Text {
		v.Text = changed
		fire(v.OnChange)
	}
}

// Editing reports whether a field has the focus.
func (w *Window) Editing() bool {
	w.layOut()
	return w.focus != nil && w.focus.editable()
}

// Commit enters text as an input method does: over the selection of the focused field, or over all of it.
func (w *Window) Commit(s string, all bool) bool {
	if !w.Editing() {
		return false
	}
	text, from, to := w.focus.selection()
	if all {
		from, to = 0, len(text)
	}
	w.focus.replace(from, to, s)
	return true
}

// SetText enters text as an accessibility service does, which can only replace all of a field with
// a text made from what it can read: a password that is added to turns into bullets. With nothing
// focused it takes the first field, as the Portal does.
func (w *Window) SetText(s string, all bool) bool {
	w.layOut()
	v := w.focus
	for other := range w.Root.all() {
		if v == nil && other.kind == field {
			v = other
		}
	}
	if v == nil || v.kind != field || v.Disabled {
		return false
	}
	text, from, to := v.selection()
	var before, after string
	if shown := []rune(v.readable()); !all {
		before, after = string(shown[:from]), string(shown[to:])
	}
	v.replace(0, len(text), before+s+after)
	v.caret = min(v.caret, len([]rune(before+s)))
	v.anchor = v.caret
	return true
}
