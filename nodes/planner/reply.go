package planner

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"agentkit/bridges/llm"
)

// maxStarts bounds the places in a reply at which JSON is tried, since each try may read to its end.
const maxStarts = 64

// afterThinking drops the reasoning that some models write ahead of a reply.
func afterThinking(text string) string {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text, "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
	}
	return strings.TrimSpace(text)
}

// callsIn reads calls that a model wrote as JSON. Only JSON that starts a line counts,
// so that a call which a sentence quotes is not made.
func callsIn(text string) (thought string, calls []llm.Call) {
	var prose []string
	for rest, starts := text, 0; rest != ""; {
		rest = trimWrapping(rest)
		if starts < maxStarts && (strings.HasPrefix(rest, "{") || strings.HasPrefix(rest, "[")) {
			starts++
			decoder := json.NewDecoder(strings.NewReader(rest))
			decoder.UseNumber()
			var v any
			if decoder.Decode(&v) == nil {
				if said, found := writtenCalls(v); len(found) > 0 {
					prose, calls, rest = append(prose, said), append(calls, found...), rest[decoder.InputOffset():]
					continue
				}
			}
		}
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		prose = append(prose, line)
	}
	if len(calls) == 0 {
		return text, nil
	}
	return joinLines(prose...), calls
}

func trimWrapping(text string) string {
	for {
		before := len(text)
		for _, mark := range [...]string{"```json", "```", "<tool_call>", "</tool_call>", "[TOOL_CALLS]"} {
			text = strings.TrimPrefix(strings.TrimLeft(text, " \t\r\n"), mark)
		}
		if len(text) == before {
			return text
		}
	}
}

// writtenCalls knows the form that the planner asks for, and those that models are trained on.
func writtenCalls(v any) (thought string, calls []llm.Call) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			said, found := writtenCalls(item)
			thought, calls = cmp.Or(thought, said), append(calls, found...)
		}
	case map[string]any:
		if inner, ok := v["function"].(map[string]any); ok {
			return writtenCalls(inner)
		}
		name, asked := v["tool"].(string)
		var args any
		for _, key := range [...]string{"args", "arguments", "parameters", "params"} {
			if args == nil {
				args = v[key]
			}
		}
		if !asked && args != nil {
			name, _ = v["name"].(string)
		}
		if name != "" {
			return textOf(v["thought"]), []llm.Call{{Name: name, Args: json.RawMessage(encode(args))}}
		}
	}
	return thought, calls
}

// decodeArgs takes nothing at all for no arguments.
func decodeArgs(text []byte) (map[string]any, bool) {
	v, ok := decode(text)
	if v = unquote(v); len(bytes.TrimSpace(text)) == 0 || ok && (v == nil || v == "") {
		return map[string]any{}, true
	}
	args, ok := v.(map[string]any)
	return args, ok
}

// unquote returns the object or list that a model wrote inside a string, or else v.
func unquote(v any) any {
	if text, ok := v.(string); ok {
		switch inner, _ := decode([]byte(text)); inner.(type) {
		case map[string]any, []any:
			return inner
		}
	}
	return v
}

// decode keeps numbers as they were written.
func decode(text []byte) (v any, ok bool) {
	if !json.Valid(text) {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&v)
	return v, err == nil
}

// encode is for values that came from JSON, which cannot fail.
func encode(v any) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return strings.TrimSuffix(text.String(), "\n")
}

// textOf returns a text as it is, nothing for nil, and any other value as JSON.
func textOf(v any) string {
	if text, ok := v.(string); ok || v == nil {
		return text
	}
	return encode(v)
}
