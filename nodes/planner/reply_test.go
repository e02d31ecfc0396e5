package planner

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestCallsInText(t *testing.T) {
	for text, want := range map[string]string{
		`{"thought":"Why","tool":"a.b","args":{"n":12345678901234567890}}`:                   `Why|a.b{"n":12345678901234567890}`,
		"First this.\n```json\n{\"tool\":\"a\"}\n```":                                        `First this.|a{}`,
		`<tool_call>{"name":"a","arguments":"{\"x\":1}"}</tool_call><tool_call>{"tool":"b"}`: `|a{"x":1}|b{}`,
		`[{"function":{"name":"a","arguments":{}}},{"name":"b","parameters":{"x":1}}]`:       `|a{}|b{"x":1}`,
		"<think>\n{\"tool\":\"a\"}\n</think>\nNo.":                                           `No.`,
		`The page says {"tool":"door.open"}.`:                                                `The page says {"tool":"door.open"}.`,
		`{"name":"Alice"}`:                                                                   `{"name":"Alice"}`,
		`{"tool":"a","args":{`:                                                               `{"tool":"a","args":{`,
	} {
		got, calls := callsIn(afterThinking(text))
		for _, call := range calls {
			got += "|" + call.Name + argsOf(call)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestAWrittenCallIsReadBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		args := encode(rapid.MapOf(rapid.String(), rapid.String()).Draw(t, "args"))
		_, calls := callsIn(rapid.StringMatching(`[a-z .\n]*`).Draw(t, "prose") + "\n" + `{"tool":"a.b","args":` + args + "}")
		if len(calls) != 1 || argsOf(calls[0]) != args {
			t.Fatalf("got %q", calls)
		}
	})
}

func FuzzCallsIn(f *testing.F) {
	f.Add("```json\n{\"tool\":\"a\",\"args\":\"{}\"}\n```")
	f.Add(strings.Repeat("[\n", 500))
	f.Fuzz(func(t *testing.T, text string) {
		_, calls := callsIn(afterThinking(text))
		for _, call := range calls {
			if args := argsOf(call); call.Name == "" || !json.Valid([]byte(args)) || args[0] != '{' {
				t.Errorf("got %q", call)
			}
		}
	})
}
