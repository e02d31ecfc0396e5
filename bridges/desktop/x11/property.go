package x11

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/jezek/xgb/xproto"
)

// maxProperty is the most of a property that is read, in words of four bytes. It bounds a title too.
const maxProperty = 1024

// property is one that has been asked for. It is empty if it, or its window, is not there.
// Only one of its methods may be called, once.
type property struct{ asked xproto.GetPropertyCookie }

func (l *link) property(w xproto.Window, name xproto.Atom) property {
	return property{xproto.GetProperty(l.x, false, w, name, xproto.GetPropertyTypeAny, 0, maxProperty)}
}

func (p property) numbers() (numbers []uint32) {
	reply, err := p.asked.Reply()
	if err != nil || reply.Format != 32 {
		return nil
	}
	for word := range slices.Chunk(reply.Value[:len(reply.Value)&^3], 4) {
		numbers = append(numbers, wire.Uint32(word))
	}
	return numbers
}

func (p property) number() uint32 { return append(p.numbers(), 0)[0] }

func (p property) holds(atom xproto.Atom) bool { return slices.Contains(p.numbers(), uint32(atom)) }

func (p property) text() string {
	reply, err := p.asked.Reply()
	if err != nil || reply.Format != 8 {
		return ""
	}
	// A STRING should be Latin-1, but programs put UTF-8 there too.
	if reply.Type != xproto.AtomString || utf8.Valid(reply.Value) {
		return strings.ToValidUTF8(string(reply.Value), "\ufffd")
	}
	letters := make([]rune, len(reply.Value))
	for i, b := range reply.Value {
		letters[i] = rune(b)
	}
	return string(letters)
}

// send gives a window's program, or with a mask the window manager, a message about a window.
func (l *link) send(to xproto.Window, mask uint32, about xproto.Window, kind string, data ...uint32) {
	message := xproto.ClientMessageEvent{
		Format: 32, Window: about, Type: l.atoms[kind],
		Data: xproto.ClientMessageDataUnionData32New(append(data, make([]uint32, 5-len(data))...)),
	}
	xproto.SendEvent(l.x, false, to, mask, string(message.Bytes()))
}

func (l *link) tellManager(about xproto.Window, kind string, data ...uint32) {
	l.send(l.root, xproto.EventMaskSubstructureRedirect|xproto.EventMaskSubstructureNotify, about, kind, data...)
}

// useProtocol sends a message of WM_PROTOCOLS, if the window says that it takes it.
func (l *link) useProtocol(w xproto.Window, name string, stamp uint32) bool {
	if !l.property(w, l.atoms["WM_PROTOCOLS"]).holds(l.atoms[name]) {
		return false
	}
	l.send(w, xproto.EventMaskNoEvent, w, "WM_PROTOCOLS", uint32(l.atoms[name]), stamp, uint32(w))
	return true
}
