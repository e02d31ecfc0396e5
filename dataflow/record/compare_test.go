package record

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"agentkit/internal/arrowipc"
	pb "agentkit/proto/agentkit/v1"
)

func TestDifferencesAreNamed(t *testing.T) {
	text := func(json string) *pb.Envelope { return jsonMessage(1, json) }
	floats := func(items ...any) *pb.Envelope { return arrowMessage(1, arrowipc.Float32, items...) }
	tagged := func(stamp string) *pb.Envelope { return &pb.Envelope{Metadata: map[string]string{"stamp": stamp}} }
	raw := func(data ...byte) *pb.Envelope {
		return &pb.Envelope{Encoding: pb.Encoding_ENCODING_BYTES, Payload: data}
	}
	for _, c := range []struct {
		a, b      *pb.Envelope
		ignore    string
		tolerance float64
		want      string
	}{
		{a: text(`{"a":1,"b":[2]}`), b: text(`{"b": [2.0], "a": 1}`)},
		{a: text(`{"p":[{"x":1},{"x":2}]}`), b: text(`{"p":[{"x":1},{"x":3}]}`), want: ".p[1].x 2 3"},
		{a: text(`{"p":[{"x":1},{"x":2}]}`), b: text(`{"p":[{"x":5},{"x":3}]}`), ignore: "n/o.p.x"},
		{a: text(`{"x":1,"y":1}`), b: text(`{"x":2,"y":2}`), ignore: "n/o.x", want: ".y 1 2"},
		{a: text(`{"x":null}`), b: text(`{}`), want: ".x null nothing"},
		{a: text(`[1]`), b: text(`[1,2]`), want: "1 item 2 items"},
		{a: text(`1`), b: text(`{"x":1}`), want: `1 {"x":1}`},
		{a: text(`9007199254740993`), b: text(`9007199254740992`), tolerance: 0.5, want: "9007199254740993 9007199254740992"},
		{a: text(`0.3`), b: text(`0.30000000000000004`), want: "0.3 0.30000000000000004 if that is only rounding, add --tolerance 1e-16"},
		{a: text(`0.3`), b: text(`0.30000000000000004`), tolerance: 1e-16},
		{a: text(`{"t":1}`), b: text(fmt.Sprintf(`{"t":%d}`, time.Now().UnixMilli())), want: "add --ignore n/o.t"},
		{a: floats(1, math.NaN(), 0.5), b: floats(1, math.NaN(), 0.75), want: "[2] 0.5 0.75"},
		{a: floats(1, math.NaN(), 0.5), b: floats(1, math.NaN(), 0.75), tolerance: 0.3},
		{a: floats(math.NaN()), b: floats(math.Inf(1)), want: "[0] NaN +Inf"},
		{a: floats(1), b: arrowMessage(1, arrowipc.Int8, 1), want: "(1 of float32) (1 of int8)"},
		{a: floats(1), b: text(`[1]`), want: "arrow [1] json [1]"},
		{a: raw(1, 2), b: raw(1, 3), tolerance: 5, want: "[1] 2 3"},
		{a: text(`{`), b: text(`[`), want: "[0] 123 91"},
		{a: tagged("a"), b: tagged("b"), want: `@stamp "a" "b"`},
		{a: tagged("a"), b: tagged("b"), ignore: "n/o@stamp"},
	} {
		got := ""
		if d := (&Comparison{Ignore: strings.Fields(c.ignore), Tolerance: c.tolerance}).differ("n/o", c.a, c.b); d != nil {
			got = strings.Join([]string{d.Field, d.Recorded, d.Replayed, d.hint}, " ")
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s against %s: got %q, want %q", brief(c.a), brief(c.b), got, c.want)
		}
	}
}

func TestOnlyADifferenceBeforeEveryDoubtFails(t *testing.T) {
	gap, drop := doubt{since: 5, blind: true}, doubt{since: 5}
	for _, c := range []struct {
		differsAt time.Duration
		doubts    []doubt
		want      string
	}{
		{0, nil, Pass}, {0, []doubt{drop}, Pass}, {0, []doubt{drop, gap}, Inconclusive},
		{9, nil, Fail}, {forever, nil, Fail}, {4, []doubt{gap}, Fail},
		{6, []doubt{drop}, Inconclusive}, {forever, []doubt{gap}, Inconclusive}, {4, []doubt{gap, {since: always}}, Inconclusive},
	} {
		p := &pair{firstAt: c.differsAt}
		if c.differsAt != 0 {
			p.Differences = []Difference{{}}
		}
		if p.weigh(c.doubts); p.Verdict != c.want {
			t.Errorf("%+v: got %s", c, p.Verdict)
		}
	}
}

func TestARaceExplainsOnlyWhatFollowsItClosely(t *testing.T) {
	const ms = time.Millisecond
	var r races
	for i, step := range []struct {
		inputs    []Entry
		output    time.Duration
		explained bool
	}{
		{[]Entry{{Source: "a", At: 0}, {Source: "a", At: ms}}, 2 * ms, false},
		{[]Entry{{Source: "b", At: 3 * ms}}, 4 * ms, false},
		{[]Entry{{Source: "a", At: 10 * ms}, {Source: "b", At: 200 * ms}}, 201 * ms, false},
		{[]Entry{{Source: "a", At: 300 * ms}, {Source: "b", At: 301 * ms}}, 302 * ms, true},
		{nil, 303 * ms, true},
		{[]Entry{{Source: "a", At: 900 * ms}}, 901 * ms, false},
	} {
		for _, e := range step.inputs {
			r.input(e)
		}
		if r.output(); r.explain(step.output) != step.explained {
			t.Errorf("step %d: want %v", i, step.explained)
		}
	}
}
