package client

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"agentkit/core/catalog"
	"agentkit/internal/schema"
)

type object = map[string]any

var calls = []struct {
	params, fields string
	want           object
	problem        string
}{
	{want: object{}},
	{fields: "a=b=c e=", want: object{"a": schema.Plain("b=c"), "e": schema.Plain("")}},
	{params: `{"t":{"nth":2}}`, fields: "t.name=Save", want: object{"t": object{"nth": 2, "name": schema.Plain("Save")}}},
	{fields: "a", problem: "key=value"},
	{fields: "=1", problem: "key=value"},
	{fields: "a..b=1", problem: "key=value"},
	{fields: "a=1 a=2", problem: "given twice"},
	{fields: "a=1 a.b=2", problem: "given twice"},
	{fields: "a.b=1 a=2", problem: "given twice"},
	{params: `{"a":null}`, fields: "a=1", problem: "given twice"},
	{params: `[1]`, problem: "JSON object"},
	{params: `null`, problem: "JSON object"},
	{params: `{} {}`, problem: "JSON object"},
}

func TestCallTree(t *testing.T) {
	for _, c := range calls {
		got, err := Arguments{Params: json.RawMessage(c.params), Fields: strings.Fields(c.fields)}.Tree()
		if !reflect.DeepEqual(got, c.want) || err != nil && (c.problem == "" || !strings.Contains(err.Error(), c.problem)) {
			t.Errorf("%s %s: got %v, %v", c.params, c.fields, got, err)
		}
	}
}

func TestOrderOfFieldsDoesNotMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		fields := rapid.SliceOfN(rapid.StringMatching(`[abc](\.[abc]){0,2}=[a.=]{0,3}`), 0, 4).Draw(t, "fields")
		tree := checkCall(t, Arguments{Fields: fields})
		other := checkCall(t, Arguments{Fields: rapid.Permutation(fields).Draw(t, "shuffled")})
		if !reflect.DeepEqual(tree, other) {
			t.Fatalf("got %v, then %v", tree, other)
		}
	})
}

func FuzzCallTree(f *testing.F) {
	for _, c := range calls {
		f.Add(c.params, c.fields)
	}
	f.Fuzz(func(t *testing.T, params, fields string) {
		checkCall(t, Arguments{Params: json.RawMessage(params), Fields: strings.Fields(fields)})
	})
}

// checkCall requires that a call is either invalid, or has each field where it was put.
func checkCall(t interface{ Fatalf(string, ...any) }, call Arguments) object {
	tree, err := call.Tree()
	if err != nil {
		if class := catalog.Classify(err).Class; class != catalog.Invalid {
			t.Fatalf("%v has class %s", err, class)
		}
		return nil
	}
	for _, field := range call.Fields {
		path, text, _ := strings.Cut(field, "=")
		var at any = tree
		for key := range strings.SplitSeq(path, ".") {
			inner, _ := at.(object)
			at = inner[key]
		}
		if at != schema.Plain(text) {
			t.Fatalf("%q is not in %v", field, tree)
		}
	}
	return tree
}
