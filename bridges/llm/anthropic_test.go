package llm

import "testing"

func TestAnthropicThinkingGoesBackBeforeItsCall(t *testing.T) {
	p := play(t, events(
		`{"type":"message_start","message":{"usage":{"input_tokens":5,"cache_read_input_tokens":20,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":""}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"Hot."}}`,
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"c2ln"}}`,
		`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"eA=="}}`,
		`{"type":"something_new"}`,
		`{"type":"content_block_start","index":2,"content_block":{"type":"text","text":"Now."}}`,
		`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"a","name":"sensor__read","input":{}}}`,
		`{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":""}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":7}}`,
		`{"type":"message_stop"}`))
	m := p.model(t, "anthropic/m")
	reply := mustComplete(t, m, hello())
	if reply.Text != "Now." || callsOf(reply) != "sensor.read{}" || reply.Stop != ToolUse || reply.Usage != (Usage{Input: 25, Output: 7}) {
		t.Errorf("got %+v", reply)
	}
	reply.Calls[0].ID = "functions.read:0" // as another provider might give
	r := followUp(hello(), reply)
	r.Temperature, r.Messages = new(0.5), append(r.Messages, Message{Role: Assistant, Text: " "}, Message{Text: "Go on"})
	mustComplete(t, m, r)
	wantIn(t, p.heard()[1].body, `[{"signature":"c2ln","thinking":"Hot.","type":"thinking"},{"data":"eA==","type":"redacted_thinking"},{"text":"Now."`,
		`"tool_use_id":"functions_read_0"`, `"max_tokens":8192`, "!temperature", `!"text":" "`, "!null")
}
