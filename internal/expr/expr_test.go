package expr

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

func declared() map[string]*schema.Schema {
	return map[string]*schema.Schema{
		"reading": schema.For(reflect.TypeFor[*pb.Temperature]()),
		"tick":    {Type: "integer"},
		"max":     {Type: "number"},
		"count":   nil,
		"too-hot": nil,
		"hot":     {Type: "boolean"},
		"word":    {Type: "string"},
		"values":  {Type: "array", Items: &schema.Schema{Type: "number"}},
	}
}

func values() map[string]any {
	return map[string]any{
		"reading": map[string]any{"celsius": 31}, "tick": 5, "max": 2.5, "count": 3,
		"hot": true, "word": "on", "values": []any{1, 2.5},
	}
}

func TestEval(t *testing.T) {
	for _, tc := range []struct{ source, want, result string }{
		{"reading.celsius > 30 && hot", "true", "boolean"},
		{"reading.celsius == 31.0", "true", "boolean"},
		{"reading.celsius * 9 / 5 + 32", "87.8", "number"},
		{"tick % 2", "1", "number"},
		{"max(max, count) + count(values, # > 1)", "4", "number"},
		{"(hot ? max : 1) == 1", "false", "boolean"},
		{"(max ?? 1) in [1, 2]", "false", "boolean"},
		{"values[0] + values[1]", "3.5", "number"},
		{"min(tick, 1)", "1", "number"},
		{`hot ? "yes" : upper(word)`, `"yes"`, "string"},
		{`word matches "^o" and word + "!" != ""`, "true", "boolean"},
		{`hot ? 1 : "no"`, "1", "any"},
		{"let c = reading.celsius; c - 1", "30", "number"},
		{"count", "3", "any"},
		{"reading", `{"celsius":31}`, "any"},
		{"{n: 1..3}", `{"n":[1,2,3]}`, "any"},
		{"groupBy(values, # > 1)", `{"false":[1],"true":[2.5]}`, "any"},
		{`date("2030-01-31") + duration("1h") * 2`, `"2030-01-31T02:00:00Z"`, "any"},
	} {
		p, err := Compile(tc.source, declared())
		if err != nil {
			t.Errorf("%s: %v", tc.source, err)
			continue
		}
		v, err := p.Eval(values())
		got, _ := json.Marshal(v)
		if result := schema.Name(p.Schema()); err != nil || string(got) != tc.want || result != tc.result {
			t.Errorf("%s = %s (%s), %v; want %s (%s)", tc.source, got, result, err, tc.want, tc.result)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	for _, tc := range [][2]string{
		{" ", `the expression is empty`},
		{"readng.celsius > 30", `column 1: unknown variable "readng" (did you mean "reading"?)`},
		{"celsius > 30", `column 1: unknown variable "celsius" (did you mean "reading.celsius"?)`},
		{"too_hot", `column 1: unknown variable "too_hot" (rename "too-hot", which an expression cannot spell)`},
		{"hot == on", `column 8: unknown variable "on" (write true)`},
		{"reading.celcius > 30", `column 9: reading has no field "celcius" (did you mean "celsius"?)`},
		{"tick.count > 1", `column 6: tick is a number, so it has no field "count"`},
		{"reading > 30", `column 1: each side of ">" must be a number, but reading is an object (use reading.celsius)`},
		{"30 == reading", `column 4: the sides of "==" differ: 30 is a number, but reading is an object (use reading.celsius)`},
		{"abs(reading) > 1", `column 5: the argument of abs must be a number, but reading is an object (use reading.celsius)`},
		{`hot == "on"`, `column 5: the sides of "==" differ: hot is true or false, but "on" is a string`},
		{"hot &&\n tick", `line 2, column 2: each side of "&&" must be true or false, but tick is a number`},
		{"tick + 1", `column 6: a condition must be true or false, but tick + 1 is a number`},
		{"tick = 1", `column 6: unexpected "=" (compare with ==)`},
		{"tick >", `column 6: the expression ends too soon`},
		{"word == “on”", `(use straight quotes)`},
		{"rond(max) > 1", `column 1: unknown function "rond" (did you mean "round"?)`},
		{"len() > 1", `column 1: invalid number of arguments`},
		{`word matches "("`, `error parsing regexp`},
		{"$env", `unknown variable "$env"`},
		{strings.Repeat("!", 300) + "hot", `nested more than 200 levels`},
		{strings.Repeat("1", 5000), `the expression has 5000 characters, and the limit is 4096`},
	} {
		if _, err := CompileCondition(tc[0], declared()); err == nil || !strings.Contains(err.Error(), tc[1]) {
			t.Errorf("%.40s:\ngot  %v\nwant %s", tc[0], err, tc[1])
		}
	}
}

func TestRunTimeErrors(t *testing.T) {
	for source, want := range map[string]string{
		"count":                              "a condition must be true or false, but this gave 3",
		"count.x":                            "column 7: cannot fetch x from int",
		"count && hot":                       "column 7: ",
		"hot ? tick / 0 : count":             "not a finite number",
		"len(1..tick * 1000000) > 0":         "more than 1000000 values",
		"reduce(1..40, [#acc, #acc], count)": "more than 1000000 values",
	} {
		p, err := CompileCondition(source, declared())
		if err != nil {
			t.Fatalf("%s: %v", source, err)
		}
		if _, err := p.Test(values()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s:\ngot  %v\nwant %s", source, err, want)
		}
	}
}

func TestUses(t *testing.T) {
	p, err := Compile("let n = tick; max(n, count, tick)", declared())
	if err != nil || !slices.Equal(p.Uses(), []string{"count", "tick"}) {
		t.Fatal(p, err)
	}
}

func TestCheckName(t *testing.T) {
	for name, want := range map[string]string{
		"hot": "<nil>", "_a1": "<nil>", "温度": "<nil>", "count": "<nil>",
		"too-hot": `"too_hot"`, "1st": `"_1st"`, "$env": `"_env"`, "": `"_"`, "in": "keyword", "nil": "keyword",
	} {
		if got := fmt.Sprint(CheckName(name)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}

func TestAcceptedNamesCanBeRead(t *testing.T) {
	names := rapid.OneOf(rapid.StringMatching(`[a-z_é温1$-]{1,4}`), rapid.SampledFrom([]string{"all", "map", "len", "now", "if", "not"}))
	rapid.Check(t, func(t *rapid.T) {
		name := names.Filter(func(name string) bool { return CheckName(name) == nil }).Draw(t, "name")
		p, err := CompileCondition(name+" > 1", map[string]*schema.Schema{name: nil})
		if err != nil {
			t.Fatal(err)
		}
		if got, err := p.Test(map[string]any{name: 2}); !got || err != nil {
			t.Fatal(got, err)
		}
	})
}

// A sensor's 30 arrives as an int, and its 30.5 as a float64.
func TestWholeNumbersActAlikeInBothForms(t *testing.T) {
	term := rapid.SampledFrom([]string{"x", "-x", "2", "0.5", "abs(x)", "(x ?? 1)", "(x > 0 ? x : 1)", "(x + 1)", "(2 * x)", "max(x, 1)"})
	rapid.Check(t, func(t *rapid.T) {
		source := term.Draw(t, "left") + rapid.SampledFrom([]string{" == ", " != ", " < ", " in [1, 2] || 0 > "}).Draw(t, "operator") + term.Draw(t, "right")
		p, err := CompileCondition(source, map[string]*schema.Schema{"x": {Type: "number"}})
		if err != nil {
			t.Fatal(err)
		}
		x := rapid.IntRange(-3, 3).Draw(t, "x")
		asInt, intErr := p.Test(map[string]any{"x": x})
		asFloat, floatErr := p.Test(map[string]any{"x": float64(x)})
		if asInt != asFloat || intErr != nil || floatErr != nil {
			t.Fatalf("%s: %v, %v but %v, %v", source, asInt, intErr, asFloat, floatErr)
		}
	})
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{"reading.celsius > 30 && !hot", "let a = tick % 2; a == 0 ? word : 'x'", "map(values, # * count)[0:1] | sum()", "count?.a ?? {b: -max}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		var v any
		p, err := Compile(source, declared())
		if err == nil {
			v, err = p.Eval(values())
		}
		if err != nil {
			if strings.Contains(err.Error(), "\n") {
				t.Errorf("the error is not one line: %q", err)
			}
			return
		}
		if _, problems := schema.Check(p.Schema(), v); problems != nil && !strings.Contains(problems[0].Message, "nested") {
			t.Errorf("%s gave %#v: %v", source, v, problems)
		}
	})
}
