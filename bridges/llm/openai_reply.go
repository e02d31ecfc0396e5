package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

const openAIDone = "[DONE]"

// openAIChunk is an event of a stream, or a whole answer.
type openAIChunk struct {
	Error   json.RawMessage
	Choices []struct {
		Delta, Message *openAIDelta
		FinishReason   string `json:"finish_reason"`
	}
	Usage *struct {
		Prompt     int `json:"prompt_tokens"`
		Completion int `json:"completion_tokens"`
	}
}

type openAIDelta struct {
	Content          openAIText
	Refusal          string
	Reasoning        string
	ReasoningContent string       `json:"reasoning_content"`
	ToolCalls        []openAICall `json:"tool_calls"`
}

type openAICall struct {
	Index    int
	ID       string
	Function struct {
		Name string
		// Arguments should be a string, but some servers send the object itself.
		Arguments json.RawMessage
	}
	Extra json.RawMessage `json:"extra_content"`
}

// openAIText is a string, or a list of parts.
type openAIText string

func (t *openAIText) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(t))
	}
	var parts []struct{ Type, Text string }
	err := json.Unmarshal(data, &parts)
	var text strings.Builder
	for _, part := range parts {
		if part.Type == "text" {
			text.WriteString(part.Text)
		}
	}
	*t = openAIText(text.String())
	return err
}

type openAIReader struct {
	*draft
	reasoning strings.Builder
	// indexes and extras hold the server's index and extra_content for each of the calls.
	indexes []int
	extras  []json.RawMessage
}

func (openAI) reader(d *draft) func([]byte) error { return (&openAIReader{draft: d}).read }

func (r *openAIReader) read(data []byte) error {
	if string(data) == openAIDone {
		// A proxy may send this after its upstream broke off, so alone it proves nothing.
		r.ended = true
		return nil
	}
	var chunk openAIChunk
	if err := json.Unmarshal(data, &chunk); err != nil {
		return err
	}
	if isSet(chunk.Error) {
		return refusalOf(0, data)
	}
	if chunk.Usage != nil {
		r.usage = Usage{Input: chunk.Usage.Prompt, Output: chunk.Usage.Completion}
	}
	if len(chunk.Choices) == 0 {
		return nil
	}
	choice := chunk.Choices[0]
	if delta := cmp.Or(choice.Delta, choice.Message); delta != nil {
		r.add(delta, choice.Delta == nil)
	}
	switch choice.FinishReason {
	case "":
		if choice.Delta != nil || choice.Message == nil {
			return nil
		}
		r.finish(Done)
	case "error", "insufficient_system_resource":
		return &refusal{status: http.StatusServiceUnavailable, message: "the model stopped for the reason " + choice.FinishReason}
	case "length":
		r.finish(Length)
	case "content_filter":
		r.finish(Refused)
	default:
		r.finish(Done)
	}
	r.sign()
	return nil
}

func (r *openAIReader) add(delta *openAIDelta, whole bool) {
	r.reasoning.WriteString(delta.ReasoningContent)
	r.size += len(cmp.Or(delta.ReasoningContent, delta.Reasoning))
	r.addText(string(delta.Content))
	if delta.Refusal != "" {
		r.stop = Refused
		r.addText(delta.Refusal)
	}
	for _, piece := range delta.ToolCalls {
		if len(r.calls) > maxCalls {
			return
		}
		var args string
		if json.Unmarshal(piece.Function.Arguments, &args) != nil {
			args = string(piece.Function.Arguments)
		}
		i := r.continued(piece, args)
		if i < 0 || whole {
			if piece.ID == "" && piece.Function.Name == "" && args == "" {
				continue
			}
			i = r.addCall(Call{ID: piece.ID, Name: piece.Function.Name})
			r.indexes, r.extras = append(r.indexes, piece.Index), append(r.extras, nil)
		}
		r.calls[i].ID, r.calls[i].Name = cmp.Or(r.calls[i].ID, piece.ID), cmp.Or(r.calls[i].Name, piece.Function.Name)
		r.addArgs(i, args)
		if isSet(piece.Extra) {
			r.extras[i] = piece.Extra
			r.size += len(piece.Extra)
		}
	}
}

// continued returns the call that a piece goes on with, or -1 if it starts one. The
// index alone does not tell, because some servers give every call the index 0. An
// empty id or name means that it is unchanged.
func (r *openAIReader) continued(piece openAICall, args string) int {
	name := piece.Function.Name
	for i, c := range slices.Backward(r.calls) {
		if r.indexes[i] != piece.Index || name != "" && piece.ID != "" && c.ID != "" && piece.ID != c.ID {
			continue
		}
		if name == "" && piece.ID != "" && piece.ID != c.ID && r.hasID(piece.ID) {
			continue
		}
		if name != "" && c.Name != "" && (name != c.Name || strings.HasPrefix(args, "{") && json.Valid(c.Args)) {
			return -1
		}
		return i
	}
	return -1
}

func (r *openAIReader) hasID(id string) bool {
	return slices.ContainsFunc(r.calls, func(c Call) bool { return c.ID == id })
}

// sign keeps with the calls what the server will want back.
func (r *openAIReader) sign() {
	for i, extra := range r.extras {
		signature := openAISignature{Extra: extra}
		if i == 0 {
			signature.Reasoning = r.reasoning.String()
		}
		if signature.Reasoning != "" || extra != nil {
			text, _ := json.Marshal(signature) // extra has been parsed
			r.calls[i].Signature = string(text)
		}
	}
}
