package ai

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

// TestMain makes the property tests repeatable. Pass -rapid.seed=0 to try new cases.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestAValueIsFoundInItsWrapping(t *testing.T) {
	f, err := compile(object{"$ref": "#/$defs/words", "$defs": object{"words": object{"items": object{"type": "string"}}}})
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "value")
		text, _ := json.Marshal(want)
		wrap := rapid.SampledFrom([][2]string{{"", "\n"}, {"Here:\n```json\n", "\n```"}, {"<think>[1]</think>\n", ""}}).Draw(t, "wrapping")
		value, err := f.read(wrap[0] + string(text) + wrap[1])
		var got []string
		if err != nil || json.Unmarshal(value, &got) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %s, %v", value, err)
		}
	})
	for _, answer := range []string{"", "[1]", `["a"] ["b"]`, "```\n[\"a\"]\n``` or ```\n[\"b\"]\n```"} {
		if value, err := f.read(answer); err == nil {
			t.Errorf("%q gave %s", answer, value)
		}
	}
}

func FuzzForm(f *testing.F) {
	f.Add(`{"$ref":"#/$defs/a","$defs":{"a":{"anyOf":[{"type":"string"},{"items":{"enum":[1]}}]}}}`, "```json\n[1]\n```")
	f.Add(`{"properties":{"a":null},"allOf":[null]}`, `{"a":1}`)
	f.Fuzz(func(t *testing.T, schema, answer string) {
		var root object
		if json.Unmarshal([]byte(schema), &root) != nil {
			return
		}
		if form, err := compile(root); err == nil {
			if value, err := form.read(answer); err == nil && !json.Valid(value) {
				t.Errorf("got %s", value)
			}
		}
	})
}
