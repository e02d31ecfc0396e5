package schema

import (
	"reflect"
	"testing"

	pb "agentkit/proto/agentkit/v1"
)

func TestConnects(t *testing.T) {
	type reading struct {
		Celsius float64 `json:"celsius"`
	}
	type point struct{ X, Y float64 }
	temperature := of[*pb.Temperature]()
	otherMessage := of[*pb.Temperature]()
	otherMessage.Title = "agentkit.v1.DewPoint"
	for _, tc := range []struct {
		from, to      *Schema
		forward, back bool
	}{
		{of[bool](), of[bool](), true, true},
		{of[bool](), of[float64](), false, false},
		{of[int](), of[float64](), true, false},
		{of[string](), of[[]byte](), false, false},
		{of[[]int](), of[[]float64](), true, false},
		{nil, temperature, true, true},
		{&Schema{Description: "anything"}, of[bool](), true, true},
		{temperature, of[*pb.Temperature](), true, true},
		{temperature, otherMessage, false, false},
		{temperature, of[float64](), true, true},
		{of[int](), temperature, true, false},
		{temperature, of[bool](), false, false},
		{temperature, of[reading](), true, true},
		{temperature, of[point](), false, false},
		{temperature, of[map[string]any](), true, true},
		{of[*pb.Event](), of[string](), false, false},
		{&Schema{Types: []string{"null", "string"}}, of[string](), true, true},
	} {
		if forward, back := Connects(tc.from, tc.to), Connects(tc.to, tc.from); forward != tc.forward || back != tc.back {
			t.Errorf("%s to %s: %v, and back %v", Marshal(tc.from), Marshal(tc.to), forward, back)
		}
	}
}

func TestAdapt(t *testing.T) {
	reading := object{"celsius": 21.5}
	for _, tc := range []struct {
		schema      *Schema
		value, want any
	}{
		{of[float64](), reading, 21.5},
		{of[*pb.Temperature](), 21.5, reading},
		{of[*pb.Temperature](), reading, reading},
		{of[*pb.Temperature](), nil, nil},
		{of[float64](), object{"a": 1, "b": 2}, object{"a": 1, "b": 2}},
		{of[*pb.Event](), "text", "text"},
		{nil, reading, reading},
	} {
		if got := Adapt(tc.schema, tc.value); !reflect.DeepEqual(got, tc.want) {
			t.Errorf("Adapt(%s, %v) = %v, want %v", Name(tc.schema), tc.value, got, tc.want)
		}
	}
}
