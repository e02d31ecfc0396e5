package atspi

import (
	"bytes"
	"encoding/binary"
	"strings"

	"github.com/godbus/dbus/v5"
)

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
