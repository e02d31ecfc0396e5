package value

import (
	"errors"
	"fmt"
	"reflect"
	"unsafe"

	"agentkit/internal/arrowipc"
	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// maxConverted bounds the bytes of an array that is converted from one of narrower numbers.
const maxConverted = 256 << 20

// Number is a type that the items of an [Array] can have.
type Number interface {
	int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64 | float32 | float64
}

// Array travels as an Arrow array without nulls, whose items lie as they do in the slice.
type Array[E Number] []E

// anyArray is an [Array], whatever its items.
type anyArray interface {
	numbers() arrowipc.Numbers
	// newCodec returns an arrayCodec of the array's own type.
	newCodec() any
}

// asArray leaves out pointers and structs, which can have an Array's methods too.
func asArray(v any) (anyArray, bool) {
	a, ok := v.(anyArray)
	return a, ok && reflect.TypeOf(v).Kind() == reflect.Slice
}

var numberTypes = map[reflect.Kind]arrowipc.Type{
	reflect.Int8: arrowipc.Int8, reflect.Int16: arrowipc.Int16, reflect.Int32: arrowipc.Int32, reflect.Int64: arrowipc.Int64,
	reflect.Uint8: arrowipc.Uint8, reflect.Uint16: arrowipc.Uint16, reflect.Uint32: arrowipc.Uint32, reflect.Uint64: arrowipc.Uint64,
	reflect.Float32: arrowipc.Float32, reflect.Float64: arrowipc.Float64,
}

func typeOf[E Number]() arrowipc.Type { return numberTypes[reflect.TypeFor[E]().Kind()] }

func (a Array[E]) numbers() arrowipc.Numbers {
	return arrowipc.Numbers{Type: typeOf[E](), Data: a.bytes()}
}

func (Array[E]) newCodec() any { return &codecOf[E]{items: typeOf[E]()} }

// bytes relies on every target being little-endian, as Arrow data here is.
func (a Array[E]) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(a))), len(a)*int(unsafe.Sizeof(E(0))))
}

// arrayCodec lets a [Codec] handle an [Array] with no reflection, and without boxing it.
type arrayCodec[T any] interface {
	schema() *schema.Schema
	itemType() arrowipc.Type
	bytes(a T) []byte
	// over returns the array that data holds: in place, or a copy if data is not aligned.
	over(data []byte) T
	decode(v Value) (T, error)
}

type codecOf[E Number] struct {
	items  arrowipc.Type
	reader arrowipc.NumbersReader
}

func (*codecOf[E]) schema() *schema.Schema {
	return &schema.Schema{Type: "array", Format: schema.FormatArrow, Items: schema.For(reflect.TypeFor[E]())}
}

func (c *codecOf[E]) itemType() arrowipc.Type { return c.items }

func (*codecOf[E]) bytes(a Array[E]) []byte { return a.bytes() }

func (*codecOf[E]) over(data []byte) Array[E] {
	start, width := unsafe.Pointer(unsafe.SliceData(data)), unsafe.Sizeof(E(0))
	if len(data) > 0 && uintptr(start)%width == 0 { // ARMv7 faults on a float that is not aligned
		return unsafe.Slice((*E)(start), len(data)/int(width))
	}
	a := make(Array[E], len(data)/int(width))
	copy(a.bytes(), data)
	return a
}

func (c *codecOf[E]) decode(v Value) (Array[E], error) {
	n, err := c.read(v)
	if err != nil {
		return nil, fmt.Errorf("expected an array of %s: %w", c.items, err)
	}
	return c.over(n.Data), nil
}

func (c *codecOf[E]) read(v Value) (n arrowipc.Numbers, err error) {
	switch v.Encoding {
	case pb.Encoding_ENCODING_BYTES:
		if c.items != arrowipc.Uint8 {
			return n, errors.New("got bytes, which are one of uint8")
		}
		return arrowipc.Numbers{Type: c.items, Data: v.Data}, nil
	case pb.Encoding_ENCODING_ARROW:
		n, ok, err := c.reader.Read(v.Data)
		switch {
		case err != nil || n.Type == c.items:
			return n, err
		case ok && n.Len() > maxConverted/c.items.Width():
			return n, fmt.Errorf("got one of %s, which would be over the limit of %d MiB if converted", n.Type, maxConverted>>20)
		case ok:
			return n.As(c.items)
		}
	}
	view, err := v.View()
	if err != nil {
		return n, err
	}
	list, err := ListOf(schema.Adapt(&schema.Schema{Type: "array"}, view))
	if err != nil {
		return n, err
	}
	return arrowipc.NumbersOf(list, c.items)
}

// ListOf returns the items of a JSON view, where a single value counts as a list of one.
func ListOf(view any) ([]any, error) {
	if view == nil {
		return nil, errors.New("expected a list, got nothing")
	}
	if list, ok := view.([]any); ok {
		return list, nil
	}
	return []any{view}, nil
}
