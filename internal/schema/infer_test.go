package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/structpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	pb "agentkit/proto/agentkit/v1"
)

func of[T any]() *Schema { return For(reflect.TypeFor[T]()) }

func parsed(t *testing.T, text string) *Schema {
	t.Helper()
	s, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

type span int64

func (span) IsDuration() {}

type opaque struct{ Data []byte }

func (opaque) IsUntyped() {}

type chain struct {
	Next *chain `json:"next"`
}

type safety[T any] struct {
	Safe T      `json:"safe" doc:"Held when idle"`
	Line string `json:"line"`
}

func TestFor(t *testing.T) {
	type embedding struct {
		Line int64 `json:"line" required:"true"`
		safety[bool]
		Hidden string `json:"-"`
	}
	for _, tc := range []struct {
		schema     *Schema
		name, json string
	}{
		{of[bool](), "boolean", `{"type":"boolean"}`},
		{of[*float32](), "number", `{"type":"number"}`},
		{of[uint8](), "integer", `{"type":"integer","minimum":0,"maximum":255}`},
		{of[[]byte](), "bytes", `{"type":"string","contentEncoding":"base64"}`},
		{of[[]string](), "list of string", `{"type":"array","items":{"type":"string"}}`},
		{of[map[string]bool](), "object", `{"type":"object","additionalProperties":{"type":"boolean"}}`},
		{of[any](), "any", `{}`},
		{of[json.RawMessage](), "any", `{}`},
		{of[opaque](), "any", `{}`},
		{of[*structpb.Value](), "any", `{}`},
		{of[*structpb.Struct](), "object", `{"type":"object"}`},
		{of[*wrapperspb.Int64Value](), "integer", `{"type":"integer"}`},
		{of[*timestamppb.Timestamp](), "string", `{"type":"string","format":"date-time"}`},
		{of[time.Duration](), "duration", `{"type":"string","format":"duration"}`},
		{of[span](), "duration", `{"type":"string","format":"duration"}`},
		{of[chain](), "object", `{"type":"object","properties":{"next":true},"additionalProperties":false}`},
		{of[*pb.Temperature](), "Temperature", `{"type":"object","properties":{"celsius":{"type":"number"}},"title":"agentkit.v1.Temperature","additionalProperties":false}`},
		{of[embedding](), "object", `{"type":"object","properties":{"line":{"type":"integer"},"safe":{"type":"boolean","description":"Held when idle"}},"required":["line"],"additionalProperties":false}`},
	} {
		if got := Marshal(tc.schema); got != tc.json {
			t.Errorf("got  %s\nwant %s", got, tc.json)
		}
		if got := Name(tc.schema); got != tc.name || Untyped(tc.schema) != (got == "any") {
			t.Errorf("%s: Name = %q, Untyped = %v; want %q", tc.json, got, Untyped(tc.schema), tc.name)
		}
	}
}

func TestParseKeepsWhatMarshalWrote(t *testing.T) {
	// DescriptorProto contains itself.
	for _, s := range []*Schema{of[config](), of[*pb.Description](), of[*descriptorpb.DescriptorProto]()} {
		again := parsed(t, Marshal(s))
		if Marshal(again) != Marshal(s) || !slices.Equal(Fields(again), s.PropertyOrder) {
			t.Errorf("got  %s\nwant %s", Marshal(again), Marshal(s))
		}
	}
	if !Untyped(parsed(t, "")) {
		t.Error("empty text is not the empty schema")
	}
	for _, text := range []string{"{", "[]", `{"type":3}`, `{"$defs":{},"definitions":{}}`} {
		if _, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) gave no error", text)
		}
	}
}

func TestCheckedValueIsProtobufJSON(t *testing.T) {
	v, problems := Check(of[*pb.Wire](), map[string]any{"queue_size": Plain("3"), "timer": Plain("1m200ms")})
	data, _ := json.Marshal(v)
	var wire pb.Wire
	if err := protojson.Unmarshal(data, &wire); err != nil || problems != nil {
		t.Fatal(err, problems)
	}
	if wire.QueueSize != 3 || wire.Timer.AsDuration() != 60200*time.Millisecond {
		t.Errorf("got %v", &wire)
	}
	if got := Name(of[*durationpb.Duration]()); got != "duration" {
		t.Errorf("Name = %q", got)
	}
}

func TestForPanicsOnAProgrammersMistake(t *testing.T) {
	for want, derive := range map[string]func() *Schema{
		"no JSON view": of[chan int],
		"N: default": of[struct {
			N int `default:"many"`
		}],
		"must both be numbers": of[struct {
			S string `min:"1"`
		}],
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("panic = %q", got)
				}
			}()
			derive()
		})
	}
}
