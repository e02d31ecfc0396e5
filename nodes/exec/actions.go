package exec

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"unicode/utf8"

	"agentkit/dataflow/node"
	"agentkit/internal/pipe"
	"agentkit/nodes/internal/offered"
)

type actionConfig struct {
	offered.Action
	Params map[string]offered.Param `json:"params" doc:"The parameters, by name"`
}

type params = map[string]json.RawMessage

func declareActions(d *node.Decl, configs map[string]actionConfig) map[string]*node.Service[params, node.Value] {
	actions := map[string]*node.Service[params, node.Value]{}
	for _, name := range slices.Sorted(maps.Keys(configs)) {
		spec, err := offered.Params(configs[name].Params)
		if err != nil {
			d.Reject("actions", fmt.Errorf("%s: %w", name, err))
			continue
		}
		actions[name] = offered.Declare[node.Value](d, name, configs[name].Action, spec)
	}
	return actions
}

// The order of the keys is documented, so that a shell can match a line without a JSON parser.
type requestLine struct {
	Action string `json:"action"`
	ID     uint64 `json:"id"`
	Params params `json:"params"`
}

type replyLine struct {
	Reply  json.RawMessage `json:"reply"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`
	Class  json.RawMessage `json:"class"`
	// text is the whole line.
	text []byte
}

// parseReply reports whether a line is meant as a reply.
func parseReply(line []byte) (replyLine, bool) {
	reply := replyLine{text: bytes.Clone(trim(line))}
	err := json.Unmarshal(reply.text, &reply)
	return reply, err == nil && reply.Reply != nil
}

// caller passes calls to the program, one at a time.
type caller struct {
	mu sync.Mutex
	// id is that of the latest request, and replies is nil unless that one waits.
	id      uint64
	replies chan replyLine
}

// call ends with ctx. The program's input outlasts that, and ends with nodeCtx.
func (c *caller) call(nodeCtx, ctx context.Context, stdin *pipe.Writer, action string, given params) (node.Value, error) {
	replies := make(chan replyLine, 1)
	c.mu.Lock()
	c.id++
	request := requestLine{Action: action, ID: c.id, Params: given}
	c.replies = replies
	c.mu.Unlock()

	line, err := encode(request)
	if err == nil {
		// A request that is still unread when its call ends is taken back.
		_, err = stdin.Hand(nodeCtx, line, ctx.Done())
	}
	if err == nil {
		select {
		case reply := <-replies:
			return reply.outcome()
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.replies = nil; len(replies) > 0 { // the program replied and exited at once
		return (<-replies).outcome()
	}
	return node.Value{}, fmt.Errorf(`the program printed no {"reply":%d,...}: %v`, request.ID, err) //nolint:errorlint // the cause's class says nothing of what the program did
}

// take reports whether a printed line is a reply, and hands it to its call.
func (c *caller) take(ctx context.Context, line []byte) bool {
	reply, ok := parseReply(line)
	if !ok {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var id uint64
	if json.Unmarshal(reply.Reply, &id) != nil || id != c.id || c.replies == nil {
		node.Log(ctx).Error(fmt.Sprintf(`skipped the line %s: no call waits for it; reply once, in time, with the request's "id"`, quote(line)))
		return true
	}
	c.replies <- reply
	c.replies = nil
	return true
}

func (r replyLine) outcome() (result node.Value, err error) {
	if !isSet(r.Error) {
		if err := r.checkSuccess(); err != nil {
			return result, err
		}
		if r.Result == nil {
			r.Result = []byte("{}")
		}
		if !utf8.Valid(r.Result) {
			return result, errors.New("the program's result is not UTF-8")
		}
		err = result.UnmarshalJSON(r.Result)
		return result, err
	}
	var message, name string
	if json.Unmarshal(r.Error, &message) != nil {
		message = quote(r.Error)
	}
	message = cmp.Or(message, "the program gave no reason")
	if !isSet(r.Class) {
		return result, errors.New(message)
	}
	_ = json.Unmarshal(r.Class, &name) // what is not text names no class
	for _, class := range []node.Class{node.Invalid, node.Denied, node.Transient, node.Business, node.Perception, node.Fatal, node.Unknown} {
		if class.String() == name {
			return result, node.Errorf(class, "%s", message)
		}
	}
	return result, fmt.Errorf("%s (and its class %s is not a class of error)", message, quote(r.Class))
}

// checkSuccess keeps a misnamed result or error from passing for a success with nothing in it.
func (r replyLine) checkSuccess() error {
	strict := json.NewDecoder(bytes.NewReader(r.text))
	strict.DisallowUnknownFields()
	if isSet(r.Class) || strict.Decode(&replyLine{}) != nil {
		return fmt.Errorf(`the program replied %s; print {"reply":ID,"result":VALUE} or {"reply":ID,"error":TEXT}`, quote(r.text))
	}
	return nil
}

func isSet(field json.RawMessage) bool { return field != nil && string(field) != "null" }
