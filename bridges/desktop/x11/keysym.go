package x11

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// keysym is what a key means, by the numbers of X's keysymdef.h.
type keysym uint32

const (
	symTab     keysym = 0xff09
	symReturn  keysym = 0xff0d
	symNumLock keysym = 0xff7f
	symF1      keysym = 0xffbe
	symShift   keysym = 0xffe1
	symControl keysym = 0xffe3
	symAlt     keysym = 0xffe9
	symSuper   keysym = 0xffeb
	symAltGr   keysym = 0xfe03

	symScrollLock keysym = 0xff14
	// symUnicode is added to a character beyond Latin-1.
	symUnicode keysym = 0x01000000
)

// symOfCharacter returns 0 for a control character that no key types.
func symOfCharacter(r rune) keysym {
	switch {
	case r == '\n':
		return symReturn
	case r == '\t':
		return symTab
	case unicode.IsControl(r):
		return 0
	case r <= unicode.MaxLatin1:
		return keysym(r)
	}
	return symUnicode + keysym(r)
}

// symOfKey takes the Key of a chord, and returns 0 if it does not know it.
func symOfKey(key string) keysym {
	if r, size := utf8.DecodeRuneInString(key); size == len(key) && r != utf8.RuneError {
		return symOfCharacter(r)
	}
	if digits, ok := strings.CutPrefix(key, "F"); ok {
		if n, err := strconv.Atoi(digits); err == nil && 1 <= n && n <= 24 {
			return symF1 + keysym(n-1)
		}
	}
	return map[string]keysym{
		"Backspace": 0xff08, "Tab": symTab, "Enter": symReturn, "Escape": 0xff1b, "Delete": 0xffff, "Insert": 0xff63,
		"Home": 0xff50, "ArrowLeft": 0xff51, "ArrowUp": 0xff52, "ArrowRight": 0xff53, "ArrowDown": 0xff54,
		"PageUp": 0xff55, "PageDown": 0xff56, "End": 0xff57, "ContextMenu": 0xff67, "Pause": 0xff13, "PrintScreen": 0xff61,
		"Shift": symShift, "Control": symControl, "Alt": symAlt, "Meta": symSuper,
		"CapsLock": 0xffe5, "NumLock": symNumLock, "ScrollLock": symScrollLock,
	}[key]
}
