package screen

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"agentkit/bridges/uitree"
)

func TestParseChord(t *testing.T) {
	for text, want := range map[string]uitree.Chord{
		"Enter": {Key: "Enter"}, "return": {Key: "Enter"}, "Esc": {Key: "Escape"}, "down": {Key: "ArrowDown"}, "f5": {Key: "F5"},
		"Space": {Key: " "}, " ": {Key: " "}, "+": {Key: "+"}, "A": {Key: "A"}, "字": {Key: "字"}, "Shift": {Key: "Shift"},
		"Control+Shift+a": {Key: "a", Control: true, Shift: true}, "Ctrl + A": {Key: "a", Control: true},
		"Cmd++": {Key: "+", Meta: true}, "option+Left": {Key: "ArrowLeft", Alt: true},
	} {
		if got, err := ParseChord(text); err != nil || got != want {
			t.Errorf("%q gives %+v, %v; want %+v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"": "name a key", "Control+": "name a key", "Entr": `"Enter"`, "Contrl+a": `"Control"`, "a+b": "not a modifier",
		"hello": "use type", "\n": "name a key", "\x00": "not a key", strings.Repeat("Alt+", 99): "too long",
	} {
		if _, err := ParseChord(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %s", text, err, want)
		}
	}
}

func TestModifiersComeInAnyOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		held := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"Ctrl+", "alt+", "SHIFT+", "Cmd+"}), 0, 6).Draw(t, "held"), "")
		key := rapid.SampledFrom([]string{"Tab", "+", "7", "é", "F12"}).Draw(t, "key")
		has := func(name string) bool { return strings.Contains(held, name) }
		want := uitree.Chord{Key: key, Control: has("Ctrl"), Alt: has("alt"), Shift: has("SHIFT"), Meta: has("Cmd")}
		if got, err := ParseChord(held + key); err != nil || got != want {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

func FuzzParseChord(f *testing.F) {
	f.Add("Control+Shift++")
	f.Fuzz(func(t *testing.T, text string) {
		if chord, err := ParseChord(text); err == nil && utf8.RuneCountInString(chord.Key) != 1 && keyName(chord.Key) != chord.Key {
			t.Errorf("%q gives the key %q", text, chord.Key)
		}
	})
}
