package llm

import (
	"encoding/json"
	"net/http"
)

// geminiChunk is an event of a stream, or a whole answer.
type geminiChunk struct {
	Error      json.RawMessage
	Candidates []struct {
		Content      struct{ Parts []geminiPart }
		FinishReason string
	}
	PromptFeedback struct{ BlockReason string }
	UsageMetadata  struct{ PromptTokenCount, CandidatesTokenCount, ThoughtsTokenCount int }
}

type geminiPart struct {
	Text, ThoughtSignature string
	Thought                bool
	FunctionCall           *struct {
		ID, Name string
		Args     json.RawMessage
	}
}

func (gemini) reader(d *draft) func([]byte) error {
	return func(data []byte) error {
		var chunk geminiChunk
		if err := json.Unmarshal(data, &chunk); err != nil {
			return err
		}
		if isSet(chunk.Error) {
			return refusalOf(0, data)
		}
		if u := chunk.UsageMetadata; u.PromptTokenCount > 0 {
			d.usage = Usage{Input: u.PromptTokenCount, Output: u.CandidatesTokenCount + u.ThoughtsTokenCount}
		}
		if chunk.PromptFeedback.BlockReason != "" {
			d.finish(Refused)
		}
		if len(chunk.Candidates) == 0 {
			return nil
		}
		for _, part := range chunk.Candidates[0].Content.Parts {
			switch call := part.FunctionCall; {
			case call != nil:
				d.addCall(Call{ID: call.ID, Name: call.Name, Args: call.Args, Signature: part.ThoughtSignature})
			case part.Thought:
				d.size += len(part.Text)
			default:
				d.addText(part.Text)
			}
		}
		return geminiFinish(d, chunk.Candidates[0].FinishReason)
	}
}

func geminiFinish(d *draft, reason string) error {
	switch reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "STOP":
		d.finish(Done)
	case "MAX_TOKENS", "CONTINUATION":
		d.finish(Length)
	case "MISSING_THOUGHT_SIGNATURE":
		return &refusal{status: http.StatusBadRequest, message: "the model stopped for the reason " + reason}
	case "MALFORMED_FUNCTION_CALL", "MALFORMED_RESPONSE", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "OTHER":
		// The model slipped, and may not the next time.
		return &refusal{status: http.StatusBadGateway, message: "the model stopped for the reason " + reason}
	default: // one of its many filters
		d.finish(Refused)
	}
	return nil
}
