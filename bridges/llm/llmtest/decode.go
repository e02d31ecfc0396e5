package llmtest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"agentkit/bridges/llm"
)

type function struct {
	Name, Description, Arguments string
	Parameters                   json.RawMessage
}

type request struct {
	Messages       []message
	Tools          []struct{ Function function }
	MaxTokens      int `json:"max_tokens"`
	MaxCompletion  int `json:"max_completion_tokens"`
	Temperature    *float64
	ResponseFormat struct {
		JSONSchema struct{ Schema json.RawMessage } `json:"json_schema"`
	} `json:"response_format"`
}

type message struct {
	Role       string
	Content    json.RawMessage
	ToolCallID string `json:"tool_call_id"`
	ToolCalls  []struct {
		ID       string
		Function function
	} `json:"tool_calls"`
}

func dotted(name string) string { return strings.ReplaceAll(name, "__", ".") }

// decode also holds the request to the rule of real servers that each call is
// answered, once and straight away.
func decode(body []byte) (llm.Request, error) {
	var wire request
	if err := json.Unmarshal(body, &wire); err != nil {
		return llm.Request{}, err
	}
	r := llm.Request{Schema: wire.ResponseFormat.JSONSchema.Schema, MaxTokens: max(wire.MaxTokens, wire.MaxCompletion), Temperature: wire.Temperature}
	for _, t := range wire.Tools {
		r.Tools = append(r.Tools, llm.Tool{Name: dotted(t.Function.Name), Description: t.Function.Description, Params: t.Function.Parameters})
	}
	open, previous := map[string]string{}, ""
	for _, m := range wire.Messages {
		text, images, err := content(m.Content)
		if err != nil {
			return r, err
		}
		if m.Role != "tool" && len(open) > 0 {
			return r, fmt.Errorf("the calls %v have no results", open)
		}
		if m.Role == "assistant" || m.Role != "system" && previous != "tool" {
			r.Messages = append(r.Messages, llm.Message{})
		}
		if previous = m.Role; m.Role == "system" {
			r.System = text
			continue
		}
		last := &r.Messages[len(r.Messages)-1]
		switch m.Role {
		case "assistant":
			last.Role, last.Text = llm.Assistant, text
			for _, c := range m.ToolCalls {
				open[c.ID] = dotted(c.Function.Name)
				last.Calls = append(last.Calls, llm.Call{ID: c.ID, Name: open[c.ID], Args: json.RawMessage(c.Function.Arguments)})
			}
		case "tool":
			name, ok := open[m.ToolCallID]
			if !ok {
				return r, fmt.Errorf("the result for %q follows no such call", m.ToolCallID)
			}
			delete(open, m.ToolCallID)
			text, failed := strings.CutPrefix(text, "Error: ")
			last.Results = append(last.Results, llm.Result{CallID: m.ToolCallID, Name: name, Text: text, Failed: failed})
		default:
			last.Text, last.Images = text, images
		}
	}
	if len(open) > 0 {
		return r, fmt.Errorf("the calls %v have no results", open)
	}
	if len(r.Messages) == 0 {
		return r, errors.New("it has no messages")
	}
	return r, nil
}

func content(raw json.RawMessage) (text string, images []llm.Image, err error) {
	if json.Unmarshal(raw, &text) == nil {
		return text, nil, nil
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(raw, &parts); err != nil {
		return "", nil, err
	}
	for _, part := range parts {
		text += part.Text
		if part.Type == "image_url" {
			mime, encoded, _ := strings.Cut(strings.TrimPrefix(part.Image.URL, "data:"), ";base64,")
			data, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil {
				return "", nil, err
			}
			images = append(images, llm.Image{MIME: mime, Data: data})
		}
	}
	return text, images, nil
}
