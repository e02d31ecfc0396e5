package planner

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"agentkit/bridges/llm"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/model"
)

const (
	maxThought = 2 << 10

	replyForm = `{"thought":"why","tool":"NAME","args":{...}}`
)

type usage struct {
	Input     int  `json:"input_tokens"`
	Output    int  `json:"output_tokens"`
	Requests  int  `json:"requests"`
	Estimated bool `json:"estimated" doc:"Set if the server did not count them all"`
}

// think gets the model's next reply, and shows it to the owner.
func (t *task) think(ctx context.Context) (*turn, error) {
	// Some servers accept tools and ignore them.
	if t.config.Tools == "auto" && t.history.silent() >= 2 {
		t.byJSON = true
	}
	reply, err := t.complete(ctx)
	if err != nil {
		return nil, err
	}
	t.usage.Input += reply.Usage.Input
	t.usage.Output += reply.Usage.Output
	t.usage.Requests++
	t.usage.Estimated = t.usage.Estimated || reply.Usage.Estimated

	turn := t.read(reply)
	if err := node.Note(ctx, turn.thought, reply.Usage.Input+reply.Usage.Output); err != nil {
		return nil, node.Errorf(node.Fatal, "the task was interrupted: %v", err)
	}
	if reply.Stop == llm.Refused {
		return nil, node.Errorf(node.Business, "the model refused the task")
	}
	return turn, nil
}

// complete makes a request, and makes it again in another form while the server's refusal suggests one.
func (t *task) complete(ctx context.Context) (llm.Reply, error) {
	timed, cancel := context.WithDeadline(ctx, t.deadline)
	defer cancel()
	for {
		request, err := t.request()
		if err != nil {
			return llm.Reply{}, err
		}
		reply, err := t.model.Complete(timed, request, nil)
		if err == nil {
			return reply, nil
		} else if ended := t.mayGoOn(ctx); ended != nil {
			return reply, ended
		}
		if refusal, ok := errors.AsType[*llm.Error](err); !ok || !t.adapt(refusal.Cause, request) {
			return reply, model.Classify(err)
		}
	}
}

// adapt gives up something that the server refused, and reports whether there was anything to give up.
func (t *task) adapt(cause llm.Cause, refused llm.Request) bool {
	switch {
	case cause == llm.NoTools && !t.byJSON && t.config.Tools == "auto":
		t.byJSON = true
	case cause == llm.NoImages && t.history.dropPicture("The model cannot see pictures. Use snapshot."):
		t.config.Screenshots = false
		t.box.withdrawScreenshots()
	case cause == llm.TooLong && t.config.MaxPrompt > minPrompt:
		t.config.MaxPrompt = max(minPrompt, min(t.config.MaxPrompt, sizeOf(refused))*2/3)
		t.box.arrange(t.config.MaxPrompt)
	case (cause == llm.BadRequest || cause == llm.NoTools) && refused.Schema != nil:
		t.noSchema = true
	default:
		return false
	}
	return true
}

// request is the one place where a prompt is made, and so where its bound is kept.
func (t *task) request() (llm.Request, error) {
	bound := t.config.MaxPrompt
	r := t.preamble()
	if room := bound - sizeOf(r); messagesSize(t.history.messages(t.byJSON)) > room {
		t.offerOutputs()
		r = t.preamble()
		t.history.shorten(bound-sizeOf(r), t.byJSON)
	}
	r.Messages = t.history.messages(t.byJSON)
	if size := sizeOf(r); size > bound {
		return r, node.Errorf(node.Invalid, "the shortest prompt has %d bytes, and only %d fit: shorten the goal, or raise max_prompt and the model's context", size, bound)
	}
	return r, nil
}

// preamble is the part of a request that seldom changes, so that a server can cache it.
func (t *task) preamble() llm.Request {
	r := llm.Request{System: t.instructions, MaxTokens: t.config.MaxReply}
	tools := t.box.offer()
	if !t.byJSON {
		r.Tools = tools
		return r
	}
	var text strings.Builder
	var names []string
	fmt.Fprintf(&text, "\nReply with one JSON object and nothing else: %s\nThe tools, each with the JSON Schema of its args:", replyForm)
	for _, tool := range tools {
		fmt.Fprintf(&text, "\n%s: %s %s", tool.Name, tool.Description, tool.Params)
		names = append(names, tool.Name)
	}
	r.System += text.String()
	if !t.noSchema {
		r.Schema = json.RawMessage(`{"type":"object","properties":{"thought":{"type":"string"},"tool":{"type":"string","enum":` + encode(names) +
			`},"args":{"type":"object","additionalProperties":true}},"required":["thought","tool","args"],"additionalProperties":false}`)
	}
	return r
}

// read finds the thought and the calls in a reply.
func (t *task) read(reply llm.Reply) *turn {
	text := afterThinking(reply.Text)
	turn := &turn{thought: text, calls: reply.Calls, native: len(reply.Calls) > 0}
	if !turn.native && t.config.Tools != "native" {
		turn.thought, turn.calls = callsIn(text)
	}
	turn.thought = clip(turn.thought, maxThought)
	switch {
	case reply.Stop == llm.Length:
		turn.fault = fmt.Sprintf("the reply was cut off at max_reply, %d tokens. Be brief", t.config.MaxReply)
	case len(turn.calls) > maxCalls:
		turn.fault = fmt.Sprintf("a reply may hold %d calls at most", maxCalls)
	}
	if turn.fault != "" {
		turn.calls, turn.native = nil, false
	}
	return turn
}
