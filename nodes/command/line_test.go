package command

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"agentkit/nodes/internal/offered"
)

func TestAValueIsOneArgumentAndNoOption(t *testing.T) {
	l, err := compile(command{
		Run: []string{"p", "{{a}}{{ b }}", "--b={{b}}", "{{.Go}}", "", "--", "{{a}}"}, Timeout: time.Second,
		Params: map[string]param{"a": {Param: offered.Param{Type: "string"}}, "b": {Param: offered.Param{Type: "string"}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	text := rapid.StringOfN(rapid.RuneFrom([]rune("-ab {}\"'\n;$")), 0, 6, -1)
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		rawA, _ := json.Marshal(a)
		rawB, _ := json.Marshal(b)
		got, err := l.fill(map[string]json.RawMessage{"a": rawA, "b": rawB}, nil)
		if strings.HasPrefix(a+b, "-") != (err != nil) || err == nil && !slices.Equal(got, []string{"p", a + b, "--b=" + b, "{{.Go}}", "", "--", a}) {
			t.Fatalf("got %q, %v", got, err)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("a{{{b}}}{{secret.C}}{{.D}}{{")
	f.Fuzz(func(t *testing.T, text string) {
		var joined strings.Builder
		for _, p := range split(text) {
			joined.WriteString(p.literal)
			if p.secret != "" {
				joined.WriteString("{{secret." + p.secret + "}}")
			} else if p.param != "" {
				joined.WriteString("{{" + p.param + "}}")
			}
		}
		if !slices.Equal(split(joined.String()), split(text)) {
			t.Errorf("%q came back as %q", text, &joined)
		}
	})
}
