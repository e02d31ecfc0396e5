package value_test

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
	"pgregory.net/rapid"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

func same(a, b any) bool {
	if m, ok := a.(proto.Message); ok {
		return proto.Equal(m, b.(proto.Message))
	}
	return reflect.DeepEqual(a, b)
}

func decodes[T any](t rapid.TB, v value.Value, want T) {
	t.Helper()
	if got, err := value.NewCodec[T]().Decode(v); err != nil || !same(got, want) {
		t.Errorf("%q as %T: got %v, %v; want %v", v.Data, want, got, err, want)
	}
}

func refuses[T any](t *testing.T, v value.Value, want string) {
	t.Helper()
	if got, err := value.NewCodec[T]().Decode(v); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%q as %T: got %v, %v; want an error with %q", v.Data, got, got, err, want)
	}
}

type job struct {
	Name  string                   `json:"name" required:"true"`
	Every time.Duration            `json:"every" default:"1s"`
	Waits []time.Duration          `json:"waits"`
	Named map[string]time.Duration `json:"named"`
	Count uint64                   `json:"count"`
	Data  []byte                   `json:"data"`
}

func TestAOneFieldMessageAndItsScalarAreInterchangeable(t *testing.T) {
	decodes(t, of(t, &pb.Temperature{Celsius: 21.5}), 21.5)
	decodes(t, of(t, &pb.Temperature{}), 0.0)
	decodes(t, text(`21.5`), &pb.Temperature{Celsius: 21.5})
	decodes(t, text(`0`), &pb.Temperature{})
	decodes(t, text(`{"celsius":-3}`), &pb.Temperature{Celsius: -3})
	decodes(t, text(`{"state":true}`), true)
}

func TestAMissingReadingIsNeverZero(t *testing.T) {
	for _, nothing := range []value.Value{{}, text(`null`), text(`{}`), text(`{"celsius":null}`)} {
		refuses[*pb.Temperature](t, nothing, "got nothing")
		refuses[float64](t, nothing, "number")
		refuses[bool](t, nothing, "true")
	}
	refuses[*pb.Temperature](t, text(`{"fahrenheit":70}`), "fahrenheit")
	refuses[float64](t, of(t, &pb.Temperature{Celsius: math.NaN()}), "number")
}

func TestDecodeChecksAnUntypedValue(t *testing.T) {
	decodes(t, text(`3`), 3.0)
	decodes(t, text(`"AP8="`), []byte{0, 255})
	decodes(t, of(t, []byte{0, 255}), []byte{0, 255})
	decodes(t, text(`[1]`), text(`[1]`))
	refuses[int](t, text(`2.5`), "2.5")
	refuses[uint8](t, text(`256`), "255")
	refuses[*pb.Temperature](t, text(`"warm"`), "celsius")
	refuses[*pb.Temperature](t, of(t, &pb.Chunk{}), "offset")
	refuses[job](t, text(`{}`), "name")
	refuses[job](t, text(`{"name":"a","every":"soon","count":-1}`), "; ")
}

func TestDurationsAreTextInTheView(t *testing.T) {
	decodes(t, text(`{"name":"a","waits":["200ms",1.5]}`), job{Name: "a", Every: time.Second, Waits: []time.Duration{200 * time.Millisecond, 1500 * time.Millisecond}})
	decodes(t, text(`{"timeout":"1h30m"}`), &pb.Wire{Timeout: durationpb.New(90 * time.Minute)})
	decodes(t, text(`{"timeout":"10000h0.000000001s"}`), &pb.Wire{Timeout: durationpb.New(10000*time.Hour + 1)})
	if got, err := value.NewCodec[time.Duration]().Encode(90 * time.Second); err != nil || string(got.Data) != `"1m30s"` {
		t.Errorf("got %s, %v", got.Data, err)
	}
}

// spelled is a duration that writes its own text.
type spelled time.Duration

func (spelled) IsDuration() {}

func (s spelled) MarshalText() ([]byte, error) { return []byte(time.Duration(s).String()), nil }

func TestADurationTypeMayWriteItself(t *testing.T) {
	if got, err := value.NewCodec[spelled]().Encode(spelled(time.Second)); err != nil || string(got.Data) != `"1s"` {
		t.Errorf("got %s, %v", got.Data, err)
	}
}

// roundTrip also goes by way of the JSON view, as a value does through an exec node.
func roundTrip[T any](t *rapid.T, v T) {
	encoded, err := value.NewCodec[T]().Encode(v)
	if err != nil {
		t.Fatal(err)
	}
	decodes(t, encoded, v)
	line, err := encoded.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	decodes(t, value.FromJSON(line), v)
}

func TestValuesSurviveARoundTrip(t *testing.T) {
	duration := rapid.Map(rapid.Int64Min(0), func(n int64) time.Duration { return time.Duration(n) })
	// The view holds a whole number as an int, which has no minus zero.
	celsius := rapid.Float64().Filter(func(x float64) bool { return x != 0 || !math.Signbit(x) })
	data := rapid.SliceOfN(rapid.Byte(), 1, 9)
	rapid.Check(t, func(t *rapid.T) {
		roundTrip(t, &pb.Temperature{Celsius: celsius.Draw(t, "celsius")})
		roundTrip(t, &pb.Envelope{
			Source: rapid.String().Draw(t, "source"), Sequence: rapid.Uint64().Draw(t, "sequence"),
			TimeUnixNano: rapid.Int64().Draw(t, "time"), Encoding: pb.Encoding(rapid.Int32Range(0, 3).Draw(t, "encoding")),
			Payload: data.Draw(t, "payload"), Metadata: rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "metadata"),
		})
		roundTrip(t, &pb.Wire{Timeout: durationpb.New(duration.Draw(t, "timeout"))})
		roundTrip(t, data.Draw(t, "bytes"))
		roundTrip(t, job{
			Name: rapid.String().Draw(t, "name"), Every: duration.Draw(t, "every"),
			Waits: rapid.SliceOfN(duration, 1, 3).Draw(t, "waits"), Named: rapid.MapOfN(rapid.String(), duration, 1, 3).Draw(t, "named"),
			Count: rapid.Uint64().Draw(t, "count"), Data: data.Draw(t, "data"),
		})
	})
}
