package value

import (
	"errors"
	"fmt"
	"math"
	"reflect"

	"agentkit/internal/arrowipc"
	pb "agentkit/proto/agentkit/v1"
)

// Draft is Arrow data that is yet to be written, so that it can go straight to where it is sent from.
type Draft struct {
	// Size is that of the stream.
	Size int

	// One of these is set.
	numbers arrowipc.Numbers
	write   func(stream []byte) error
}

// NewDraft returns the draft of a stream that write fills in.
func NewDraft(size int, write func(stream []byte) error) Draft {
	return Draft{Size: size, write: write}
}

func draftOf(n arrowipc.Numbers) Draft {
	return Draft{Size: arrowipc.StreamSize(len(n.Data)), numbers: n}
}

// Write fills stream, which has the draft's size.
func (d Draft) Write(stream []byte) error {
	if d.write != nil {
		return d.write(stream)
	}
	copy(arrowipc.Frame(stream, d.numbers.Type, len(d.numbers.Data)), d.numbers.Data)
	return nil
}

// written writes a draft to the heap.
func written(d Draft, err error) (Value, error) {
	if err != nil {
		return Value{}, err
	}
	stream := make([]byte, d.Size)
	return Value{Encoding: pb.Encoding_ENCODING_ARROW, Data: stream}, d.Write(stream)
}

// IsArrow reports whether T is an [Array] or a type of the Arrow module. Such a T has drafts, and is decoded in place.
func (c Codec[T]) IsArrow() bool { return c.arrow || c.array != nil }

// Draft returns the draft of v, which must stay as it is until that is written. It needs [Codec.IsArrow].
func (c Codec[T]) Draft(v T) (Draft, error) {
	if c.array != nil {
		return draftOf(arrowipc.Numbers{Type: c.array.itemType(), Data: c.array.bytes(v)}), nil
	}
	return Arrow.Draft(v)
}

// Room returns the size and the encoding of a payload of n items, if T is an [Array] or []byte.
func (c Codec[T]) Room(n int) (int, pb.Encoding, error) {
	_, isBytes := any((*T)(nil)).(*[]byte)
	switch {
	case !isBytes && c.array == nil:
		return 0, 0, fmt.Errorf("only a node.Array or []byte can be borrowed, and its type is %v; use Send", reflect.TypeFor[T]())
	case n < 0:
		return 0, 0, errors.New("the number of items is negative")
	case isBytes:
		return n, pb.Encoding_ENCODING_BYTES, nil
	case n > math.MaxInt32/2/c.array.itemType().Width(): // far over any limit, and soon over an int
		return 0, 0, fmt.Errorf("%d items of %s are over the limit of a value", n, c.array.itemType())
	}
	return arrowipc.StreamSize(n * c.array.itemType().Width()), pb.Encoding_ENCODING_ARROW, nil
}

// Lay makes a payload of n items in room, and returns those for the caller to fill.
// The room has the size that [Codec.Room] gave, and is aligned to 8 bytes.
func (c Codec[T]) Lay(room []byte, n int) (items T) {
	if c.array == nil {
		*any(&items).(*[]byte) = room
		return items
	}
	t := c.array.itemType()
	return c.array.over(arrowipc.Frame(room, t, n*t.Width()))
}
