package template

import (
	"encoding/json"
	"net/url"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// awkward makes text out of whatever means something in a template, a URL or JSON.
func awkward() *rapid.Generator[string] {
	piece := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"{{", "}}", "{{b}}", "{{secret.KEY}}", `"`, `\`, "\n", "\r", "\x00", "/", ".", "?", "#", "&", "=", "+", " ", "%", "%2F", "@", ":", ";",
	}))
	return rapid.Map(rapid.SliceOfN(piece, 0, 5), func(pieces []string) string { return strings.Join(pieces, "") })
}

func tree(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{awkward().AsAny(), rapid.Bool().AsAny(), rapid.Float64().AsAny()}
	if depth > 0 {
		kinds = append(kinds, rapid.SliceOfN(tree(depth-1), 0, 3).AsAny(), rapid.MapOfN(awkward(), tree(depth-1), 0, 3).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func TestNothingIsExpandedTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, password := awkward().Draw(t, "a"), awkward().Draw(t, "password")
		got, err := render("{{a}}{{a}}<{{secret.KEY}}>{{a}}", Text, a, "expanded", password)
		if want := a + a + "<" + password + ">" + a; err != nil || got != want {
			t.Fatalf("got %q, %v; want %q", got, err, want)
		}
	})
}

func TestValuesSurviveAURL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, password := awkward().Draw(t, "a"), awkward().Draw(t, "password")
		got, err := render("{{b}}/{{a}}/end?q={{a}}&key={{secret.KEY}}#{{a}}", URL, a, "https://host/v1", password)
		if climbs := a == "." || a == ".."; climbs != (err != nil) {
			t.Fatalf("got %q, %v", got, err)
		} else if climbs {
			return
		}
		parsed, err := url.Parse(got.(string))
		if err != nil {
			t.Fatal(err)
		}
		if parsed.Host != "host" || parsed.Path != "/v1/"+a+"/end" || strings.Count(parsed.EscapedPath(), "/") != 3 || parsed.Fragment != a ||
			!reflect.DeepEqual(parsed.Query(), url.Values{"q": {a}, "key": {password}}) {
			t.Fatalf("%s reads as %#v", got, parsed)
		}
	})
}

func TestValuesSurviveJSON(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, password := awkward().Draw(t, "a"), tree(2).Draw(t, "b"), awkward().Draw(t, "password")
		got, err := render(`{"{{a}}": ["\"{{a}}", {{b}}, "{{secret.KEY}}", {{secret.KEY}}]}`, JSON, a, b, password)
		if err != nil {
			t.Fatal(err)
		}
		var read any
		if err := json.Unmarshal([]byte(got.(string)), &read); err != nil {
			t.Fatalf("%s: %v", got, err)
		}
		if want := map[string]any{a: []any{`"` + a, b, password, password}}; !reflect.DeepEqual(read, want) {
			t.Fatalf("%s reads as %#v", got, read)
		}
	})
}
