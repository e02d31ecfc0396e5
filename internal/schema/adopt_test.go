package schema

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var adopted = []struct {
	// right must pass unchanged, and wrong must fail.
	schema, right, wrong string
	outline              bool
}{
	{schema: `{"properties":{"at":{"$ref":"#/$defs/P"}},"$defs":{"P":{"type":"object","required":["x"]}}}`, right: `{"at":{"x":1}}`, wrong: `{"at":{}}`},
	{schema: `{"properties":{"next":{"$ref":"#"},"n":{"type":"integer"}}}`, right: `{"next":{"next":{"n":1}}}`, wrong: `{"next":{"n":"one"}}`},
	{schema: `{"$schema":"https://json-schema.org/draft/2019-09/schema","properties":{"a":{"type":"string","minLength":2,"x-odd":1}}}`, right: `{"a":"ab"}`, wrong: `{"a":"a"}`},
	{schema: `{"$schema":"http://json-schema.org/draft-06/schema#","properties":{"a":{"items":[{"type":"string"}]}}}`, right: `{"a":["x",1]}`, wrong: `{"a":[1]}`},
	{schema: `{"properties":{"mail":{"type":"string","pattern":"^(?!\\.).+@"},"id":{"type":"string","pattern":"^a"}}}`, right: `{"id":"a","mail":"a@b"}`, wrong: `{"id":"b"}`},
	{schema: `{"properties":{"d":{"type":"string","format":"duration"},"t":{"type":"string","format":"date-time"}}}`, right: `{"d":"PT5M","t":"2030-01-31T09:00"}`, wrong: `{"d":[]}`},
	{schema: `{"properties":{"default":{"type":"integer","default":"ten"}}}`, right: `{}`, wrong: `{"default":"ten"}`},
	{schema: `{"properties":{"a":{"$ref":"https://example.com/a.json"}},"required":["a"]}`, right: `{"a":[1]}`, wrong: `{}`, outline: true},
	{schema: `{"properties":{"n":{"type":"number","minimum":0,"exclusiveMinimum":true}}}`, right: `{"n":0.5}`, wrong: `{"n":{}}`, outline: true},
	{schema: `{"$ref":"#"}`, right: `{"a":1}`, wrong: `[]`, outline: true},
	{schema: `{"type":"string"}`, right: `{}`, wrong: `[]`, outline: true},
}

func TestAdopt(t *testing.T) {
	for _, c := range adopted {
		s, err := Adopt(c.schema)
		if (err != nil) != c.outline {
			t.Errorf("%s: got %v", c.schema, err)
		}
		var right, wrong any
		if json.Unmarshal([]byte(c.right), &right) != nil || json.Unmarshal([]byte(c.wrong), &wrong) != nil {
			t.Fatal(c)
		}
		if got, problems := Check(s, right); problems != nil || string(appendJSON(nil, got)) != c.right {
			t.Errorf("%s: %s gives %v, %v", c.schema, c.right, got, problems)
		}
		if _, problems := Check(s, wrong); problems == nil {
			t.Errorf("%s: %s passes", c.schema, c.wrong)
		}
	}
	s, _ := Adopt(`{"properties":{"n":{"description":"Rows","default":10}}}`)
	if got := s.Properties["n"].Description; got != "Rows (default: 10)" {
		t.Errorf("got %q", got)
	}
}

// checkAdoption holds that whatever is adopted can be declared, listed and used.
func checkAdoption(text string) error {
	s, _ := Adopt(text)
	s, err := Parse(Marshal(s))
	if err != nil {
		return err
	}
	List(s)
	_, problems := Check(s, map[string]any{"a": map[string]any{"a": "x"}})
	if said := fmt.Sprint(problems); strings.Contains(said, "the schema cannot be used") {
		return fmt.Errorf("%s: %s", text, said)
	}
	return nil
}

func TestAnySchemaCanBeAdopted(t *testing.T) {
	keywords := strings.Fields("a type properties items anyOf allOf not $ref $defs $id $schema required enum pattern default minimum format additionalProperties")
	var value *rapid.Generator[any]
	object := rapid.Deferred(func() *rapid.Generator[map[string]any] { return rapid.MapOfN(rapid.SampledFrom(keywords), value, 0, 3) })
	leaf := rapid.SampledFrom([]any{nil, true, 1, "object", "string", "odd", "#", "#/$defs/a", "(", []any{"a"}, []any{}})
	value = rapid.OneOf(leaf, leaf, object.AsAny(), rapid.SliceOfN(object, 1, 1).AsAny())
	rapid.Check(t, func(t *rapid.T) {
		if err := checkAdoption(string(appendJSON(nil, object.Draw(t, "schema")))); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzAdopt(f *testing.F) {
	for _, c := range adopted {
		f.Add(c.schema)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := checkAdoption(text); err != nil {
			t.Fatal(err)
		}
	})
}
