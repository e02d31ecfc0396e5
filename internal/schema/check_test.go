package schema

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type config struct {
	Line   string            `json:"line" required:"true"`
	Driver string            `json:"driver" enum:"ds18b20,hwmon"`
	Safe   bool              `json:"safe"`
	Count  int64             `json:"count" min:"1" max:"9"`
	Big    int64             `json:"big"`
	Gain   float64           `json:"gain"`
	Hold   time.Duration     `json:"hold"`
	Words  []string          `json:"words"`
	Env    map[string]string `json:"env"`
	Data   []byte            `json:"data"`
	Extra  any               `json:"extra"`
}

type object = map[string]any

// outcome returns the checked value as JSON, or else the problems.
func outcome(s *Schema, v any) string {
	out, problems := Check(s, v)
	var lines []string
	for _, p := range problems {
		lines = append(lines, p.Error())
	}
	if data, err := json.Marshal(out); err != nil {
		return err.Error()
	} else if lines == nil {
		return string(data)
	}
	return strings.Join(lines, "\n")
}

func TestCheckOneField(t *testing.T) {
	for _, tc := range []struct {
		key   string
		value any
		want  string
	}{
		{"line", Plain("17"), `"17"`},
		{"line", Plain("1.10"), `"1.10"`},
		{"line", Plain("off"), `"off"`},
		{"line", 17.0, `expected a string, got 17`},
		{"safe", Plain("On"), `true`},
		{"safe", Plain("NO"), `false`},
		{"safe", Plain("1"), `expected true or false, got 1`},
		{"safe", "off", `expected true or false, got "off" (remove the quotes)`},
		{"count", Plain("0x9"), `9`},
		{"count", json.Number("3.0"), `3`},
		{"count", 2, `2`},
		{"count", Plain("1.5"), `expected a whole number, got 1.5`},
		{"count", Plain("0"), `must be at least 1, but is 0`},
		{"count", int64(10), `must be at most 9, but is 10`},
		{"count", "3", `expected a whole number, got "3" (remove the quotes)`},
		{"big", json.Number("9007199254740993"), `9007199254740993`},
		{"big", Plain("9223372036854775808"), `9223372036854775808 does not fit in 64 bits`},
		{"big", 1e30, `1e+30 does not fit in 64 bits`},
		{"gain", Plain("-.5e1"), `-5`},
		{"gain", Plain("1,5"), `expected a number, got "1,5"`},
		{"gain", Plain(".nan"), `.nan is not a finite number`},
		{"gain", math.Inf(1), `+Inf is not a finite number`},
		{"hold", Plain("90"), `"1m30s"`},
		{"hold", 0.2, `"200ms"`},
		{"hold", "1h30m", `"1h30m0s"`},
		{"hold", Plain("-1"), `a duration cannot be negative, but this is -1`},
		{"hold", true, `expected a duration such as 5s, got true`},
		{"driver", Plain("ds18b2"), `unknown value "ds18b2" (did you mean "ds18b20"?)`},
		{"words", []any{Plain("1"), "b"}, `["1","b"]`},
		{"words", Plain("a"), `expected a list, got "a" (write a list as [a, b])`},
		{"words", []any{nil, []any{}}, "0: expected a string, got nothing\n1: expected a string, got a list"},
		{"env", nil, `{}`},
		{"env", object{"A": Plain("true")}, `{"A":"true"}`},
		{"env", object{"a\nb": nil}, `"a\nb": expected a string, got nothing`},
		{"env", []any{}, `expected keys and values, got a list`},
		{"data", "aGk=", `"aGk="`},
		{"data", "hi!", `expected bytes written in base64, got "hi!"`},
		{"extra", []any{Plain("on"), Plain("1.10"), Plain("~"), object{"a": Plain("true")}}, `["on",1.1,null,{"a":true}]`},
		{"extra", object{"a": Plain("1e999")}, `a: 1e999 is not a finite number`},
		{"extra", struct{}{}, `a Go struct {} is not a JSON value`},
	} {
		if got := outcome(of[config]().Properties[tc.key], tc.value); got != tc.want {
			t.Errorf("%s = %#v:\ngot  %s\nwant %s", tc.key, tc.value, got, tc.want)
		}
	}
}

func TestCheckObject(t *testing.T) {
	type defaults struct {
		Every time.Duration `json:"every" default:"10m"`
		Tags  []string      `json:"tags" default:"[\"a\"]"`
		Inner struct {
			On bool `json:"on" default:"yes"`
		} `json:"inner"`
	}
	for _, tc := range []struct {
		schema *Schema
		value  any
		want   string
	}{
		{of[defaults](), nil, `{"every":"10m0s","inner":{"on":true},"tags":["a"]}`},
		{of[defaults](), object{"every": nil, "tags": []any{}}, `{"every":"10m0s","inner":{"on":true},"tags":[]}`},
		{of[config](), object{"line": "a", "safe": nil, "gain": Plain("")}, `{"line":"a"}`},
		{of[config](), nil, `line: required but not set`},
		{of[config](), object{"line": nil}, `line: required but not set`},
		{of[config](), object{"lien": "a"}, `lien: unknown key (did you mean "line"?)`},
		{of[config](), object{"line:17": nil}, `line:17: unknown key (put a space after the colon)`},
		{of[struct{}](), object{"a": 1}, `a: unknown key (no keys are taken here)`},
		{of[config](), object{"count": 0, "saef": true, "words": []any{"a", 1}},
			"saef: unknown key (did you mean \"safe\"?)\nline: required but not set\ncount: must be at least 1, but is 0\nwords.1: expected a string, got 1"},
	} {
		if got := outcome(tc.schema, tc.value); got != tc.want {
			t.Errorf("%v:\ngot  %s\nwant %s", tc.value, got, tc.want)
		}
	}
}

func TestCheckKeepsTheRightParts(t *testing.T) {
	got, _ := Check(of[config](), object{"line": "a", "count": 0, "words": []any{1, "b"}})
	if want := (object{"line": "a", "words": []any{nil, "b"}}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCheckOutsideSchemas(t *testing.T) {
	const point = `{"$defs":{"P":{"type":"object","properties":{"x":{"type":"string"}}}},"type":"array","items":{"$ref":"#/$defs/P"}}`
	for _, tc := range []struct {
		schema string
		value  any
		want   string
	}{
		{`{"type":["string","integer"]}`, Plain("3"), `3`},
		{`{"type":["string","null"]}`, Plain("3"), `"3"`},
		{`{"anyOf":[{"type":"boolean"},{"type":"null"}]}`, Plain("on"), `true`},
		{`{"anyOf":[{"type":"string"},{"type":"array"}]}`, object{}, `expected a string or a list, got keys and values`},
		{`{"anyOf":[{"type":"string"},{"type":"object","required":["a"]}]}`, object{}, `a: required but not set`},
		{point, []any{object{"x": Plain("1")}}, `[{"x":"1"}]`},
		{`{"type":"string","pattern":"^a"}`, "abc", `"abc"`},
		{`{"type":"string","pattern":"^a"}`, "b", `does not match`},
		{`{"type":"number","exclusiveMinimum":0}`, Plain("0"), `exclusiveMinimum`},
		{`{"enum":[1,"a"]}`, Plain("1"), `1`},
		{`{"type":"array","minItems":1}`, []any{}, `needs at least 1 items, but has 0`},
		{`false`, 1, `no value is allowed here`},
		{`{"$ref":"https://example.invalid/s.json"}`, 1, `is not a path within it`},
		{`{"$ref":"#"}`, 1, `defined only in terms of itself`},
		{`{"type":"integer","not":{"$ref":"#"}}`, 1, `defined only in terms of itself`},
		{`{"type":"object","properties":{"a":{"$ref":"#","default":{}}}}`, nil, `{"a":{}}`},
	} {
		if got := outcome(parsed(t, tc.schema), tc.value); !strings.Contains(got, tc.want) {
			t.Errorf("%s with %v:\ngot  %s\nwant %s", tc.schema, tc.value, got, tc.want)
		}
	}
}

func TestCheckBoundsDepth(t *testing.T) {
	loop := object{}
	loop["a"] = loop
	if _, problems := Check(nil, loop); len(problems) != 1 || !strings.Contains(problems[0].Message, "200 levels") {
		t.Errorf("got %v", problems)
	}
}

func TestResolve(t *testing.T) {
	for text, want := range map[Plain]any{
		"": nil, "Null": nil, "TRUE": true, "tRUE": "tRUE", "yes": "yes", "007": int64(7), "+1": int64(1), "-1": int64(-1),
		"0o17": int64(15), "0x1F": int64(31), "-0x1": "-0x1", "1_000": "1_000", "1.": 1.0, "1e3": 1e3, "inf": "inf", "-.inf": math.Inf(-1),
		"18446744073709551615": uint64(math.MaxUint64), "1.2.3": "1.2.3", "++1": "++1", "e": "e", "12:30": "12:30",
	} {
		if got := text.Resolve(); got != want {
			t.Errorf("%q = %#v, want %#v", text, got, want)
		}
	}
}

func TestParseDurationInDays(t *testing.T) {
	for text, want := range map[string]time.Duration{"30d": 720 * time.Hour, "1d12h30m": 36*time.Hour + 30*time.Minute, "0d": 0} {
		if got, err := ParseDuration(text); got != want || err != nil {
			t.Errorf("%s = %v, %v", text, got, err)
		}
	}
}

func TestParseDurationRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"": "not a duration", "5 s": "not a duration", "1w": "not a duration", "1h1d": "not a duration", "200000d": "too long", "nan": "not a duration",
		"-1s": "negative", "1e10": "292 years", "1e999": "292 years", "9999999h": "292 years",
	} {
		if _, err := ParseDuration(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestDurationsSurviveBothForms(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := time.Duration(rapid.Int64Min(0).Draw(t, "d"))
		for _, text := range []string{d.String(), inSeconds(d)} {
			if got, err := ParseDuration(text); got != d || err != nil {
				t.Fatalf("%q = %v, %v", text, got, err)
			}
		}
	})
}

// Whatever Check accepts is already in its final form, and the library agrees
// that it is valid.
func TestCheckedValuesAreValidAndStable(t *testing.T) {
	s := of[config]()
	values := rapid.SampledFrom([]any{nil, Plain("1"), Plain("on"), Plain("2.5"), Plain("5s"), "hwmon", "aGk=", 3, 1e30, []any{Plain("1")}, object{"a": Plain("b")}})
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.MapOfN(rapid.SampledFrom(Fields(s)), values, 0, 2).Draw(t, "v")
		v["line"] = Plain("17")
		out, _ := Check(s, v)
		if err := validate(s, out); err != nil {
			t.Fatal(err)
		}
		if again, problems := Check(s, out); problems != nil || !reflect.DeepEqual(again, out) {
			t.Fatalf("%v became %v, %v", out, again, problems)
		}
	})
}

func FuzzCheck(f *testing.F) {
	f.Add(Marshal(of[config]()), `{"line":"a","hold":1.5,"words":["b"]}`)
	f.Add(`{"anyOf":[{"$ref":"#/$defs/a"},{"type":["null","integer"]}],"$defs":{"a":{"items":{"$ref":"#"}}}}`, `[[1]]`)
	f.Add(`{"properties":{"a":null},"enum":[{},[1]],"allOf":[{"not":{"const":1}}]}`, `on`)
	f.Fuzz(func(t *testing.T, schemaText, valueText string) {
		s, err := Parse(schemaText)
		if err != nil {
			return
		}
		var v any
		if json.Unmarshal([]byte(valueText), &v) != nil {
			v = Plain(valueText)
		}
		out, _ := Check(s, Adapt(s, v))
		if _, err := json.Marshal(out); err != nil {
			t.Error(err)
		}
		if !Connects(s, nil) || !Connects(nil, s) || Name(s) == "" && s.Types == nil && s.Title == "" {
			t.Errorf("%s has no name, or refuses an untyped port", schemaText)
		}
	})
}

func FuzzParseDuration(f *testing.F) {
	for _, seed := range []string{"5s", "1h30m", "0.2", "9223372036.854775807", "-0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDuration(text)
		if again, _ := ParseDuration(d.String()); err == nil && (d < 0 || again != d) {
			t.Errorf("%q = %v, which reads back as %v", text, d, again)
		}
	})
}
