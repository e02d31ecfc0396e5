package atspi

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/godbus/dbus/v5"
)

// This file is D-Bus's wire format, for the hundreds of small calls of each read. godbus's
// codec, which goes by reflection, takes longer over one than a program does to answer it.

const (
	// maxMessage is the size of the largest body that is decoded. D-Bus allows 128 MiB.
	maxMessage = 8 << 20
	maxHeader  = 64 << 10
	// maxValues bounds the memory of one decoded message, and maxNesting the stack.
	maxValues  = 1 << 20
	maxNesting = 32
)

var errMalformed = errors.New("a malformed D-Bus message")

// message is one that was received.
type message struct {
	kind                      dbus.Type
	replyTo                   uint32
	sender, path, member, err string
	signature                 string
	order                     binary.ByteOrder
	// raw is all of it, and its body starts at head. A body that is too large is left out.
	raw  []byte
	head int
}

func readMessage(in *bufio.Reader) (*message, error) {
	fixed, err := in.Peek(16)
	if err != nil {
		return nil, err
	}
	m := &message{kind: dbus.Type(fixed[1]), order: binary.LittleEndian}
	if fixed[0] == 'B' {
		m.order = binary.BigEndian
	}
	fields, body, skip := int64(m.order.Uint32(fixed[12:])), int64(m.order.Uint32(fixed[4:])), int64(0)
	if fields > maxHeader {
		return nil, errMalformed
	} else if body > maxMessage {
		body, skip = 0, body
	}
	m.head = 16 + int(fields+7)&^7
	m.raw = make([]byte, m.head+int(body))
	if _, err := io.ReadFull(in, m.raw); err != nil {
		return nil, err
	}
	for ; skip > 0; skip -= min(skip, maxMessage) {
		if _, err := in.Discard(int(min(skip, maxMessage))); err != nil {
			return nil, err
		}
	}
	d := decoder{data: m.raw[:16+fields], at: 16, order: m.order}
	for d.at < len(d.data) && !d.bad {
		d.take(8, 0)
		switch field, signature := dbus.HeaderField(d.take(1, 1)[0]), d.signature(); {
		case field == dbus.FieldReplySerial && signature == "u":
			m.replyTo = d.uint32()
		case field == dbus.FieldSignature && signature == "g":
			m.signature = d.signature()
		case field == dbus.FieldSender && signature == "s":
			m.sender = d.text()
		case field == dbus.FieldPath && signature == "o":
			m.path = d.text()
		case field == dbus.FieldMember && signature == "s":
			m.member = d.text()
		case field == dbus.FieldErrorName && signature == "s":
			m.err = d.text()
		default:
			d.value(signature, 0)
		}
	}
	if d.bad {
		return nil, errMalformed
	}
	return m, nil
}

// values returns the body, or nil if that is malformed or too large. Arrays, structs and the
// entries of a dictionary are []any, paths are strings, and a variant is what it holds.
func (m *message) values() []any {
	d := decoder{data: m.raw[m.head:], order: m.order}
	if values := d.sequence(m.signature, 0); !d.bad {
		return values
	}
	return nil
}

// decoder reads values. Once it is bad it gives zeros.
type decoder struct {
	data  []byte
	order binary.ByteOrder
	at    int
	count int
	bad   bool
}

// take returns the next bytes after an alignment, or eight zeros.
func (d *decoder) take(align int, size int64) []byte {
	start := (d.at + align - 1) &^ (align - 1)
	if d.bad = d.bad || size > int64(len(d.data)-start); d.bad {
		return make([]byte, 8)
	}
	d.at = start + int(size)
	return d.data[start:d.at]
}

func (d *decoder) uint32() uint32 { return d.order.Uint32(d.take(4, 4)) }

func (d *decoder) text() string { return d.terminated(int64(d.uint32())) }

func (d *decoder) signature() string { return d.terminated(int64(d.take(1, 1)[0])) }

func (d *decoder) terminated(size int64) string {
	if text := d.take(1, size+1); !d.bad {
		return string(text[:size])
	}
	return ""
}

func (d *decoder) sequence(signature string, depth int) []any {
	values := make([]any, 0, min(len(signature), 4))
	for signature != "" && !d.bad {
		n := typeLength(signature)
		values, signature = append(values, d.value(signature[:n], depth)), signature[n:]
	}
	return values
}

// typeLength returns the length of the first type in a signature.
func typeLength(signature string) int {
	open := 0
	for i := range len(signature) {
		switch signature[i] {
		case 'a':
			continue
		case '(', '{':
			open++
		case ')', '}':
			open--
		}
		if open <= 0 {
			return i + 1
		}
	}
	return len(signature)
}

func (d *decoder) value(signature string, depth int) any {
	if d.count++; d.count > maxValues || depth > maxNesting || signature == "" {
		d.bad = true
		return nil
	}
	switch kind := signature[0]; {
	case kind == 'y':
		return d.take(1, 1)[0]
	case kind == 'n' || kind == 'q':
		return d.order.Uint16(d.take(2, 2))
	case kind == 'b':
		return d.uint32() != 0
	case kind == 'i':
		return int32(d.uint32())
	case kind == 'u' || kind == 'h':
		return d.uint32()
	case kind == 'x' || kind == 't':
		return d.order.Uint64(d.take(8, 8))
	case kind == 'd':
		return math.Float64frombits(d.order.Uint64(d.take(8, 8)))
	case kind == 's' || kind == 'o':
		return d.text()
	case kind == 'g':
		return d.signature()
	case kind == 'v':
		return d.value(d.signature(), depth+1)
	case (kind == '(' || kind == '{') && len(signature) > 2:
		d.take(8, 0)
		return d.sequence(signature[1:len(signature)-1], depth+1)
	case kind == 'a' && len(signature) > 1:
		size := int64(d.uint32())
		if strings.ContainsRune("({xtd", rune(signature[1])) {
			d.take(8, 0)
		}
		items := []any{}
		for end := int64(d.at) + size; int64(d.at) < end && !d.bad; {
			items = append(items, d.value(signature[1:], depth+1))
		}
		return items
	}
	d.bad = true
	return nil
}

// arg returns one of some values, or zero if it is missing or of another type.
func arg[T any](values []any, i int) (value T) {
	if i < len(values) {
		value, _ = values[i].(T)
	}
	return value
}

// list returns those items of an array among some values that are of a type.
func list[T any](values []any, i int) (items []T) {
	for _, item := range arg[[]any](values, i) {
		if item, ok := item.(T); ok {
			items = append(items, item)
		}
	}
	return items
}

// dictionary returns the first of some values as a map.
func dictionary[T any](values []any) map[string]T {
	entries := map[string]T{}
	for _, pair := range list[[]any](values, 0) {
		entries[arg[string](pair, 0)] = arg[T](pair, 1)
	}
	return entries
}

// appendTo appends a call as a message. Unless it is checked, its arguments are only strings and 32-bit integers.
func (c *call) appendTo(out []byte) ([]byte, error) {
	dot := strings.LastIndexByte(c.method, '.')
	iface, member := c.method[:max(dot, 0)], c.method[dot+1:]
	if c.checked {
		return c.appendChecked(out, iface, member)
	}
	le, start := binary.LittleEndian, len(out)
	pad := func(align int) {
		for (len(out)-start)%align != 0 {
			out = append(out, 0)
		}
	}
	text := func(s string) { out = append(append(le.AppendUint32(out, uint32(len(s))), s...), 0) }
	field := func(code dbus.HeaderField, kind byte) {
		pad(8)
		out = append(out, byte(code), 1, kind, 0)
	}
	out = le.AppendUint32(le.AppendUint32(append(out, 'l', byte(dbus.TypeMethodCall), 0, 1, 0, 0, 0, 0), c.serial), 0)
	field(dbus.FieldPath, 'o')
	text(c.path)
	field(dbus.FieldDestination, 's')
	text(c.to)
	field(dbus.FieldInterface, 's')
	text(iface)
	field(dbus.FieldMember, 's')
	text(member)
	field(dbus.FieldSignature, 'g')
	kinds := len(out) + 1
	out = append(append(out, byte(len(c.args))), make([]byte, len(c.args)+1)...)
	le.PutUint32(out[start+12:], uint32(len(out)-start-16))
	pad(8)
	body := len(out)
	for i, a := range c.args {
		switch pad(4); a := a.(type) {
		case string:
			out[kinds+i] = 's'
			text(a)
		case int32:
			out[kinds+i] = 'i'
			out = le.AppendUint32(out, uint32(a))
		case uint32:
			out[kinds+i] = 'u'
			out = le.AppendUint32(out, a)
		default:
			return nil, errMalformed
		}
	}
	le.PutUint32(out[start+4:], uint32(len(out)-body))
	return out, nil
}

// appendChecked has godbus encode a call. It takes any argument, and refuses text for which the bus would hang up.
func (c *call) appendChecked(out []byte, iface, member string) ([]byte, error) {
	m := dbus.Message{Type: dbus.TypeMethodCall, Body: c.args, Headers: map[dbus.HeaderField]dbus.Variant{
		dbus.FieldDestination: dbus.MakeVariant(c.to),
		dbus.FieldPath:        dbus.MakeVariant(dbus.ObjectPath(c.path)),
		dbus.FieldInterface:   dbus.MakeVariant(iface),
		dbus.FieldMember:      dbus.MakeVariant(member),
		dbus.FieldSignature:   dbus.MakeVariant(dbus.SignatureOf(c.args...)),
	}}
	var encoded bytes.Buffer
	if err := m.EncodeTo(&encoded, binary.LittleEndian); err != nil {
		return nil, err
	}
	binary.LittleEndian.PutUint32(encoded.Bytes()[8:], c.serial)
	return append(out, encoded.Bytes()...), nil
}
