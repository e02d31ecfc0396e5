package template

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"agentkit/internal/schema"
	"agentkit/internal/secret"
)

func untyped() map[string]*schema.Schema { return map[string]*schema.Schema{"a": nil, "b": nil} }

// render parses and renders text, and fills every secret with password.
func render(text string, in Context, a, b any, password string) (any, error) {
	parsed, err := Parse(text, untyped())
	if err != nil {
		return nil, err
	}
	result, err := parsed.Render(map[string]any{"a": a, "b": b}, in)
	if hidden, ok := result.(secret.Text); ok {
		return hidden.Fill(func(string) (string, error) { return password, nil })
	}
	return result, err
}

func TestRender(t *testing.T) {
	for _, c := range []struct {
		text       string
		in         Context
		a, b, want any
	}{
		{"", Text, nil, nil, ""},
		{"a } b }} c {", Text, nil, nil, "a } b }} c {"},
		{"{{ a }}", Text, 7, nil, 7},
		{"{{a}}", URL, []any{true}, nil, []any{true}},
		{" {{a}}", Text, 7, nil, " 7"},
		{"{{a}} {{b}}", Text, 1e21, 1e-7, "1000000000000000000000 0.0000001"},
		{"{{a}} {{b}}", Text, []any{1e6, "<"}, map[string]any{"k": nil}, `[1000000,"<"] {"k":null}`},
		{`{{"{{"}}a}}`, Text, 1, nil, "{{a}}"},
		{`{{"}}" + '\'}}' + ` + "`\\`}}", Text, nil, nil, `}}'}}\`},
		{`{{{"x": {"y": a}}.x.y}}`, Text, 3, nil, 3},
		{`{{a.secret}}{{"secret.X"}}`, Text, map[string]any{"secret": 1}, nil, "1secret.X"},
		{"Bearer {{ secret.KEY }}", Text, nil, nil, `Bearer p "&/`},
		{"{{a}}/{{b}}?q={{b}}#{{b}}", URL, "http://h:1/v1", "x /&", "http://h:1/v1/x%20%2F%26?q=x%20%2F%26#x%20%2F%26"},
		{"{{a}}{{b}}", URL, "http://h?q=", "..", "http://h?q=.."},
		{"/items/{{a}}.json", URL, ".", nil, "/items/..json"},
		{"https://me:{{secret.KEY}}@h/", URL, nil, nil, "https://me:p%20%22%26%2F@h/"},
		{"{{secret.HOOK}}&q={{a}}", URL, "&", nil, `p "&/&q=%26`},
		{"{{a}}", JSON, "x", nil, `"x"`},
		{`{"s":"\"{{a}}\\","v":{{b}}}`, JSON, "\n", 1.5, `{"s":"\"\n\\","v":1.5}`},
		{`["{{a}}",{{a}}]`, JSON, []any{"x"}, nil, `["[\"x\"]",["x"]]`},
		{`["{{secret.KEY}}",{{secret.KEY}}]`, JSON, nil, nil, `["p \"&/","p \"&/"]`},
	} {
		got, err := render(c.text, c.in, c.a, c.b, `p "&/`)
		if err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %#v, %v; want %#v", c.text, got, err, c.want)
		}
	}
}

func TestErrors(t *testing.T) {
	long := strings.Repeat("x", maxOutput/2+1)
	for _, c := range []struct {
		text string
		in   Context
		a    any
		want string
	}{
		{"x {{a\n+ 1", Text, 1, "{{a + 1 is not closed"},
		{`{{"}}`, Text, 1, "is not closed"},
		{"{{}}", Text, 1, "empty"},
		{"{{missing}}", Text, 1, "{{missing}}: column 1"},
		{"{{b}}", Text, 1, "{{b}}: it has no value"},
		{"[{{a.x}}]", JSON, map[string]any{}, "{{a.x}}: it has no value"},
		{"{{upper(secret.KEY)}}", Text, 1, "on its own"},
		{"{{secret.KEY + a}}", Text, 1, "on its own"},
		{`{{secret["KEY"]}}`, Text, 1, "on its own"},
		{"{{secret.my-key}}", Text, 1, "cannot name a secret"},
		{"{{secret.}}", Text, 1, "cannot name a secret"},
		{"http://h{{a}}/", URL, ".example", "host"},
		{`{{"http://h"}}{{a}}`, URL, ".example", "host"},
		{"{{secret.BASE}}{{a}}", URL, ".example", "host"},
		{"/{{a}}/x", URL, "", "host"},
		{"http://h/x/{{a}}/y", URL, "..", `".."`},
		{"http://h/x/{{a}}{{a}}?y", URL, ".", `".."`},
		{`"\{{a}}"`, JSON, `"`, "backslash"},
		{"{{a}}{{a}}", Text, long, "16 MiB"},
		{"{{map(1..1000, a)}}", JSON, long, "16 MiB"},
		{strings.Repeat("{{1}}", maxFields+1), Text, 1, "more than 1000"},
		{long, Text, 1, "the limit is"},
	} {
		_, err := render(c.text, c.in, c.a, nil, "")
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.40s: got %v; want one line with %q", c.text, err, c.want)
		}
	}
}

func TestSecretStaysOutOfExpressionsEvenAsAVariable(t *testing.T) {
	if _, err := Parse("{{secret}}", map[string]*schema.Schema{"secret": nil}); err == nil {
		t.Error("an expression read the variable secret")
	}
}

func TestShape(t *testing.T) {
	for _, c := range []struct {
		text          string
		whole, static bool
		secrets, uses []string
	}{
		{text: "", static: true},
		{text: "x }}", static: true},
		{text: "{{b + a}}", whole: true, uses: []string{"a", "b"}},
		{text: "{{a}}{{a}}", uses: []string{"a"}},
		{text: "{{secret.A}}", secrets: []string{"A"}},
		{text: "{{secret.B}}{{secret.A}}{{secret.B}}", secrets: []string{"A", "B"}},
	} {
		got, err := Parse(c.text, untyped())
		if err != nil {
			t.Fatal(err)
		}
		if got.Whole() != c.whole || got.Static() != c.static || !slices.Equal(got.Secrets(), c.secrets) || !slices.Equal(got.Uses(), c.uses) {
			t.Errorf("%q: whole %v, static %v, secrets %v, uses %v", c.text, got.Whole(), got.Static(), got.Secrets(), got.Uses())
		}
	}
}

func FuzzTemplate(f *testing.F) {
	for _, text := range []string{`{{a}}/{{b}}?{{secret.K}}`, `{"x":"{{a}}","y":{{ {"k":b} }}}`, `{{"}}\""}}`, "//{{a", "{{\n1 +}}"} {
		f.Add(text, `"/..{{b}}`)
	}
	f.Fuzz(func(t *testing.T, text, value string) {
		for _, in := range []Context{Text, URL, JSON} {
			got, err := render(text, in, value, 1, value)
			if err != nil && strings.Contains(err.Error(), "\n") {
				t.Errorf("the error has several lines: %q", err)
			}
			if err == nil && !strings.Contains(text, "{{") && got != text {
				t.Errorf("plain text became %q", got)
			}
		}
	})
}
