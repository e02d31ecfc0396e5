package nodearrow_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/ipc"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"pgregory.net/rapid"

	"agentkit/internal/arrowipc"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// samples has an array of each layout, and the JSON that is both its source and its view.
func samples() map[string]arrow.DataType {
	point := arrow.StructOf(arrow.Field{Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.String), Nullable: true},
		arrow.Field{Name: "x", Type: arrow.PrimitiveTypes.Int16, Nullable: true})
	return map[string]arrow.DataType{
		`[null,null,null]`: arrow.Null,
		`[true,null,false,true,true,false,null,true,false]`: arrow.FixedWidthTypes.Boolean,
		`[-128,null,127]`:                   arrow.PrimitiveTypes.Int8,
		`[0,18446744073709551615,1]`:        arrow.PrimitiveTypes.Uint64,
		`[0.1,null,-2]`:                     arrow.PrimitiveTypes.Float32,
		`["é",null,"","abc"]`:               arrow.BinaryTypes.String,
		`["aGk=","",null]`:                  arrow.BinaryTypes.LargeBinary,
		`[["aGk="],[],["aG8="]]`:            arrow.ListOf(arrow.BinaryTypes.Binary),
		`["aGk=",null,"aG8="]`:              &arrow.FixedSizeBinaryType{ByteWidth: 2},
		`[[1,2],null,[],[3]]`:               arrow.ListOf(arrow.PrimitiveTypes.Int32),
		`[[1,2],[3,4],null]`:                arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Float64),
		`["a","b",null,"a"]`:                &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
		`[[{"key":"a","value":1}],null,[]]`: arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int8),
		`[{"tags":["a"],"x":1},null,{"tags":["b","c"],"x":null}]`: point,
		`["2026-01-02T03:04:05.5Z",null]`:                         &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"},
	}
}

func TestSamplesAndTheirSlicesSurvive(t *testing.T) {
	for text, kind := range samples() {
		whole := arrayOf(t, kind, text)
		if view, err := payload(t, whole).MarshalJSON(); string(view) != text {
			t.Errorf("%s has the view %s, %v", text, view, err)
		}
		for from := range whole.Len() + 1 {
			for to := from; to <= whole.Len(); to++ {
				slice := array.NewSlice(whole, int64(from), int64(to))
				got, err := value.NewCodec[arrow.Array]().Decode(payload(t, slice))
				if err != nil || !array.Equal(got, slice) {
					t.Errorf("%s[%d:%d] came back as %v, %v", text, from, to, got, err)
				}
			}
		}
	}
}

// readAll reads a stream in every way. None may panic, or allocate what the stream only claims to need.
func readAll(t interface{ Fatalf(string, ...any) }, stream []byte) {
	v := value.Value{Encoding: pb.Encoding_ENCODING_ARROW, Data: stream}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, _ = v.View()
	a, err := arrayCodec().Decode(v)
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; spent > 96<<20 {
		t.Fatalf("%d bytes of input cost %d", len(stream), spent)
	}
	if err == nil {
		visit(a)
		a.Release()
	}
}

func arrayCodec() value.Codec[arrow.Array] { return value.NewCodec[arrow.Array]() }

// visit indexes an array as a handler would.
func visit(a arrow.Array) {
	for i := range min(a.Len(), 1000) {
		if a.IsNull(i) {
			continue
		}
		switch a := a.(type) {
		case array.ListLike:
			from, to := a.ValueOffsets(i)
			visit(array.NewSlice(a.ListValues(), from, to))
		case *array.Dictionary:
			visit(array.NewSlice(a.Dictionary(), int64(a.GetValueIndex(i)), int64(a.GetValueIndex(i))+1))
		case *array.Struct:
			for field := range a.NumField() {
				visit(array.NewSlice(a.Field(field), int64(i), int64(i)+1))
			}
		case *array.Decimal128:
			a.Value(i)
		case *array.Decimal256:
			a.Value(i)
		case *array.Timestamp:
			a.Value(i)
		default:
			a.GetOneForMarshal(i)
		}
	}
}

func TestEveryDamagedByteIsSurvived(t *testing.T) {
	for text, kind := range samples() {
		stream := payload(t, arrayOf(t, kind, text)).Data
		for at := range stream {
			if _, err := arrowipc.Parse(stream[:at]); err == nil && at != len(stream)-8 { // the end marker is optional
				t.Errorf("%s was accepted with %d of %d bytes", text, at, len(stream))
			}
			changed := bytes.Clone(stream)
			changed[at] ^= 0x81
			readAll(t, changed)
		}
	}
}

func TestDamagedStreamsAreSurvived(t *testing.T) {
	streams := map[string][]byte{}
	for text, kind := range samples() {
		streams[text] = payload(t, arrayOf(t, kind, text)).Data
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, text := range slices.Sorted(maps.Keys(streams)) {
			stream := bytes.Clone(streams[text])
			for range rapid.IntRange(1, 4).Draw(t, "changes") {
				word := rapid.OneOf(rapid.Int32Range(-16, 64), rapid.Int32()).Draw(t, "word")
				binary.LittleEndian.PutUint32(stream[4*rapid.IntRange(0, len(stream)/4-1).Draw(t, "at"):], uint32(word))
			}
			readAll(t, stream)
		}
	})
}

func FuzzStream(f *testing.F) {
	for text, kind := range samples() {
		f.Add(payload(f, arrayOf(f, kind, text)).Data)
	}
	f.Fuzz(func(t *testing.T, stream []byte) { readAll(t, stream) })
}

func FuzzConversion(f *testing.F) {
	for text := range samples() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, got := range []string{decoded[arrow.Array](jsonText(text)), decoded[arrow.Record](jsonText(text)), decoded[*array.Binary](jsonText(text))} {
			if strings.HasPrefix(got, "cannot be sent on") {
				t.Error(got)
			}
		}
	})
}

// written returns what the Arrow module writes for some batches of one column.
func written(t *testing.T, a arrow.Array, batches int, options ...ipc.Option) []byte {
	var stream bytes.Buffer
	columns := arrow.NewSchema([]arrow.Field{{Type: a.DataType(), Nullable: true}}, nil)
	writer := ipc.NewWriter(&stream, append(options, ipc.WithSchema(columns))...)
	for range batches {
		if err := writer.Write(array.NewRecord(columns, []arrow.Array{a}, -1)); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	return stream.Bytes()
}

func TestLimits(t *testing.T) {
	one := arrayOf(t, arrow.PrimitiveTypes.Int8, `[1]`)
	var deep arrow.DataType = arrow.Null
	for range arrowipc.MaxDepth {
		deep = arrow.ListOf(deep)
	}
	wide := make([]arrow.Field, arrowipc.MaxFields)
	for i := range wide {
		wide[i] = arrow.Field{Name: fmt.Sprint(i), Type: arrow.Null}
	}
	zeros := func(n int) arrow.Array {
		return array.MakeFromData(array.NewData(arrow.PrimitiveTypes.Uint8, n, []*memory.Buffer{nil, memory.NewBufferBytes(make([]byte, n))}, nil, 0, 0))
	}
	megabyte := arrayOf(t, arrow.BinaryTypes.String, `["`+strings.Repeat("x", 1<<20)+`"]`)
	repeated := array.NewDictionaryArray(&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: megabyte.DataType()}, zeros(1000), megabyte)
	for _, c := range []struct {
		stream []byte
		want   string
	}{
		{written(t, one, 0), "no record batch"},
		{written(t, one, 2), "send exactly one"},
		{written(t, one, 1, ipc.WithLZ4()), "send it uncompressed"},
		{written(t, arrayOf(t, deep, `[]`), 1), "nested 32 deep"},
		{written(t, arrayOf(t, arrow.StructOf(wide...), `[]`), 1), "limit of 4096 fields"},
		{written(t, array.NewNull(1<<30), 1), "claims 1073741824 items in 0 bytes"},
		{written(t, zeros(arrowipc.MaxValues+1), 1), "too large for a JSON view"},
		{written(t, repeated, 1), "too large for a JSON view"},
		{written(t, zeros(arrowipc.MaxValues), 1), "<nil>"},
	} {
		if _, err := (value.Value{Encoding: pb.Encoding_ENCODING_ARROW, Data: c.stream}).View(); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	if frame, err := arrayCodec().Decode(payload(t, zeros(4<<20))); err != nil || frame.Len() != 4<<20 {
		t.Errorf("an Arrow input did not take an array that has no view: %v", err)
	}
}
