package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

const (
	// anthropicVersion has no temperature.
	anthropicVersion = "2026-10-21"
	// anthropicMaxTokens stands in for no limit, which the API does not allow.
	anthropicMaxTokens = 8192
)

// anthropic is the Messages format. A [Call.Signature] is the JSON list of the
// thinking blocks that came before the call.
type anthropic struct{}

func (anthropic) url(base, _ string, _ quirks) string {
	return strings.TrimSuffix(base, "/v1") + "/v1/messages"
}

func (anthropic) headers(h http.Header, key string) {
	h.Set("Anthropic-Version", anthropicVersion)
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

func (anthropic) body(model string, r Request, q quirks) any {
	messages := []object{}
	for _, m := range r.Messages {
		role, blocks := "user", anthropicUser(m)
		if m.Role == Assistant {
			role, blocks = "assistant", anthropicAssistant(m)
		}
		if blocks != nil { // an empty turn is refused, and two of one role are joined
			messages = append(messages, object{"role": role, "content": blocks})
		}
	}
	body := object{"model": model, "messages": messages, "max_tokens": cmp.Or(r.MaxTokens, anthropicMaxTokens)}
	if !q.has(noStream) {
		body["stream"] = true
	}
	if r.System != "" {
		body["system"] = r.System
	}
	var tools []object
	for _, t := range r.Tools {
		tools = append(tools, object{"name": t.Name, "description": t.Description, "input_schema": t.Params})
	}
	if tools != nil {
		body["tools"] = tools
	}
	if len(r.Schema) > 0 && !q.has(noSchema) {
		body["output_config"] = object{"format": object{"type": "json_schema", "schema": r.Schema}}
	}
	return body
}

// anthropicUser puts the results first, as the API demands.
func anthropicUser(m Message) (blocks []object) {
	for _, r := range m.Results {
		block := object{"type": "tool_result", "tool_use_id": plainName(r.CallID), "content": r.Text}
		if r.Failed {
			block["is_error"], block["content"] = true, cmp.Or(r.Text, "Error") // an error may not be empty
		}
		blocks = append(blocks, block)
	}
	for _, image := range m.Images {
		blocks = append(blocks, object{"type": "image", "source": object{"type": "base64", "media_type": image.MIME, "data": image.Data}})
	}
	return withAnthropicText(blocks, m.Text)
}

func anthropicAssistant(m Message) (blocks []object) {
	if len(m.Calls) == 0 {
		return withAnthropicText(nil, m.Text)
	}
	for i, c := range m.Calls {
		var thinking []object
		_ = json.Unmarshal([]byte(c.Signature), &thinking) // most calls have none
		if blocks = append(blocks, thinking...); i == 0 {
			blocks = withAnthropicText(blocks, m.Text)
		}
		blocks = append(blocks, object{"type": "tool_use", "id": plainName(c.ID), "name": c.Name, "input": c.Args})
	}
	return blocks
}

// withAnthropicText leaves out a blank text, which the API refuses.
func withAnthropicText(blocks []object, text string) []object {
	if strings.TrimSpace(text) == "" {
		return blocks
	}
	return append(blocks, object{"type": "text", "text": text})
}
