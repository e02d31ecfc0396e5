package arrowipc

import (
	"encoding/binary"
	"fmt"
)

var le = binary.LittleEndian

// refusal is the panic by which parsing and viewing give up. It never leaves the package.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

func damaged(format string, args ...any) { refuse("damaged Arrow data: "+format, args...) }

// catch, when deferred, turns a refusal into an error.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = r.error
	default:
		panic(r)
	}
}

// cut returns size bytes of data, starting at offset.
func cut(data []byte, offset, size int64) []byte {
	if offset < 0 || size < 0 || offset > int64(len(data)) || size > int64(len(data))-offset {
		damaged("it is cut short, or points outside itself")
	}
	return data[offset : offset+size : offset+size]
}

// signed reads a little-endian integer of 1, 2, 4 or 8 bytes.
func signed(b []byte) int64 {
	spare := 64 - 8*len(b)
	return int64(unsigned(b)) << spare >> spare
}

func unsigned(b []byte) uint64 {
	var wide [8]byte
	copy(wide[:], b)
	return le.Uint64(wide[:])
}

// table is a FlatBuffers table, whose fields are known by their slots: their places
// in Arrow's Schema.fbs and Message.fbs. The zero table has no fields.
type table struct {
	data []byte
	at   int64
}

// follow returns the table that the offset stored at a position points to.
func follow(data []byte, at int64) table {
	return table{data, at + int64(unsigned(cut(data, at, 4)))}
}

// find returns a field's position, or 0 if it is absent.
func (t table) find(slot int64) int64 {
	if t.data == nil {
		return 0
	}
	vtable, entry := t.at-signed(cut(t.data, t.at, 4)), 4+2*slot
	if entry >= int64(unsigned(cut(t.data, vtable, 2))) {
		return 0
	}
	if offset := int64(unsigned(cut(t.data, vtable+entry, 2))); offset != 0 {
		return t.at + offset
	}
	return 0
}

func (t table) number(slot, size, absent int64) int64 {
	if at := t.find(slot); at != 0 {
		return signed(cut(t.data, at, size))
	}
	return absent
}

func (t table) child(slot int64) table {
	if at := t.find(slot); at != 0 {
		return follow(t.data, at)
	}
	return table{}
}

// vector returns the items, each of size bytes, and the position of the first.
func (t table) vector(slot, size int64) (items []byte, at int64) {
	v := t.child(slot)
	if v.data == nil {
		return nil, 0
	}
	return cut(v.data, v.at+4, size*int64(unsigned(cut(v.data, v.at, 4)))), v.at + 4
}

func (t table) text(slot int64) []byte {
	text, _ := t.vector(slot, 1)
	return text
}

func (t table) each(slot int64, visit func(table)) {
	items, at := t.vector(slot, 4)
	for i := 0; i < len(items); i += 4 {
		visit(follow(t.data, at+int64(i)))
	}
}
