package arrowipc_test

import (
	"bytes"
	"fmt"
	"math"
	"testing"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow/ipc"
	"pgregory.net/rapid"

	"agentkit/internal/arrowipc"
)

func numbers(t testing.TB, kind arrowipc.Type, items ...any) arrowipc.Numbers {
	t.Helper()
	n, err := arrowipc.NumbersOf(items, kind)
	if err != nil {
		t.Fatal(err)
	}
	return n
}

// streamOf writes over a used buffer, as a sender does.
func streamOf(n arrowipc.Numbers) []byte {
	stream := bytes.Repeat([]byte{0xee}, arrowipc.StreamSize(len(n.Data)))
	copy(arrowipc.Frame(stream, n.Type, len(n.Data)), n.Data)
	return stream
}

func drawNumbers(t *rapid.T) arrowipc.Numbers {
	kind := arrowipc.Type(rapid.IntRange(int(arrowipc.Int8), int(arrowipc.Float64)).Draw(t, "type"))
	size := kind.Width() * rapid.IntRange(0, 20).Draw(t, "items")
	return arrowipc.Numbers{Type: kind, Data: rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "data")}
}

func TestTheModuleAndParseReadAFramedArray(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sent := drawNumbers(t)
		stream := streamOf(sent)
		got, ok := arrowipc.ReadNumbers(stream)
		if !ok || got.Type != sent.Type || !bytes.Equal(got.Data, sent.Data) {
			t.Fatalf("read %v, %v", got, ok)
		}
		if got.Len() > 0 && (uintptr(unsafe.Pointer(&got.Data[0]))-uintptr(unsafe.Pointer(&stream[0])))%64 != 0 {
			t.Fatal("the items are not aligned")
		}
		if bytes.Count(stream, []byte{0xee}) != bytes.Count(sent.Data, []byte{0xee}) {
			t.Fatal("the buffer's earlier contents show")
		}
		reader, err := ipc.NewReader(bytes.NewReader(stream))
		if err != nil || !reader.Next() {
			t.Fatal(err)
		}
		a := reader.Record().Column(0)
		if a.DataType().Name() != sent.Type.String() || a.Len() != sent.Len() || a.Len() > 0 && !bytes.Equal(a.Data().Buffers()[1].Bytes(), sent.Data) {
			t.Fatalf("the module read %v", a)
		}
		if reader.Next() || reader.Err() != nil {
			t.Fatalf("the stream does not end: %v", reader.Err())
		}
	})
}

// agree checks that what a reader remembers of one stream never changes what it makes of the next.
func agree(t interface{ Fatalf(string, ...any) }, first, second []byte) {
	var used, fresh arrowipc.NumbersReader
	_, _, _ = used.Read(first)
	if got, want := fmt.Sprint(used.Read(second)), fmt.Sprint(fresh.Read(second)); got != want {
		t.Fatalf("got %s, want %s", got, want)
	}
}

func TestAReaderNoticesEveryChange(t *testing.T) {
	stream := streamOf(numbers(t, arrowipc.Int16, 1, 2, 3))
	for at := range stream {
		changed := bytes.Clone(stream)
		changed[at] ^= 0x81
		agree(t, stream, changed)
		agree(t, stream, stream[:at])
	}
	rapid.Check(t, func(t *rapid.T) { agree(t, streamOf(drawNumbers(t)), streamOf(drawNumbers(t))) })
}

func FuzzNumbersReader(f *testing.F) {
	f.Add(streamOf(numbers(f, arrowipc.Int16, 1, 2)), streamOf(numbers(f, arrowipc.Float32, 1)))
	f.Fuzz(func(t *testing.T, first, second []byte) { agree(t, first, second) })
}

func TestWhatFits(t *testing.T) {
	for _, c := range []struct {
		kind         arrowipc.Type
		fit, outside []any
	}{
		{arrowipc.Int8, []any{-128, 127, 3.0}, []any{-129, 128, 0.5, uint64(math.MaxUint64), nil, "1", true}},
		{arrowipc.Uint8, []any{0, 255}, []any{-1, 256, -1.0, math.NaN()}},
		{arrowipc.Int64, []any{int64(math.MinInt64), int64(math.MaxInt64), -0x1p63}, []any{uint64(1 << 63), 0x1p63, -0x1p64, math.Inf(1)}},
		{arrowipc.Uint64, []any{uint64(math.MaxUint64), 0x1p63}, []any{-1, 0x1p64}},
		{arrowipc.Float32, []any{0.1, int64(math.MaxInt64), math.Inf(-1), math.NaN()}, []any{1e39, -1e39}},
	} {
		numbers(t, c.kind, c.fit...)
		for _, item := range c.outside {
			if n, err := arrowipc.NumbersOf([]any{item}, c.kind); err == nil {
				t.Errorf("%v became %v", item, n)
			}
		}
	}
	for from := arrowipc.Int8; from <= arrowipc.Float64; from++ {
		for to := arrowipc.Int8; to <= arrowipc.Float64; to++ {
			if got, err := numbers(t, from, 0, 127).As(to); err != nil || !bytes.Equal(got.Data, numbers(t, to, 0, 127).Data) {
				t.Errorf("%s as %s: %v, %v", from, to, got, err)
			}
		}
	}
	if _, err := numbers(t, arrowipc.Int8, 1, -2).As(arrowipc.Uint64); fmt.Sprint(err) != "item 1: -2 does not fit uint64" {
		t.Errorf("got %v", err)
	}
}
