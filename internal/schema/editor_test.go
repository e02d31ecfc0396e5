package schema

import (
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAnEditorAcceptsWhateverCheckDoes(t *testing.T) {
	s := For(reflect.TypeFor[struct {
		Flag  bool          `json:"flag"`
		Count uint8         `json:"count"`
		Ratio float64       `json:"ratio" min:"0" max:"1"`
		Text  string        `json:"text"`
		Gain  string        `json:"gain" enum:"1,0.5,auto"`
		Wait  time.Duration `json:"wait"`
	}]())
	editor, err := AsWritten(s).Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	words := rapid.StringMatching(`(?i:on|off|yes|no|true|false)|null|auto|0x[0-9a-f]{1,2}|[-+]?[0-9]?\.?[0-9](e-?[0-9])?|\+?([0-9]?\.?[0-9]?(ns|us|µs|ms|s|m|h|d)){1,2}`)
	rapid.Check(t, func(t *rapid.T) {
		word := words.Draw(t, "word")
		for _, key := range Fields(s) {
			for loaded, seen := range map[any]any{Plain(word): Plain(word).Resolve(), word: word} {
				_, problems := Check(s, map[string]any{key: loaded})
				if err := editor.Validate(map[string]any{key: seen}); problems == nil && err != nil {
					t.Fatalf("%s: %#v loads, but the editor says: %v", key, loaded, err)
				}
			}
		}
	})
}

func TestAnEditorIsGivenEachAllowedValueOnce(t *testing.T) {
	got := Marshal(AsWritten(&Schema{Type: "string", Enum: []any{"1", "1.0", "auto"}}).AnyOf[0])
	if want := `{"enum":["1","1.0","auto",1]}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
