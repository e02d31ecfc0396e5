package llm

import (
	"cmp"
	"strings"
)

const (
	maxReplyBytes = 4 << 20
	maxCalls      = 128

	bytesPerToken  = 4
	tokensPerImage = 1000
	// maxTokenCount keeps sums of what a server claims from overflowing.
	maxTokenCount = 10_000_000
)

// draft is a reply while it arrives.
type draft struct {
	onText func(string)
	text   strings.Builder
	calls  []Call
	stop   Stop
	usage  Usage
	// size counts the bytes that the model has produced, with those of its reasoning.
	size int
	// whole is set once the server has said that the reply is complete, and ended
	// once it has said that nothing follows, not even the usage.
	whole, ended bool
}

func (d *draft) addText(text string) {
	if text == "" {
		return
	}
	d.size += len(text)
	d.text.WriteString(text)
	if d.onText != nil {
		d.onText(text)
	}
}

// addCall returns the call's place in d.calls.
func (d *draft) addCall(c Call) int {
	d.size += len(c.ID) + len(c.Name) + len(c.Args) + len(c.Signature)
	d.calls = append(d.calls, c)
	return len(d.calls) - 1
}

func (d *draft) addArgs(call int, text string) {
	d.size += len(text)
	d.calls[call].Args = append(d.calls[call].Args, text...)
}

// finish notes why the reply ended. Whether it ended for its calls is not taken
// from the server, since many say "stop" for a turn that has text as well.
func (d *draft) finish(stop Stop) {
	d.whole, d.stop = true, cmp.Or(d.stop, stop)
}

func (d *draft) checkSize() *Error {
	if d.size > maxReplyBytes {
		return finalFailure(Cut, "the reply is over the limit of %d MiB", maxReplyBytes>>20)
	}
	if len(d.calls) > maxCalls {
		return finalFailure(Cut, "the reply has more than the limit of %d tool calls", maxCalls)
	}
	return nil
}

func (d *draft) reply(r Request) Reply {
	reply := Reply{Message: Message{Role: Assistant, Text: d.text.String(), Calls: d.calls}, Stop: d.stop}
	if d.stop == Done && len(d.calls) > 0 {
		reply.Stop = ToolUse
	}
	reply.Usage = Usage{Input: min(d.usage.Input, maxTokenCount), Output: min(d.usage.Output, maxTokenCount)}
	if d.usage.Input <= 0 {
		reply.Usage.Input, reply.Usage.Estimated = estimate(r), true
	}
	if d.usage.Output < 0 || d.usage.Output == 0 && d.size > 0 {
		reply.Usage.Output, reply.Usage.Estimated = d.size/bytesPerToken+1, true
	}
	return reply
}

func estimate(r Request) int {
	size, images := len(r.System), 0
	for _, t := range r.Tools {
		size += len(t.Name) + len(t.Description) + len(t.Params)
	}
	for _, m := range r.Messages {
		size, images = size+len(m.Text), images+len(m.Images)
		for _, c := range m.Calls {
			size += len(c.Name) + len(c.Args)
		}
		for _, result := range m.Results {
			size += len(result.Text)
		}
	}
	return size/bytesPerToken + 1 + images*tokensPerImage
}
