package atspi

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/godbus/dbus/v5"
)

// This file reads D-Bus's wire format, and encode.go writes it, for the hundreds of small calls of each read.
// godbus's codec, which goes by reflection, takes longer over one than a program does to answer it.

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
