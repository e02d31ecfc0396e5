package llm

import (
	"cmp"
	"encoding/json"
)

// anthropicEvent is an event of a stream, or a whole answer.
type anthropicEvent struct {
	Type  string
	Error json.RawMessage
	anthropicMessage
	Message anthropicMessage
	Index   int
	Block   anthropicBlock `json:"content_block"`
	Delta   struct {
		Text, Thinking, Signature string
		PartialJSON               string `json:"partial_json"`
		StopReason                string `json:"stop_reason"`
	}
}

type anthropicMessage struct {
	Content    []anthropicBlock
	StopReason string `json:"stop_reason"`
	Usage      anthropicUsage
}

type anthropicBlock struct {
	Type, Text, ID, Name, Thinking, Signature, Data string
	Input                                           json.RawMessage
}

type anthropicUsage struct {
	Input      int `json:"input_tokens"`
	CacheRead  int `json:"cache_read_input_tokens"`
	CacheWrite int `json:"cache_creation_input_tokens"`
	Output     int `json:"output_tokens"`
}

type anthropicThought struct {
	text, signature []byte
	// redacted is the whole of a thought that is given only encrypted.
	redacted string
}

type anthropicReader struct {
	*draft
	counts anthropicUsage
	// callAt gives the call that a block's index stands for.
	callAt map[int]int
	// thoughts holds those that no call has followed yet.
	thoughts []anthropicThought
}

func (anthropic) reader(d *draft) func([]byte) error {
	return (&anthropicReader{draft: d, callAt: map[int]int{}}).read
}

// read passes over events and blocks that it does not know, as the API asks.
func (r *anthropicReader) read(data []byte) error {
	var e anthropicEvent
	if err := json.Unmarshal(data, &e); err != nil {
		return err
	}
	if isSet(e.Error) {
		return refusalOf(0, data)
	}
	switch e.Type {
	case "message":
		for i, block := range e.Content {
			r.start(i, block)
		}
		r.count(e.Usage)
		r.finish(anthropicStop(e.StopReason))
	case "message_start":
		r.count(e.Message.Usage)
	case "content_block_start":
		r.start(e.Index, e.Block)
	case "content_block_delta":
		r.addText(e.Delta.Text)
		if call, ok := r.callAt[e.Index]; ok {
			r.addArgs(call, e.Delta.PartialJSON)
		}
		r.think(e.Delta.Thinking, e.Delta.Signature)
	case "message_delta":
		r.count(e.Usage)
		if e.Delta.StopReason != "" {
			r.finish(anthropicStop(e.Delta.StopReason))
		}
	case "message_stop":
		r.ended = true
	}
	return nil
}

func (r *anthropicReader) start(index int, block anthropicBlock) {
	switch block.Type {
	case "text":
		r.addText(block.Text)
	case "thinking", "redacted_thinking":
		r.size += len(block.Type) + len(block.Data)
		r.thoughts = append(r.thoughts, anthropicThought{redacted: block.Data})
		r.think(block.Thinking, block.Signature)
	case "tool_use":
		if string(block.Input) == "{}" {
			block.Input = nil // in a stream, a placeholder for what follows
		}
		r.callAt[index] = r.addCall(Call{ID: block.ID, Name: block.Name, Args: block.Input})
		r.calls[r.callAt[index]].Signature = r.takeThoughts()
	}
}

func (r *anthropicReader) think(text, signature string) {
	if len(r.thoughts) > 0 {
		last := &r.thoughts[len(r.thoughts)-1]
		last.text, last.signature = append(last.text, text...), append(last.signature, signature...)
		r.size += len(text) + len(signature)
	}
}

func (r *anthropicReader) takeThoughts() string {
	if len(r.thoughts) == 0 {
		return ""
	}
	var blocks []object
	for _, t := range r.thoughts {
		if t.redacted != "" {
			blocks = append(blocks, object{"type": "redacted_thinking", "data": t.redacted})
		} else {
			blocks = append(blocks, object{"type": "thinking", "thinking": string(t.text), "signature": string(t.signature)})
		}
	}
	r.thoughts = nil
	text, _ := json.Marshal(blocks) // only strings
	return string(text)
}

// count takes running totals, of which an event may leave any out.
func (r *anthropicReader) count(u anthropicUsage) {
	c := &r.counts
	c.Input, c.Output = cmp.Or(u.Input, c.Input), cmp.Or(u.Output, c.Output)
	c.CacheRead, c.CacheWrite = cmp.Or(u.CacheRead, c.CacheRead), cmp.Or(u.CacheWrite, c.CacheWrite)
	r.usage = Usage{Input: c.Input + c.CacheRead + c.CacheWrite, Output: c.Output}
}

func anthropicStop(reason string) Stop {
	switch reason {
	case "max_tokens", "model_context_window_exceeded":
		return Length
	case "refusal":
		return Refused
	}
	return Done
}
