package desktop

import (
	"strings"
	"testing"
)

func TestWhichKeysMayHalt(t *testing.T) {
	for config, want := range map[string]string{
		`{"halt_key":"Control+Alt+Escape"}`:     "",
		`{"halt_key":"F9","read_only":true}`:    "",
		`{"halt_key":"Shift+F"}`:                "no other program would get this key",
		`{"halt_key":"Escape"}`:                 "add Control, Alt or Meta",
		`{"halt_key":"Control+Alt"}`:            "needs a key after its modifiers",
		`{"halt_key":"Control+Escpe"}`:          `did you mean "Escape"`,
		`{"halt_key":"ctrl-alt-esc"}`:           "write it as in Control+Alt+Escape",
		`{"halt_key":"F9","display":"virtual"}`: "no keyboard reaches a virtual display",
	} {
		got := describe(config).GetProblems()
		if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0].GetMessage(), want)) {
			t.Errorf("%s: got %v, want %q", config, got, want)
		}
	}
}
