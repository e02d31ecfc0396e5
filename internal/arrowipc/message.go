package arrowipc

import (
	"encoding/binary"
	"fmt"
)

const (
	// continuation begins every message.
	continuation = "\xff\xff\xff\xff"
	endOfStream  = continuation + "\x00\x00\x00\x00"
	// bodyAlignment is what the format recommends, for the sake of vector instructions.
	bodyAlignment = 64
)

// object is a FlatBuffers table to be written, by slot. An entry is nil if it is absent,
// a bool or an integer of a fixed size, a string, an object, a []object or [structs].
type object []any

// structs is a vector of structs that are made of 64-bit words.
type structs struct {
	wordsEach int
	words     []int64
}

// builder writes a FlatBuffer from front to back, so each table comes before what it points to.
type builder struct{ data []byte }

func flatten(root object) []byte {
	b := builder{data: make([]byte, 4)}
	b.point(0, root)
	return b.data
}

// align pads until what is written after skip more bytes is aligned.
func (b *builder) align(size, skip int) {
	for (len(b.data)+skip)%size != 0 {
		b.data = append(b.data, 0)
	}
}

// point writes target, and stores the offset to it at a position.
func (b *builder) point(from int, target any) {
	var at int
	switch target := target.(type) {
	case object:
		at = b.table(target)
	case string:
		at = b.vector(len(target), 4)
		b.data = append(append(b.data, target...), 0)
	case structs:
		at = b.vector(len(target.words)/target.wordsEach, 8)
		for _, word := range target.words {
			b.data = le.AppendUint64(b.data, uint64(word))
		}
	case []object:
		at = b.vector(len(target), 4)
		b.data = append(b.data, make([]byte, 4*len(target))...)
		for i, item := range target {
			b.point(at+4+4*i, item)
		}
	default:
		panic(fmt.Sprintf("arrowipc: a FlatBuffer cannot hold a %T", target))
	}
	le.PutUint32(b.data[from:], uint32(at-from))
}

func (b *builder) vector(count, itemAlignment int) (at int) {
	b.align(itemAlignment, 4)
	b.data = le.AppendUint32(b.data, uint32(count))
	return len(b.data) - 4
}

func (b *builder) table(o object) (at int) {
	vtableSize := 4 + 2*len(o)
	b.align(4, vtableSize)
	vtable := len(b.data)
	at = vtable + vtableSize
	b.data = le.AppendUint32(append(b.data, make([]byte, vtableSize)...), uint32(vtableSize))
	pointers := make([]int, len(o))
	for slot, entry := range o {
		switch entry.(type) {
		case nil:
			continue
		case bool, uint8, int16, int32, int64:
			b.align(binary.Size(entry), 0)
		default:
			b.align(4, 0)
			pointers[slot], entry = len(b.data), int32(0)
		}
		le.PutUint16(b.data[vtable+4+2*slot:], uint16(len(b.data)-at))
		b.data, _ = binary.Append(b.data, le, entry) // it fails only for other types
	}
	le.PutUint16(b.data[vtable:], uint16(vtableSize))
	le.PutUint16(b.data[vtable+2:], uint16(len(b.data)-at))
	for slot, from := range pointers {
		if from != 0 {
			b.point(from, o[slot])
		}
	}
	return at
}

// padded rounds size up to a multiple of a power of two.
func padded(size, multiple int) int { return (size + multiple - 1) &^ (multiple - 1) }

// appendMessage appends a message without its body, and pads the stream to a multiple.
func appendMessage(stream []byte, kind uint8, header object, bodySize int64, multiple int) []byte {
	message := object{int16(newestVersion), kind, header}
	if kind != headerSchema {
		message = append(message, bodySize)
	}
	metadata := flatten(message)
	size := padded(len(stream)+8+len(metadata), multiple) - len(stream) - 8
	stream = le.AppendUint32(append(stream, continuation...), uint32(size))
	return append(append(stream, metadata...), make([]byte, size-len(metadata))...)
}

func schemaObject(columns []Field) object { return object{nil, fieldObjects(columns)} }

func fieldObjects(fields []Field) []object {
	objects := make([]object, len(fields))
	for i, f := range fields {
		objects[i] = object{f.Name, true, uint8(types[f.Type].kind), f.Type.object(), nil, fieldObjects(f.Children)}
	}
	return objects
}

// batchObject takes a length and a null count for each field, and an offset and a size for each buffer.
func batchObject(rows int64, nodes, buffers []int64) object {
	return object{rows, structs{2, nodes}, structs{2, buffers}}
}
