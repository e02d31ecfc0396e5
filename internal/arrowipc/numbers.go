package arrowipc

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"
	"unsafe"
)

// headSize is how far into a stream that [Frame] makes the items begin.
const headSize = 5 * bodyAlignment

// Numbers is an array of one of the types from [Int8] to [Float64], without nulls.
type Numbers struct {
	Type Type
	// Data holds the items, little-endian. It may not be aligned.
	Data []byte
}

// Len returns the number of items.
func (n Numbers) Len() int { return len(n.Data) / n.Type.Width() }

// As returns a copy of the items in a type that each must fit.
func (n Numbers) As(t Type) (Numbers, error) {
	data, err := n.appendAs(make([]byte, 0, n.Len()*t.Width()), t)
	return Numbers{t, data}, err
}

func (n Numbers) appendAs(data []byte, t Type) ([]byte, error) {
	if t == n.Type {
		return append(data, n.Data...), nil
	}
	width := n.Type.Width()
	for i := range n.Len() {
		q, fits := n.Type.read(n.Data[i*width:(i+1)*width]), false
		if data, fits = t.append(data, q); !fits {
			return nil, fmt.Errorf("item %d: %v does not fit %s", i, q.real, t)
		}
	}
	return data, nil
}

// NumbersOf converts the items of a JSON view to a type that each must fit.
func NumbersOf(list []any, t Type) (Numbers, error) {
	data := make([]byte, 0, len(list)*t.Width())
	for i, item := range list {
		q, own := quantityOf(item)
		if own == Null {
			return Numbers{}, fmt.Errorf("item %d: expected a number, got %s", i, describe(item))
		}
		var fits bool
		if data, fits = t.append(data, q); !fits {
			return Numbers{}, fmt.Errorf("item %d: %v does not fit %s", i, item, t)
		}
	}
	return Numbers{t, data}, nil
}

// StreamSize returns the size of the stream of a bare array whose items take size bytes.
func StreamSize(size int) int { return headSize + padded(size, alignment) + len(endOfStream) }

// Frame makes stream, which has the [StreamSize] of size bytes, that of a bare array of numbers.
// It writes all but the items, and returns their place, which is a multiple of 64 bytes into the stream.
func Frame(stream []byte, t Type, size int) (items []byte) {
	h, body := &heads()[t], padded(size, alignment)
	copy(stream, h.data)
	le.PutUint64(stream[h.rows:], uint64(size/t.Width()))
	le.PutUint64(stream[h.length:], uint64(size/t.Width()))
	le.PutUint64(stream[h.size:], uint64(size))
	le.PutUint64(stream[h.body:], uint64(body))
	clear(stream[headSize+size : headSize+body])
	copy(stream[headSize+body:], endOfStream)
	return stream[headSize : headSize+size : headSize+size]
}

// head is what comes before the items, and the places in it that depend on their number.
type head struct {
	data                     []byte
	rows, length, size, body int
}

var heads = sync.OnceValue(func() *[Float64 + 1]head {
	const rows, length, size, body = -2, -3, -4, -5 // marks, to find the places by
	var all [Float64 + 1]head
	for t := Int8; t <= Float64; t++ {
		data := appendMessage(nil, headerSchema, schemaObject([]Field{{Type: t}}), 0, alignment)
		data = appendMessage(data, headerBatch, batchObject(rows, []int64{length, 0}, []int64{0, 0, 0, size}), body, bodyAlignment)
		place := func(mark int64) int { return bytes.Index(data, le.AppendUint64(nil, uint64(mark))) }
		all[t] = head{data, place(rows), place(length), place(size), place(body)}
	}
	return &all
})

// ReadNumbers returns, in place, the items of a stream that is a bare array of numbers without nulls.
func ReadNumbers(stream []byte) (Numbers, bool) {
	batch, err := Parse(stream)
	if err != nil || !batch.Bare() {
		return Numbers{}, false
	}
	n, ok, _ := batch.numbers()
	return n, ok
}

func (b *Batch) numbers() (_ Numbers, ok bool, _ error) {
	if len(b.Columns) != 1 {
		return Numbers{}, false, nil
	}
	c := b.Columns[0]
	switch t := c.field.numberType(); {
	case c.Nulls > 0:
		return Numbers{}, false, fmt.Errorf("got nulls in %d of %d items; fill or drop them", c.Nulls, c.Length)
	case t != Null:
		return Numbers{t, c.Buffers[1]}, true, nil
	}
	return Numbers{}, false, nil
}

// NumbersReader reads one stream after another. One that differs from the last only in its
// items is not parsed again, and costs no allocation. It is safe for concurrent use.
type NumbersReader struct{ last atomic.Pointer[surround] }

// surround is all of a stream but its items.
type surround struct {
	head, tail string
	size       int
	of         Type
}

// maxSurround bounds what a reader keeps of a stream.
const maxSurround = 4 << 10

// Read returns, in place, the one column of a stream, if that is of numbers. Nulls in it are an error.
func (r *NumbersReader) Read(stream []byte) (_ Numbers, ok bool, _ error) {
	if s := r.last.Load(); s != nil && len(stream) == s.size {
		from, to := len(s.head), s.size-len(s.tail)
		if string(stream[:from]) == s.head && string(stream[to:]) == s.tail {
			return Numbers{s.of, stream[from:to:to]}, true, nil
		}
	}
	batch, err := Parse(stream)
	if err != nil {
		return Numbers{}, false, err
	}
	n, ok, err := batch.numbers()
	if len(n.Data) > 0 && len(stream)-len(n.Data) <= maxSurround {
		from := int(uintptr(unsafe.Pointer(&n.Data[0])) - uintptr(unsafe.Pointer(&stream[0])))
		r.last.Store(&surround{string(stream[:from]), string(stream[from+len(n.Data):]), len(stream), n.Type})
	}
	return n, ok, err
}
