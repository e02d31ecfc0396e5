package simphone

import (
	"strconv"
	"strings"

	"agentkit/bridges/android/simphone/widget"
)

// keyNames lists Android's key codes from 0, each with what it types after a colon. NUMBER= skips ahead.
const keyNames = `UNKNOWN SOFT_LEFT SOFT_RIGHT HOME BACK CALL ENDCALL 0 1 2 3 4 5 6 7 8 9 STAR:* POUND:#
	DPAD_UP DPAD_DOWN DPAD_LEFT DPAD_RIGHT DPAD_CENTER VOLUME_UP VOLUME_DOWN POWER CAMERA CLEAR
	A B C D E F G H I J K L M N O P Q R S T U V W X Y Z COMMA:, PERIOD:. ALT_LEFT ALT_RIGHT SHIFT_LEFT SHIFT_RIGHT
	TAB SPACE SYM EXPLORER ENVELOPE ENTER DEL GRAVE:` + "`" + ` MINUS:- EQUALS:= LEFT_BRACKET:[ RIGHT_BRACKET:] BACKSLASH:\
	SEMICOLON:; APOSTROPHE:' SLASH:/ AT:@ NUM HEADSETHOOK FOCUS PLUS:+ MENU NOTIFICATION SEARCH 92=PAGE_UP PAGE_DOWN
	111=ESCAPE FORWARD_DEL CTRL_LEFT CTRL_RIGHT CAPS_LOCK SCROLL_LOCK META_LEFT META_RIGHT FUNCTION SYSRQ BREAK
	MOVE_HOME MOVE_END INSERT 160=NUMPAD_ENTER 187=APP_SWITCH 223=SLEEP WAKEUP`

// keyFor returns the key for a number or a name. Android takes one that it does not know for a key that does nothing.
func keyFor(code string) widget.Key {
	wanted, err := strconv.Atoi(code)
	number := -1
	for entry := range strings.FieldsSeq(keyNames) {
		name, char, _ := strings.Cut(entry, ":")
		number++
		if skip, rest, ok := strings.Cut(name, "="); ok {
			number, _ = strconv.Atoi(skip)
			name = rest
		}
		if !pick(err == nil, number == wanted, name == strings.TrimPrefix(code, "KEYCODE_")) {
			continue
		}
		switch {
		case name == "NUMPAD_ENTER":
			name = "ENTER"
		case name == "SPACE":
			char = " "
		case len(name) == 1:
			char = strings.ToLower(name)
		}
		return widget.Key{Name: name, Char: rune((char + "\x00")[0])}
	}
	return widget.Key{}
}

func (p *Phone) press(k widget.Key) {
	switch {
	case k.Name == "WAKEUP", k.Name == "POWER" && p.asleep:
		p.asleep = false
	case p.asleep:
	case k.Name == "SLEEP", k.Name == "POWER":
		p.asleep = true
		p.lock()
	case p.keyguard != nil:
		if k.Name == "MENU" {
			p.unlock()
		}
	case k.Name == "BACK":
		p.back()
	case k.Name == "ESCAPE":
		if p.focused().kind != activityWindow {
			p.back()
		}
	case k.Name == "HOME":
		p.goHome()
	case k.Name == "APP_SWITCH":
		p.showRecents()
	case k.Name == "NOTIFICATION":
		p.pullShade()
	default:
		p.focused().Press(k)
	}
}
