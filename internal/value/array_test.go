package value_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"agentkit/internal/schema"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

func decodedAs[T any](v value.Value) string {
	got, err := value.NewCodec[T]().Decode(v)
	if err != nil {
		return "error: " + err.Error()
	}
	return fmt.Sprint(got)
}

func TestWhatAnArrayTakesAndGives(t *testing.T) {
	type (
		floats = value.Array[float32]
		octets = value.Array[uint8]
	)
	cut := of(t, floats{1, 2, 3, 4})
	cut.Data = cut.Data[:len(cut.Data)-12]
	for _, c := range []struct{ got, want string }{
		{decodedAs[floats](of(t, floats{0.5, -1})), "[0.5 -1]"},
		{decodedAs[floats](of(t, floats(nil))), "[]"},
		{decodedAs[floats](of(t, value.Array[float64]{0.1, math.Inf(1), math.NaN()})), "[0.1 +Inf NaN]"},
		{decodedAs[floats](of(t, octets{255})), "[255]"},
		{decodedAs[floats](text("[1, 2.5]")), "[1 2.5]"},
		{decodedAs[floats](text("7")), "[7]"},
		{decodedAs[floats](text(`{"ranges": [1]}`)), "[1]"},
		{decodedAs[floats](of(t, &pb.Temperature{Celsius: 3})), "[3]"},
		{decodedAs[octets](of(t, []byte{1, 2})), "[1 2]"},
		{decodedAs[value.Array[uint64]](text("[18446744073709551615]")), "[18446744073709551615]"},

		{decodedAs[floats](of(t, []byte{1})), "error: expected an array of float32: got bytes, which are one of uint8"},
		{decodedAs[floats](text("[1, null]")), "error: expected an array of float32: item 1: expected a number, got null"},
		{decodedAs[floats](text(`["1"]`)), `error: expected an array of float32: item 0: expected a number, got "1"`},
		{decodedAs[floats](text("null")), "error: expected an array of float32: expected a list, got nothing"},
		{decodedAs[floats](cut), "error: expected an array of float32: damaged Arrow data: it is cut short, or points outside itself"},
		{decodedAs[octets](text("[256]")), "error: expected an array of uint8: item 0: 256 does not fit uint8"},
		{decodedAs[octets](of(t, floats{1, 1.5})), "error: expected an array of uint8: item 1: 1.5 does not fit uint8"},
		{
			decodedAs[value.Array[float64]](of(t, make(octets, 32<<20+1))),
			"error: expected an array of float64: got one of uint8, which would be over the limit of 256 MiB if converted",
		},

		{decodedAs[[]float64](of(t, floats{0.1, 2})), "[0.1 2]"},
		{decodedAs[float64](of(t, floats{0.5})), "0.5"},
		{decodedAs[[]byte](of(t, octets{1, 2})), "[1 2]"},
		{string(of(t, &floats{1}).Data), "[1]"},
		{string(of(t, struct{ floats }{}).Data), "{}"},
	} {
		if c.got != c.want {
			t.Errorf("got  %s\nwant %s", c.got, c.want)
		}
	}
}

func specOf[T any]() *schema.Schema { return value.NewCodec[T]().Schema }

func TestWhatAnArrayConnectsTo(t *testing.T) {
	floats, octets := specOf[value.Array[float32]](), specOf[value.Array[uint8]]()
	for i, c := range []struct {
		from, to *schema.Schema
		want     bool
	}{
		{octets, floats, true},
		{octets, specOf[[]byte](), true},
		{specOf[[]byte](), octets, true},
		{floats, specOf[[]float64](), true},
		{specOf[*pb.Temperature](), floats, true},
		{floats, octets, false},
		{floats, specOf[[]byte](), false},
		{specOf[[]string](), floats, false},
	} {
		if got := schema.Connects(c.from, c.to); got != c.want {
			t.Errorf("case %d: %s to %s: connects = %v", i, schema.Name(c.from), schema.Name(c.to), got)
		}
	}
}

func TestAnArrayIsReadInPlaceOnlyWhereItIsAligned(t *testing.T) {
	sent := value.Array[float64]{1, 2, 3}
	payload, codec := of(t, sent), value.NewCodec[value.Array[float64]]()
	for skew := range 9 {
		moved := payload
		moved.Data = append(make([]byte, skew, 1024), payload.Data...)[skew:]
		got, err := codec.Decode(moved)
		if err != nil || !slices.Equal(got, sent) || cap(got) != len(got) || uintptr(unsafe.Pointer(&got[0]))%unsafe.Alignof(got[0]) != 0 {
			t.Fatalf("%d bytes off: got %v at %p, %v", skew, got, got, err)
		}
		if clear(moved.Data); (got[0] == 0) != (skew%8 == 0) {
			t.Errorf("%d bytes off: in place is %v", skew, got[0] == 0)
		}
	}
}

func TestAnArrayCostsNoAllocation(t *testing.T) {
	codec, sent := value.NewCodec[value.Array[int16]](), value.Array[int16]{1, 2, 3}
	size, encoding, _ := codec.Room(len(sent))
	payload := value.Value{Encoding: encoding, Data: make([]byte, size)}
	check := func(how string, write func()) {
		if allocations := testing.AllocsPerRun(10, func() {
			clear(payload.Data)
			write()
			if got, err := codec.Decode(payload); !slices.Equal(got, sent) {
				t.Fatalf("%s: got %v, %v", how, got, err)
			}
		}); allocations != 0 {
			t.Errorf("%s: %v allocations", how, allocations)
		}
	}
	check("borrowed", func() { copy(codec.Lay(payload.Data, len(sent)), sent) })
	check("sent", func() {
		if draft, err := codec.Draft(sent); err != nil || draft.Size != size || draft.Write(payload.Data) != nil {
			t.Fatal("the draft is not that of the array")
		}
	})
}

// unkept is a lease that nothing may retain.
type unkept struct{ value.Lease }

func outlivesItsLease[T any](t *testing.T, sent any) {
	t.Helper()
	payload := of(t, sent)
	want := decodedAs[T](payload)
	payload.Data, payload.Lease = bytes.Clone(payload.Data), unkept{}
	got, err := value.NewCodec[T]().Decode(payload)
	if clear(payload.Data); err != nil || fmt.Sprint(got) != want || strings.HasPrefix(want, "error") {
		t.Errorf("a %T became %v, %v", got, got, err)
	}
}

func TestNothingButArrowDataRefersToALease(t *testing.T) {
	outlivesItsLease[[]byte](t, []byte("abc"))
	outlivesItsLease[[]byte](t, value.Array[uint8]{1, 2})
	outlivesItsLease[value.Value](t, "abc")
	outlivesItsLease[string](t, "abc")
	outlivesItsLease[any](t, value.Array[int8]{1})
}

func BenchmarkArray(b *testing.B) {
	codec := value.NewCodec[value.Array[uint8]]()
	size, encoding, _ := codec.Room(4 << 20)
	payload := value.Value{Encoding: encoding, Data: make([]byte, size)}
	b.ReportAllocs()
	for b.Loop() {
		codec.Lay(payload.Data, 4<<20)
		if _, err := codec.Decode(payload); err != nil {
			b.Fatal(err)
		}
	}
}
