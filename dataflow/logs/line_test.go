package logs

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var samples = map[string]string{
	`hello`:                                    `stdout n  hello`,
	`{"level":"INFO","msg":"up","time":"x"}`:   `info n  up`,
	`{"level":"warning","message":"hot"}`:      `warn n  warning: hot`,
	`{"level":"fatal","msg":"x","b":1,"a":""}`: `error n  error: x a="" b=1`,
	`{"level":"trace","msg":"a\nb"}`:           "debug n  a\n    b",
	`{"level":"info","msg":"x","node":"led"}`:  `info n  x`,
	`{"level":"loud","msg":"x"}`:               `stdout n  {"level":"loud","msg":"x"}`,
	`{"level":"info"}`:                         `stdout n  {"level":"info"}`,
	`{"level":`:                                `stdout n  {"level":`,
	"\x1b[2J\xff":                              "stdout n  \\x1b[2J\uFFFD",
}

func TestParse(t *testing.T) {
	for text, want := range samples {
		line := Parse("n", Stdout, []byte(text))
		if got := line.Level + line.Format("", 0); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestRecordSurvivesParsing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		level := rapid.SampledFrom([]string{Debug, Info, Warn, Error}).Draw(t, "level")
		message, extra := rapid.String().Draw(t, "message"), rapid.String().Draw(t, "extra")
		text, err := json.Marshal(map[string]string{"level": level, "msg": message, "extra": extra})
		line := Parse("n", Stderr, text)
		if err != nil || line.Level != level || line.Message != message || len(line.Fields) != 1 || line.Fields["extra"] != extra {
			t.Fatalf("%s gave %+v (%v)", text, line, err)
		}
		checkLine(t, text)
	})
}

func FuzzParse(f *testing.F) {
	for text := range samples {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, text []byte) { checkLine(t, text) })
}

// checkLine requires that any text can be stored, sent and shown, as the node's own.
func checkLine(t interface{ Fatalf(string, ...any) }, text []byte) {
	line := Parse("n", Stdout, text)
	if _, err := json.Marshal(line); err != nil || line.Node != "n" || !slices.Contains(Levels(), line.Level) || !utf8.ValidString(line.Message) {
		t.Fatalf("%q gave %+v (%v)", text, line, err)
	}
	shown := strings.NewReplacer("\n    ", "", "\t", "").Replace(line.Format("", 0))
	if strings.ContainsFunc(shown, unicode.IsControl) {
		t.Fatalf("%q is shown with a control character: %q", text, shown)
	}
}
