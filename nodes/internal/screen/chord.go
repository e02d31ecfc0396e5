package screen

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"agentkit/bridges/uitree"
	"agentkit/internal/suggest"
)

const (
	maxChord = 64
	keyNames = "Enter Tab Escape Space Backspace Delete ArrowUp ArrowDown ArrowLeft ArrowRight Home End PageUp PageDown " +
		"Insert ContextMenu F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12 Control Alt Shift Meta"
)

// ParseChord reads "Control+Shift+a". Its errors repeat only the part that is wrong.
func ParseChord(text string) (chord uitree.Chord, err error) {
	if len(text) > maxChord {
		return chord, errors.New("this is too long for a key; use type for text")
	}
	for {
		// A "+" at the start is the key itself.
		name, rest, more := strings.Cut(text, "+")
		if !more || strings.TrimSpace(text) == "+" {
			break
		}
		switch keyName(strings.TrimSpace(name)) {
		case "Control":
			chord.Control = true
		case "Alt":
			chord.Alt = true
		case "Shift":
			chord.Shift = true
		case "Meta":
			chord.Meta = true
		default:
			return chord, fmt.Errorf("%q is not a modifier%s", name, suggest.Hint(name, []string{"Control", "Alt", "Shift", "Meta"}))
		}
		text = rest
	}
	if text != " " {
		text = strings.TrimSpace(text)
	}
	switch r, size := utf8.DecodeRuneInString(text); {
	case text == "":
		return chord, errors.New("name a key, such as Enter or Control+a")
	case size == len(text) && r != utf8.RuneError && unicode.IsPrint(r):
		// Control+A is how a shortcut is written, and does not mean Shift.
		if chord.Key = text; !chord.Shift && (chord.Control || chord.Alt || chord.Meta) {
			chord.Key = strings.ToLower(text)
		}
	case keyName(text) == "Space":
		chord.Key = " "
	case keyName(text) == "":
		return chord, fmt.Errorf("%q is not a key%s; use type for text", text, suggest.Hint(text, strings.Fields(keyNames)))
	default:
		chord.Key = keyName(text)
	}
	return chord, nil
}

// keyName returns the standard spelling of a named key, or "".
func keyName(name string) string {
	switch name = strings.ToLower(name); name {
	case "ctrl":
		return "Control"
	case "cmd", "command", "super", "win":
		return "Meta"
	case "option":
		return "Alt"
	case "esc":
		return "Escape"
	case "return":
		return "Enter"
	case "spacebar":
		return "Space"
	case "del":
		return "Delete"
	case "pgup":
		return "PageUp"
	case "pgdn":
		return "PageDown"
	case "up", "down", "left", "right":
		name = "arrow" + name
	}
	names := strings.Fields(keyNames)
	if i := slices.IndexFunc(names, func(known string) bool { return strings.EqualFold(known, name) }); i >= 0 {
		return names[i]
	}
	return ""
}
