package nodearrow_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"agentkit/dataflow/node"
	"agentkit/dataflow/node/nodetest"
	"agentkit/internal/value"
)

// lease wipes its data when the last reference goes, as a sender may.
type lease struct {
	data       []byte
	references int
}

func (l *lease) Retain() { l.references++ }

func (l *lease) Release() {
	if l.references--; l.references == 0 {
		clear(l.data)
	}
}

// leased returns a copy of v with one reference, which stands for the inbox's.
func leased(v value.Value) (value.Value, *lease) {
	l := &lease{data: bytes.Clone(v.Data), references: 1}
	v.Data, v.Lease = l.data, l
	return v, l
}

// handle does what an input and a handler that passes its message on do, and returns the references left.
func handle[T any](t *testing.T, sent value.Value) int {
	v, l := leased(sent)
	codec := value.NewCodec[T]()
	if got, err := codec.Decode(v); err == nil {
		payload(t, got)
		codec.Release(got)
	}
	l.Release()
	return l.references
}

func TestEveryWayOfReadingReturnsItsLease(t *testing.T) {
	sent := map[string]value.Value{"bytes": payload(t, []byte("abc"))}
	for text, kind := range samples() {
		a := arrayOf(t, kind, text)
		columns := arrow.NewSchema([]arrow.Field{{Name: "a", Type: kind}, {Name: "b", Type: kind}}, nil)
		sent[text], sent["two of "+text] = payload(t, a), payload(t, array.NewRecord(columns, []arrow.Array{a, a}, -1))
	}
	sent["rows"] = payload(t, arrayOf(t, arrow.StructOf(arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Int8}), `[{"x":1}]`))
	for name, v := range sent {
		if left := [...]int{
			handle[arrow.Array](t, v), handle[arrow.Record](t, v), handle[*array.Float32](t, v), handle[*array.Binary](t, v), handle[*array.List](t, v),
		}; left != [len(left)]int{} {
			t.Errorf("%s: references left: %v", name, left)
		}
	}
}

func TestASliceHoldsTheLease(t *testing.T) {
	for text, kind := range samples() {
		whole := arrayOf(t, kind, text)
		for from := range whole.Len() + 1 {
			for to := from; to <= whole.Len(); to++ {
				v, l := leased(payload(t, whole))
				got, err := arrayCodec().Decode(v)
				if err != nil {
					t.Fatal(err)
				}
				slice := array.NewSlice(got, int64(from), int64(to))
				got.Release()
				l.Release()
				if held := l.references > 0; held != (kind != arrow.Null) || !array.Equal(slice, array.NewSlice(whole, int64(from), int64(to))) {
					t.Errorf("%s[%d:%d] became %v, with %d references", text, from, to, slice, l.references)
				}
				payload(t, slice)
				if slice.Release(); l.references != 0 {
					t.Errorf("%s[%d:%d]: %d references left", text, from, to, l.references)
				}
			}
		}
	}
}

func TestALargeArrayIsWrittenWithoutACopyOnTheWay(t *testing.T) {
	items := bytes.Repeat([]byte{1, 2, 3}, 1<<20)
	a := array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Uint8, len(items), []*memory.Buffer{nil, memory.NewBufferBytes(items)}, nil, 0, 0))
	room := make([]byte, len(items)+4096)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	draft, err := arrayCodec().Draft(a)
	if err == nil {
		err = draft.Write(room[:draft.Size])
	}
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; err != nil || spent > 1<<20 || !bytes.Contains(room, items) {
		t.Errorf("%v, having allocated %d bytes", err, spent)
	}
}

func TestAnArrayOfTheSDKAndOneOfTheModuleAreAlike(t *testing.T) {
	floats := func(text string) value.Value { return payload(t, arrayOf(t, arrow.PrimitiveTypes.Float32, text)) }
	column := arrayOf(t, arrow.StructOf(arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Float32}), `[{"x":1.5}]`)
	for _, c := range []struct{ got, want string }{
		{decoded[*array.Int16](payload(t, value.Array[int16]{-1, 2})), `int16 [-1,2]`},
		{decoded[value.Array[float32]](floats(`[0.1,2]`)), `[0.1,2]`},
		{decoded[value.Array[float32]](payload(t, array.RecordFromStructArray(column.(*array.Struct), nil))), `[1.5]`},
		{decoded[value.Array[float32]](floats(`[1,null]`)), `error: expected an array of float32: got nulls in 1 of 2 items; fill or drop them`},
	} {
		if c.got != c.want {
			t.Errorf("got  %s\nwant %s", c.got, c.want)
		}
	}
}

// The node keeps more arrays than an input may hold of shared memory, and never releases them.
func TestRetainedArraysStayWholeWhileTheSenderGoesOn(t *testing.T) {
	kind := node.Define("hoard", "", func(d *node.Decl, _ node.None) node.Opener {
		in, out := node.Input[*array.Uint8](d, "in", ""), node.Output[arrow.Array](d, "out", "")
		leased := node.Output[bool](d, "leased", "")
		return func(ctx context.Context) (io.Closer, error) {
			var kept []arrow.Array
			in.On(func(ctx context.Context, a *array.Uint8) error {
				a.Retain()
				kept = append(kept, a)
				return leased.Send(ctx, isReadOnly(a.Uint8Values()))
			})
			node.OnFinish(ctx, func(ctx context.Context) (err error) {
				for _, a := range kept {
					err = errors.Join(err, out.Send(ctx, a))
				}
				return err
			})
			return nil, nil
		}
	})
	n := nodetest.Start(t, kind, nodetest.Setup{})
	const count = 30
	frame := func(i int) node.Array[uint8] { return bytes.Repeat([]byte{byte(i)}, 100_000) }
	for i := range count {
		n.Send("in", frame(i))
		if inPlace := nodetest.Next[bool](n, "leased"); i == 0 && inPlace != (runtime.GOOS == "linux") || i == count-1 && inPlace {
			t.Errorf("frame %d: in shared memory is %v", i, inPlace)
		}
	}
	n.CloseInput("in")
	for i := range count {
		if got := nodetest.Next[*array.Uint8](n, "out"); !bytes.Equal(got.Uint8Values(), frame(i)) {
			t.Errorf("frame %d changed", i)
		}
	}
}

// isReadOnly tells shared memory from the heap.
func isReadOnly(data []byte) (faulted bool) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() { faulted = recover() != nil }()
	copy(data, bytes.Clone(data[:1]))
	return false
}
