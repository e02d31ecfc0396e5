package llm

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
)

// openAI is the Chat Completions format, with the ways in which its providers differ.
type openAI struct {
	// completionTokens names the limit max_completion_tokens, as reasoning models need.
	completionTokens bool
	// objectMode is for providers that can promise a JSON object, but not its schema.
	objectMode bool
	// wantsReasoning is for providers that refuse a past call with no reasoning_content.
	wantsReasoning bool
	// addsVersion is for servers whose address is usually given without /v1.
	addsVersion bool
}

// openAISignature is the content of [Call.Signature].
type openAISignature struct {
	// Reasoning is the whole message's, and is kept with its first call.
	Reasoning string `json:"reasoning,omitempty"`
	// Extra is where Gemini's compatible endpoint puts a thought signature.
	Extra json.RawMessage `json:"extra,omitempty"`
}

func (f openAI) url(base, _ string, _ quirks) string {
	if f.addsVersion {
		base = strings.TrimSuffix(base, "/v1") + "/v1"
	}
	return base + "/chat/completions"
}

func (openAI) headers(h http.Header, key string) {
	if key != "" {
		h.Set("Authorization", "Bearer "+key)
	}
}

func (f openAI) body(model string, r Request, q quirks) any {
	body := object{"model": model, "messages": f.messages(r)}
	if !q.has(noStream) {
		body["stream"] = true
		if !q.has(noStreamOptions) {
			body["stream_options"] = object{"include_usage": true}
		}
	}
	if r.MaxTokens > 0 {
		if f.completionTokens != q.has(otherTokenLimit) {
			body["max_completion_tokens"] = r.MaxTokens
		} else {
			body["max_tokens"] = r.MaxTokens
		}
	}
	if r.Temperature != nil && !q.has(noTemperature) {
		body["temperature"] = *r.Temperature
	}
	var tools []object
	for _, t := range r.Tools {
		tools = append(tools, object{"type": "function", "function": object{"name": t.Name, "description": t.Description, "parameters": t.Params}})
	}
	if tools != nil {
		body["tools"] = tools
	}
	if len(r.Schema) > 0 && !q.has(noSchema) {
		var root struct{ Type string }
		if !f.objectMode {
			body["response_format"] = object{"type": "json_schema", "json_schema": object{"name": "answer", "schema": r.Schema}}
		} else if json.Unmarshal(r.Schema, &root) == nil && root.Type == "object" {
			body["response_format"] = object{"type": "json_object"}
		}
	}
	return body
}

func (f openAI) messages(r Request) []object {
	messages := []object{}
	if r.System != "" {
		messages = append(messages, object{"role": "system", "content": r.System})
	}
	for _, m := range r.Messages {
		if m.Role == Assistant {
			messages = append(messages, f.assistant(m))
			continue
		}
		for _, result := range m.Results {
			messages = append(messages, object{"role": "tool", "tool_call_id": result.CallID, "content": resultText(result)})
		}
		if m.Text != "" || len(m.Images) > 0 || len(m.Results) == 0 {
			messages = append(messages, object{"role": "user", "content": openAIContent(m)})
		}
	}
	return messages
}

func (f openAI) assistant(m Message) object {
	message := object{"role": "assistant", "content": m.Text}
	var calls []object
	for i, c := range m.Calls {
		call := object{"id": c.ID, "type": "function", "function": object{"name": c.Name, "arguments": string(c.Args)}}
		var signature openAISignature
		_ = json.Unmarshal([]byte(c.Signature), &signature) // most calls have none
		if signature.Extra != nil {
			call["extra_content"] = signature.Extra
		}
		if signature.Reasoning != "" || i == 0 && f.wantsReasoning {
			message["reasoning_content"] = signature.Reasoning
		}
		calls = append(calls, call)
	}
	if calls != nil {
		message["tool_calls"] = calls
	}
	return message
}

// openAIContent is plain text where it can be, since not every server takes parts.
func openAIContent(m Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	var parts []object
	for _, image := range m.Images {
		address := "data:" + image.MIME + ";base64," + base64.StdEncoding.EncodeToString(image.Data)
		parts = append(parts, object{"type": "image_url", "image_url": object{"url": address}})
	}
	if m.Text != "" {
		parts = append(parts, object{"type": "text", "text": m.Text})
	}
	return parts
}
