package value_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/internal/schema"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// port returns T's schema as it is after a trip over the bus.
func port[T any](t testing.TB) *schema.Schema {
	spec, err := schema.Parse(schema.Marshal(value.NewCodec[T]().Schema))
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestConformEncodesAsThePortWould(t *testing.T) {
	for _, c := range []struct {
		spec       *schema.Schema
		tree, want any
	}{
		{port[*pb.Temperature](t), schema.Plain("31.5"), &pb.Temperature{Celsius: 31.5}},
		{port[*pb.Temperature](t), map[string]any{"celsius": 0}, &pb.Temperature{}},
		{port[*pb.Wire](t), map[string]any{"timer": "1m"}, &pb.Wire{Timer: durationpb.New(time.Minute)}},
		{port[bool](t), schema.Plain("on"), true},
		{port[string](t), schema.Plain("17"), "17"},
		{port[value.Value](t), schema.Plain("17"), 17},
		{nil, []any{"a"}, []string{"a"}},
	} {
		got, err := value.Conform(c.spec, c.tree)
		if want := of(t, c.want); err != nil || got.Type != want.Type || got.Encoding != want.Encoding || string(got.Data) != string(want.Data) {
			t.Errorf("%v: got %+v, %v; want %+v", c.tree, got, err, want)
		}
	}
}

func TestConformRefusesWhatThePortCannotSend(t *testing.T) {
	for want, tree := range map[string]any{"got nothing": map[string]any{}, "warm": "warm", `"celsius"`: map[string]any{"celcius": 1}} { //nolint:misspell // the slip is the test
		if _, err := value.Conform(port[*pb.Temperature](t), tree); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", tree, err, want)
		}
	}
}

// agree checks that what Conform lets through reaches a port of type T as the same
// value that the payload itself would.
func agree[T any](t *testing.T, codec value.Codec[T], payload value.Value, view any) {
	direct, directErr := codec.Decode(payload)
	conformed, err := value.Conform(codec.Schema, view)
	if err != nil {
		return
	}
	got, err := codec.Decode(conformed)
	if err != nil || directErr != nil || !same(got, direct) {
		t.Fatalf("%q as %s: conformed it gives %v, %v; as it is, %v, %v", payload.Data, reflect.TypeFor[T](), got, err, direct, directErr)
	}
}

func FuzzConform(f *testing.F) {
	for _, seed := range []string{`21.5`, `{"celsius":1e999}`, `{"name":"a","every":3}`, `{"timer":"1h"}`, `null`, `true`, `[{"a":"\ud800"}]`} {
		f.Add(int32(pb.Encoding_ENCODING_JSON), []byte(seed))
	}
	f.Add(int32(pb.Encoding_ENCODING_PROTOBUF), []byte("\x0a\x01a\x22\x02\x08\x01"))
	f.Add(int32(pb.Encoding_ENCODING_BYTES), []byte{0})
	reading, wire, plain, flag := value.NewCodec[*pb.Temperature](), value.NewCodec[*pb.Wire](), value.NewCodec[job](), value.NewCodec[bool]()
	f.Fuzz(func(t *testing.T, encoding int32, data []byte) {
		payload := value.Value{Type: "agentkit.v1.Wire", Encoding: pb.Encoding(encoding), Data: data}
		view, err := payload.View()
		if err != nil {
			return
		}
		if _, err := payload.MarshalJSON(); err != nil {
			t.Fatalf("it has a view but no JSON form: %v", err)
		}
		agree(t, reading, payload, view)
		agree(t, plain, payload, view)
		agree(t, flag, payload, view)
		if payload.Encoding != pb.Encoding_ENCODING_PROTOBUF { // which keeps fields that no view shows
			agree(t, wire, payload, view)
		}
	})
}
