package llmtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"agentkit/bridges/llm"
)

type object = map[string]any

// write ignores errors, which only mean that the client has gone.
func (a Answer) write(w http.ResponseWriter, turn Turn) {
	if a.RetryAfter != "" {
		w.Header().Set("Retry-After", a.RetryAfter)
	}
	switch {
	case a.Raw != nil:
		w.WriteHeader(cmp.Or(a.Status, http.StatusOK))
		_, _ = w.Write(a.Raw)
	case a.Status != 0:
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(a.Status)
		_ = json.NewEncoder(w).Encode(object{"error": object{"message": cmp.Or(a.Text, http.StatusText(a.Status))}})
	default:
		w.Header().Set("Content-Type", "text/event-stream")
		a.stream(w, turn)
	}
}

func (a Answer) stream(w http.ResponseWriter, turn Turn) {
	event := func(chunk object) {
		data, _ := json.Marshal(chunk)
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
	delta := func(d object) { event(object{"choices": []object{{"index": 0, "delta": d}}}) }

	delta(object{"role": "assistant"})
	for _, half := range halves(a.Text) {
		delta(object{"content": half})
	}
	size, reason := len(a.Text), "stop"
	for i, c := range a.Calls {
		id, name := cmp.Or(c.ID, fmt.Sprintf("call_%d_%d", turn.Index, i)), strings.ReplaceAll(c.Name, ".", "__")
		delta(object{"tool_calls": []object{{"index": i, "id": id, "type": "function", "function": object{"name": name, "arguments": ""}}}})
		for _, half := range halves(string(c.Args)) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": half}}}})
		}
		size, reason = size+len(name)+len(c.Args), "tool_calls"
	}
	if a.Cut {
		return
	}
	switch a.Stop {
	case llm.Length:
		reason = "length"
	case llm.Refused:
		reason = "content_filter"
	}
	event(object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}})
	if !a.Usage.Estimated {
		event(object{"choices": []object{}, "usage": object{
			"prompt_tokens": cmp.Or(a.Usage.Input, turn.Size/4), "completion_tokens": cmp.Or(a.Usage.Output, size/4+1),
		}})
	}
	_, _ = fmt.Fprint(w, "data: [DONE]\n\n")
}

func halves(text string) [2]string {
	runes := []rune(text)
	return [2]string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
