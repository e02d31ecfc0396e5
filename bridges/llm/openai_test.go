package llm

import (
	"encoding/json"
	"net/http"
	"testing"
)

func TestOpenAICallsAreToldApart(t *testing.T) {
	const both = `fan.set{"on":true} sensor.read{}`
	for name, c := range map[string]struct {
		pieces []string
		want   string
	}{
		"interleaved": {[]string{
			`{"index":0,"id":"a","function":{"name":"fan__set","arguments":"{\"on\""}}`,
			`{"index":1,"id":"b","function":{"name":"sensor__read","arguments":"{"}}`,
			`{"index":0,"function":{"arguments":":true}"}}`, `{"index":1,"function":{"arguments":"}"}}`,
		}, both},
		"all under index 0": {[]string{
			`{"index":0,"id":"a","function":{"name":"fan__set","arguments":""}}`, `{"index":0,"function":{"arguments":"{\"on\":true}"}}`,
			`{"index":0,"id":"b","function":{"name":"fan__set"}}`, `{"index":0,"function":{"arguments":"{\"on\":false}"}}`,
		}, `fan.set{"on":true} fan.set{"on":false}`},
		"under index 0, interleaved by id": {[]string{
			`{"id":"a","function":{"name":"fan__set"}}`, `{"id":"b","function":{"name":"sensor__read"}}`,
			`{"id":"a","function":{"arguments":"{\"on\":true}"}}`,
		}, both},
		"with no index or id": {[]string{
			`{"function":{"name":"fan__set","arguments":"{\"on\":true}"}}`, `{"function":{"name":"fan__set","arguments":"{\"on\":false}"}}`,
		}, `fan.set{"on":true} fan.set{"on":false}`},
		"with one id":  {[]string{`{"index":0,"id":"a","function":{"name":"fan__set","arguments":{"on":true}}}`, `{"index":1,"id":"a","function":{"name":"sensor__read"}}`}, both},
		"no arguments": {[]string{`{"index":0,"id":"a","function":{"name":"sensor__read","arguments":""}}`}, "sensor.read{}"},
		"empty and null mean unchanged": {[]string{
			`{"index":0,"id":"a","function":{"name":"fan__set","arguments":"{\"on"}}`,
			`{"index":0,"id":"","function":{"name":"","arguments":"\":"}}`,
			`{"index":0,"id":null,"function":{"name":null,"arguments":"true}"}}`,
			`{"index":0,"id":"","function":{"arguments":null}}`,
		}, `fan.set{"on":true}`},
		"id and name repeated": {[]string{
			`{"id":"a","function":{"name":"fan__set","arguments":"{\"on\":"}}`, `{"id":"a","function":{"name":"fan__set","arguments":"{}}"}}`,
		}, `fan.set{"on":{}}`},
		"an unknown tool and broken arguments": {[]string{`{"id":"a","function":{"name":"door__open","arguments":"{oops"}}`}, "door__open{oops"},
	} {
		t.Run(name, func(t *testing.T) {
			stream := []string{delta(`{"content":"Now."}`)}
			for _, piece := range c.pieces {
				stream = append(stream, delta(`{"content":null,"tool_calls":[`+piece+`]}`))
			}
			// The reason is "stop", as many servers give for a turn with text and calls.
			reply := mustComplete(t, play(t, events(append(stream, stopped)...)).model(t, "qwen/m"), hello())
			if callsOf(reply) != c.want || reply.Stop != ToolUse || reply.Text != "Now." {
				t.Errorf("got %s, stop %d, %q", callsOf(reply), reply.Stop, reply.Text)
			}
			if calls := reply.Calls; calls[0].ID == "" || len(calls) > 1 && calls[0].ID == calls[1].ID {
				t.Errorf("the ids are unusable: %+v", calls)
			}
		})
	}
}

func TestACallAfterTheFinishReasonIsKept(t *testing.T) {
	call := func(name string) string {
		return `{"choices":[{"delta":{"tool_calls":[{"function":{"name":"` + name + `"}}]},"finish_reason":"tool_calls"}]}`
	}
	reply := mustComplete(t, play(t, events(call("fan__set"), call("sensor__read"), "[DONE]")).model(t, "ollama/m"), hello())
	if callsOf(reply) != "fan.set{} sensor.read{}" {
		t.Errorf("got %s", callsOf(reply))
	}
}

func TestReasoningGoesBackOnlyToItsProvider(t *testing.T) {
	p := play(t, events(delta(`{"reasoning_content":"It is "}`), delta(`{"reasoning_content":"hot."}`),
		delta(`{"tool_calls":[{"id":"a","function":{"name":"fan__set","arguments":"{bad"},"extra_content":{"google":{"thought_signature":"c2ln"}}}]}`), stopped))
	reply := mustComplete(t, p.model(t, "deepseek/m"), hello())
	if reply.Text != "" || !reply.Usage.Estimated || reply.Usage.Input == 0 || reply.Usage.Output == 0 {
		t.Errorf("got %+v", reply)
	}
	again := mustComplete(t, p.model(t, "deepseek/m"), followUp(hello(), reply))
	wantIn(t, p.heard()[1].body, `"reasoning_content":"It is hot."`, `"thought_signature":"c2ln"`, `"arguments":"{}"`, "!fan.set")
	if again.Calls[0].ID == "a" {
		t.Error("an id was given twice")
	}
	foreign := mustComplete(t, p.model(t, "openai/m"), followUp(hello(), reply))
	wantIn(t, p.heard()[2].body, "!reasoning_content", "!c2ln")
	mustComplete(t, p.model(t, "deepseek/m"), followUp(hello(), foreign))
	wantIn(t, p.heard()[3].body, `"reasoning_content":""`)
}

func TestARefusedParameterIsChanged(t *testing.T) {
	r := hello()
	r.MaxTokens, r.Temperature, r.Schema = 9, new(0.0), json.RawMessage(`{"type":"object"}`)
	for _, c := range []struct {
		model, refusal, before, after string
		remembered                    bool
	}{
		{"openai/m", "Unrecognized request argument supplied: stream_options", "stream_options", "!stream_options", true},
		{"openai/m", "Unrecognized request argument supplied: max_completion_tokens", `"max_completion_tokens":9`, `"max_tokens":9`, true},
		{"llamacpp/m", "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", `"max_tokens":9`, `"max_completion_tokens":9`, true},
		{"openai/m", "Unsupported value: 'temperature' does not support 0 with this model.", `"temperature":0`, "!temperature", true},
		{"openai/m", "Your organization must be verified to stream this model.", `"stream":true`, "!stream", true},
		{"openai/m", "Invalid schema for response_format 'answer'", "json_schema", "!response_format", false},
		{"deepseek/m", "This response_format type is unavailable now", "json_object", "!response_format", false},
	} {
		p := play(t, refuses(http.StatusBadRequest, c.refusal), says("Hi"))
		m := p.model(t, c.model)
		mustComplete(t, m, r)
		mustComplete(t, m, r)
		wantIn(t, p.heard()[0].body, c.before)
		wantIn(t, p.heard()[1].body, c.after, "must fit this JSON Schema")
		if c.remembered {
			c.before = c.after
		}
		wantIn(t, p.heard()[2].body, c.before)
	}
	p := play(t, refuses(http.StatusBadRequest, "stream_options, temperature and schema are all wrong"))
	_, err := p.model(t, "openai/m").Complete(t.Context(), r, nil)
	if e := wantError(t, err, BadRequest, "all wrong"); len(p.heard()) != 4 {
		t.Errorf("%v took %d requests", e, len(p.heard()))
	}
}
