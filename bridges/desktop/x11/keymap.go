package x11

import (
	"errors"
	"slices"

	"github.com/jezek/xgb/xproto"
)

// The requests of the XKEYBOARD extension, which xgb lacks. Only that extension says which
// modifiers and which of several layouts give a key's characters.
const (
	xkbUseExtension   = 0
	xkbSelectEvents   = 1
	xkbGetState       = 4
	xkbLatchLockState = 5
	xkbGetMap         = 8

	xkbCoreKeyboard uint16 = 0x100
)

// keymap is the keyboard's layouts, which X calls groups. A set of modifiers is a mask.
type keymap struct {
	keys [256]key
}

type key struct {
	groups []keyGroup
	// modifiers are those that it sets while it is down.
	modifiers byte
}

type keyGroup struct {
	keyType
	syms []keysym
}

// keyType says which of a key's syms the modifiers choose.
type keyType struct {
	heeded byte
	levels map[byte]int
}

func (k key) sym(group, modifiers byte) keysym {
	if len(k.groups) == 0 {
		return 0
	}
	g := k.groups[int(group)%len(k.groups)]
	if level := g.levels[modifiers&g.heeded]; level < len(g.syms) {
		return g.syms[level]
	}
	return 0
}

func (l *link) keymap() (*keymap, error) {
	const typesSymsAndModifiers uint16 = 7
	reply, err := l.ask("XKEYBOARD", xkbGetMap, xkbCoreKeyboard, typesSymsAndModifiers, [20]byte{}).Reply()
	if err != nil {
		return nil, err
	}
	return parseKeymap(reply)
}

func parseKeymap(reply []byte) (*keymap, error) {
	sound := true
	take := func(n int) (part []byte) {
		if n > len(reply) {
			sound, reply = false, nil
			return make([]byte, min(n, 40))
		}
		part, reply = reply[:n], reply[n:]
		return part
	}
	head := take(40)
	typeCount, firstKey, keyCount, modifierCount := head[15], int(head[17]), int(head[20]), head[33]

	var types [256]keyType
	for i := range typeCount {
		about := take(8)
		types[i] = keyType{heeded: about[0], levels: map[byte]int{}}
		for range about[5] {
			if entry := take(8); entry[0] != 0 {
				types[i].levels[entry[1]] = int(entry[2])
			}
		}
		if preserves := about[6] != 0; preserves {
			take(4 * int(about[5]))
		}
	}
	m := new(keymap)
	for code := firstKey; code < min(firstKey+keyCount, len(m.keys)); code++ {
		about := take(8)
		groups, width, syms := min(int(about[4]&0x0f), 4), int(about[5]), take(4*int(wire.Uint16(about[6:])))
		for i := 0; i < groups && 4*(i+1)*width <= len(syms); i++ {
			group := keyGroup{keyType: types[about[i]]}
			for level := range width {
				group.syms = append(group.syms, keysym(wire.Uint32(syms[4*(i*width+level):])))
			}
			m.keys[code].groups = append(m.keys[code].groups, group)
		}
	}
	for range modifierCount {
		entry := take(2)
		m.keys[entry[0]].modifiers = entry[1]
	}
	if !sound {
		return nil, errors.New("the X server's keyboard map is cut short")
	}
	return m, nil
}

// modifier returns the key that has a sym and sets a modifier, or zeros.
func (m *keymap) modifier(sym keysym, group byte) (code xproto.Keycode, mask byte) {
	for code, k := range m.keys {
		if k.modifiers != 0 && k.sym(group, 0) == sym {
			return xproto.Keycode(code), k.modifiers
		}
	}
	return 0, 0
}

// stroke is a way to make a sym: a key, in a layout, while others are held.
type stroke struct {
	code  xproto.Keycode
	group byte
	held  []keysym
}

// find prefers the layout in use, and then few modifiers. It takes Caps Lock to be off.
func (m *keymap) find(sym keysym, now keyboardState) (stroke, bool) {
	for _, group := range []byte{now.group, 0, 1, 2, 3} {
		for _, held := range [][]keysym{nil, {symShift}, {symAltGr}, {symShift, symAltGr}} {
			modifiers, complete := m.mask(held, group)
			modifiers |= now.locked &^ xproto.ModMaskLock
			if code := slices.IndexFunc(m.keys[:], func(k key) bool { return k.sym(group, modifiers) == sym }); complete && code >= 0 {
				return stroke{xproto.Keycode(code), group, held}, true
			}
		}
	}
	return stroke{}, false
}

// mask returns the modifiers that some keys set, and whether the keyboard has them all.
func (m *keymap) mask(held []keysym, group byte) (all byte, complete bool) {
	complete = true
	for _, sym := range held {
		_, mask := m.modifier(sym, group)
		all, complete = all|mask, complete && mask != 0
	}
	return all, complete
}

// spare returns the keycodes that mean nothing. Some programs take the very first, 8, for no key at all.
func (m *keymap) spare() (codes []xproto.Keycode) {
	for code := 9; code < len(m.keys); code++ {
		meant := slices.ContainsFunc(m.keys[code].groups, func(g keyGroup) bool { return slices.Max(append(g.syms[:len(g.syms):len(g.syms)], 0)) != 0 })
		if !meant && m.keys[code].modifiers == 0 {
			codes = append(codes, xproto.Keycode(code))
		}
	}
	return codes
}

type keyboardState struct {
	// held are the modifiers that are down, or latched by sticky keys.
	held, locked       byte
	group, lockedGroup byte
}

func (l *link) keyboardState() (keyboardState, error) {
	reply, err := l.ask("XKEYBOARD", xkbGetState, xkbCoreKeyboard).Reply()
	if err != nil {
		return keyboardState{}, err
	}
	return keyboardState{held: reply[9] | reply[10], locked: reply[11], group: reply[12], lockedGroup: reply[13]}, nil
}

// lock sets Caps Lock as it is in locked, and the layout.
func (l *link) lock(locked, group byte) {
	l.tell("XKEYBOARD", xkbLatchLockState, xkbCoreKeyboard, []byte{xproto.ModMaskLock, locked & xproto.ModMaskLock, 1, group}, [6]byte{})
}
