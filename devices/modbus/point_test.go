package modbus

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWholeNumbersSurviveAReadAndAWrite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := Point{
			Type:      rapid.SampledFrom([]string{"uint16", "int16", "uint32", "int32"}).Draw(t, "type"),
			WordOrder: rapid.SampledFrom([]string{"high_first", "low_first"}).Draw(t, "order"),
			Scale:     rapid.SampledFrom([]float64{1, 0.1, 0.001, -0.25, 10, 1.0 / 3}).Draw(t, "scale"),
			Offset:    rapid.SampledFrom([]float64{0, -40, 273.15}).Draw(t, "offset"),
		}
		data := rapid.SliceOfN(rapid.Byte(), 2*p.Count(), 2*p.Count()).Draw(t, "data")
		value, err := p.decode(data)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := p.encode(value); !bytes.Equal(again, data) {
			t.Fatalf("% x is %v, which is % x (%v)", data, value, again, err)
		}
	})
}

func TestScaledValuesAreShort(t *testing.T) {
	for want, p := range map[float64]Point{40.1: {Scale: 0.1}, 0.1: {Scale: 0.1, Offset: -40}, 0: {Scale: 0.1, Offset: -40.1}} {
		if got, err := p.decode([]byte{1, 145}); got != want || math.Signbit(got) {
			t.Errorf("401 as %+v: got %v, %v, want %v", p, got, err, want)
		}
	}
}

func TestAValueNeverWrapsAround(t *testing.T) {
	for kind, values := range map[string][]float64{
		"uint16": {-0.6, 65535.5, math.NaN()}, "int16": {32768, -32769}, "uint32": {1 << 32}, "int64": {1 << 63},
		"uint64": {1 << 64, -1}, "float32": {1e39}, "float64": {math.Inf(1)},
	} {
		for _, value := range values {
			if got, err := (Point{Type: kind, Scale: 1}).encode(value); err == nil || !strings.Contains(err.Error(), "is outside") {
				t.Errorf("%v as a %s: got % x, %v", value, kind, got, err)
			}
		}
	}
}
