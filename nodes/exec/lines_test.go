package exec

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// samples gives each line's output and value, or else a part of its error.
var samples = map[string]string{
	`{"output":"n","value":1}`:                   `n=1`,
	"\uFEFF {\"value\":null,\"output\":\"n\"}\r": `n=null`,
	`{"output":"n","value":1e400,"note":true}`:   `n=1e400`,
	`hello`: `plain`,
	``:      `plain`,
	`[1]`:   `plain`,
	`{"level":"info","msg":"x","metadata":7}`: `plain`,
	`{"output":"n"}`:                              `no "value"`,
	`{"output":1,"value":1}`:                      `"output" is not a string`,
	`{"output":"n","value":1,"metadata":{"a":1}}`: `"metadata" is not an object of strings`,
	`{"output":"n","value":NaN}`:                  `invalid character`,
	`{"output":"n","value":1}{"output":"n"}`:      `invalid character`,
	`{"output":"n",`:                              `unexpected end`,
	"{\"output\":\"n\",\"value\":\"\xfc\"}":       `not UTF-8`,
}

func TestParse(t *testing.T) {
	for line, want := range samples {
		message, err := parse([]byte(line))
		got := message.Output + "=" + string(message.Value)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", line, got, want)
		}
	}
}

func TestWhatAProgramEncodesIsParsed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		scalar := rapid.OneOf(rapid.String().AsAny(), rapid.Int64().AsAny(), rapid.Float64().AsAny(), rapid.Just[any](nil))
		value, valueErr := json.Marshal(rapid.OneOf(scalar, rapid.MapOf(rapid.String(), scalar).AsAny()).Draw(t, "value"))
		want := outputLine{
			Output: rapid.StringN(1, -1, -1).Draw(t, "output"), Value: value,
			Metadata: rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "metadata"),
		}
		line, lineErr := json.Marshal(want)
		got, err := parse(line)
		if err = errors.Join(valueErr, lineErr, err); err != nil ||
			got.Output != want.Output || !bytes.Equal(got.Value, value) || !maps.Equal(got.Metadata, want.Metadata) {
			t.Fatalf("%s gave %+v (%v)", line, got, err)
		}
		if _, err := parse(line[:rapid.IntRange(1, len(line)-1).Draw(t, "cut")]); err == nil || errors.Is(err, errPlain) {
			t.Fatalf("a line cut short gave %v", err)
		}
	})
}

func FuzzParse(f *testing.F) {
	for line := range samples {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		message, err := parse(line)
		if err == nil && (message.Output == "" || !json.Valid(message.Value) || !utf8.Valid(message.Value)) {
			t.Errorf("%q would send %+v", line, message)
		}
		if quoted := quote(line); len(quoted) > maxQuoted+len("`…`") {
			t.Errorf("an error would quote %d bytes", len(quoted))
		}
	})
}
