package page

import (
	"maps"
	"strconv"
	"strings"
	"unicode/utf8"

	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/uitree"
)

// physical is a key of a US keyboard: its code in the UI Events standard, and its Windows key code.
type physical struct {
	code   string
	number int
}

var namedKeys = [...]physical{
	{"Backspace", 8}, {"Tab", 9}, {"Enter", 13}, {"Pause", 19}, {"CapsLock", 20}, {"Escape", 27}, {"PageUp", 33},
	{"PageDown", 34}, {"End", 35}, {"Home", 36}, {"ArrowLeft", 37}, {"ArrowUp", 38}, {"ArrowRight", 39}, {"ArrowDown", 40},
	{"Insert", 45}, {"Delete", 46}, {"ContextMenu", 93},
}

// The signs, without and with Shift, in the order of signKeys.
const signs, shiftedSigns = ";=,-./`[\\]'", ":+<_>?~{|}\""

var signKeys = [...]physical{
	{"Semicolon", 186}, {"Equal", 187}, {"Comma", 188}, {"Minus", 189}, {"Period", 190}, {"Slash", 191}, {"Backquote", 192},
	{"BracketLeft", 219}, {"Backslash", 220}, {"BracketRight", 221}, {"Quote", 222},
}

func onKeyboard(r rune) bool { return ' ' <= r && r <= '~' }

// locate returns the key that gives a character or has a name, and whether it takes Shift.
func locate(key string) (at physical, shifted, ok bool) {
	for _, named := range namedKeys {
		if named.code == key {
			return named, false, true
		}
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(key, "F")); err == nil && key[0] == 'F' && 1 <= n && n <= 24 {
		return physical{key, 111 + n}, false, true
	}
	upper := strings.ToUpper(key)
	digit, sign := strings.Index("0123456789)!@#$%^&*(", key), strings.Index(signs+shiftedSigns, key)
	switch {
	case len(key) != 1:
		return physical{}, false, utf8.RuneCountInString(key) == 1
	case key == " ":
		return physical{"Space", ' '}, false, true
	case "A" <= upper && upper <= "Z":
		return physical{"Key" + upper, int(upper[0])}, key == upper, true
	case digit >= 0:
		return physical{"Digit" + strconv.Itoa(digit%10), '0' + digit%10}, digit >= 10, true
	case sign >= 0:
		return signKeys[sign%len(signs)], sign >= len(signs), true
	}
	return physical{}, false, false
}

// strokes returns the events of pressing and releasing a chord, or nil for an unknown key.
func strokes(c uitree.Chord) []cdp.Params {
	if c.Shift && len(c.Key) == 1 {
		c.Key = strings.ToUpper(c.Key)
	}
	at, shifted, ok := locate(c.Key)
	if !ok {
		return nil
	}
	shortcut := c.Control || c.Alt || c.Meta
	if shortcut && !c.Shift && strings.HasPrefix(at.code, "Key") {
		c.Key, shifted = strings.ToLower(c.Key), false // Control+A is written for Control+a
	}
	modifiers := 0
	for bit, held := range []bool{c.Alt, c.Control, c.Meta, c.Shift || shifted} {
		if held {
			modifiers |= 1 << bit
		}
	}
	up := cdp.Params{"type": "keyUp", "key": c.Key, "code": at.code, "windowsVirtualKeyCode": at.number, "modifiers": modifiers}
	down := maps.Clone(up)
	switch down["type"] = "keyDown"; {
	case c.Key == "Enter" && !shortcut:
		down["text"] = "\r"
	case utf8.RuneCountInString(c.Key) == 1 && !shortcut:
		down["text"] = c.Key
	default:
		down["type"] = "rawKeyDown"
	}
	events := []cdp.Params{down, up}
	// On macOS these come from the menu bar, which a key from here does not reach.
	if command := map[string]string{"a": "selectAll", "c": "copy", "x": "cut", "v": "paste", "z": "undo"}[c.Key]; c.Meta && command != "" {
		return withCommand(events, command)
	}
	return events
}

// withCommand gives a chord an editing command, whatever it means on this system.
func withCommand(events []cdp.Params, command string) []cdp.Params {
	events[0]["commands"] = []string{command}
	return events
}
