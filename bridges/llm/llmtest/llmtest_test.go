package llmtest

import (
	"encoding/json"
	"reflect"
	"testing"

	"agentkit/bridges/llm"
)

func TestTheScriptSeesWhatTheClientWasGiven(t *testing.T) {
	call := llm.Call{ID: "a", Name: "fan.set", Args: json.RawMessage(`{"on":"été"}`)}
	want := llm.Request{
		System: "Be brief.", MaxTokens: 5,
		Tools: []llm.Tool{{Name: "fan.set", Description: "Sets it.", Params: json.RawMessage(`{"type":"object","properties":{}}`)}},
		Messages: []llm.Message{
			{Text: "Go"},
			{Role: llm.Assistant, Text: "Now.", Calls: []llm.Call{call}},
			{Text: "Look", Images: []llm.Image{{MIME: "image/png", Data: []byte{1}}}, Results: []llm.Result{{CallID: "a", Name: "fan.set", Text: "no", Failed: true}}},
		},
	}
	call.ID = "b"
	s := Start(t, func(Turn) Answer { return Answer{Text: "Again.", Calls: []llm.Call{call}} })
	m, err := llm.New(s.Config(), func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	reply, err := m.Complete(t.Context(), want, nil)
	if err != nil || reply.Text != "Again." || !reflect.DeepEqual(reply.Calls, []llm.Call{call}) || reply.Usage.Estimated {
		t.Fatalf("got %+v, %v", reply, err)
	}
	if got := s.Turns()[0].Request; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func TestCallsAndResultsMustPair(t *testing.T) {
	for _, messages := range []string{
		`{"role":"assistant","content":"","tool_calls":[{"id":"a"}]},{"role":"user","content":""}`,
		`{"role":"tool","tool_call_id":"a","content":""}`,
	} {
		if _, err := decode([]byte(`{"messages":[` + messages + `]}`)); err == nil {
			t.Errorf("%s passed", messages)
		}
	}
}
