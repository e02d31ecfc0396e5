package arrowipc

import (
	"math"
	"math/bits"
)

// Type is one of the Arrow types that this package writes.
type Type uint8

// The types. A Timestamp counts nanoseconds, in UTC.
const (
	Null Type = iota
	Bool
	Int8
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float32
	Float64
	Text
	Binary
	Timestamp
	List
	Struct
)

var types = [...]struct {
	name string
	kind kind
	// width is the bytes of a value, if that is fixed.
	width int
}{
	Null: {"null", kindNull, 0}, Bool: {"bool", kindBool, 0},
	Int8: {"int8", kindInt, 1}, Int16: {"int16", kindInt, 2}, Int32: {"int32", kindInt, 4}, Int64: {"int64", kindInt, 8},
	Uint8: {"uint8", kindInt, 1}, Uint16: {"uint16", kindInt, 2}, Uint32: {"uint32", kindInt, 4}, Uint64: {"uint64", kindInt, 8},
	Float32: {"float32", kindFloat, 4}, Float64: {"float64", kindFloat, 8},
	Text: {"utf8", kindText, 0}, Binary: {"binary", kindBinary, 0}, Timestamp: {"timestamp", kindTimestamp, 8},
	List: {"list", kindList, 0}, Struct: {"struct", kindStruct, 0},
}

func (t Type) String() string { return types[t].name }

// Width returns the bytes that a number of the type takes.
func (t Type) Width() int { return types[t].width }

func (t Type) isNumber() bool { return Int8 <= t && t <= Float64 }
func (t Type) isSigned() bool { return Int8 <= t && t <= Int64 }
func (t Type) isFloat() bool  { return t == Float32 || t == Float64 }

// object returns the type's table in Schema.fbs.
func (t Type) object() object {
	const nanoseconds = 3
	switch types[t].kind {
	case kindInt:
		return object{int32(8 * t.Width()), t.isSigned()}
	case kindFloat:
		return object{int16(bits.Len(uint(t.Width())) - 2)} // half, single or double
	case kindTimestamp:
		return object{int16(nanoseconds), "UTC"}
	}
	return object{}
}

// numberType returns the type of a field of numbers, and Null for any other.
func (f *field) numberType() Type {
	for t := Int8; t <= Float64; t++ {
		if types[t].kind == f.kind && int64(t.Width()) == f.width && t.isSigned() == f.signed {
			return t
		}
	}
	return Null
}

// quantity is a number of any type.
type quantity struct {
	// whole holds an integer, in two's complement if it is negative.
	whole    uint64
	negative bool
	// real holds every number, to the nearest float64.
	real    float64
	isWhole bool
}

func ofSigned(n int64) quantity    { return quantity{uint64(n), n < 0, float64(n), true} }
func ofUnsigned(n uint64) quantity { return quantity{n, false, float64(n), true} }

func ofFloat(x float64) quantity {
	q := quantity{real: x}
	switch {
	case x != math.Trunc(x) || x < -0x1p63 || x >= 0x1p64:
	case x < 0:
		q.whole, q.negative, q.isWhole = uint64(int64(x)), true, true
	default:
		q.whole, q.isWhole = uint64(x), true
	}
	return q
}

// quantityOf takes a number of a JSON view, and returns the type that suits it, or else Null.
func quantityOf(cell any) (quantity, Type) {
	switch n := cell.(type) {
	case int:
		return ofSigned(int64(n)), Int64
	case int64:
		return ofSigned(n), Int64
	case uint64:
		return ofUnsigned(n), Uint64
	case float64:
		return ofFloat(n), Float64
	}
	return quantity{}, Null
}

// read returns the number that cell, of the type's width, holds.
func (t Type) read(cell []byte) quantity {
	switch {
	case t == Float32:
		return ofFloat(float64(math.Float32frombits(le.Uint32(cell))))
	case t == Float64:
		return ofFloat(math.Float64frombits(le.Uint64(cell)))
	case t.isSigned():
		return ofSigned(signed(cell))
	}
	return ofUnsigned(unsigned(cell))
}

// append appends q, and reports whether it fits. An integer type must hold it exactly. A float rounds it.
func (t Type) append(data []byte, q quantity) (_ []byte, fits bool) {
	word, spare := q.whole, 64-8*t.Width()
	switch {
	case t == Float64:
		word, fits = math.Float64bits(q.real), true
	case t == Float32:
		word, fits = uint64(math.Float32bits(float32(q.real))), math.IsInf(q.real, 0) || !math.IsInf(float64(float32(q.real)), 0)
	case t.isSigned():
		fits = q.isWhole && int64(word)<<spare>>spare == int64(word) && int64(word) < 0 == q.negative
	default:
		fits = q.isWhole && word<<spare>>spare == word && !q.negative
	}
	var wide [8]byte
	le.PutUint64(wide[:], word)
	return append(data, wide[:t.Width()]...), fits
}
