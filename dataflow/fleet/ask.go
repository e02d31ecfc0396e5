package fleet

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"agentkit/internal/version"
)

// The methods that every daemon has.
const (
	methodCheck = "check"
	methodLift  = "lift"
)

const (
	// maxBody keeps a question or an answer from holding up a halt.
	maxBody = 256 << 10
	// maxAnswering bounds the questions that a board works on at once, and answerWait the time for each.
	maxAnswering = 16
	answerWait   = time.Minute
)

var (
	// ErrUnreachable is the cause of an error about a machine that is not in touch.
	ErrUnreachable = errors.New("is unreachable")
	// ErrNoMachine is the cause of an error about a name that no machine has.
	ErrNoMachine = errors.New("the hub knows no other machine named")
)

// Method answers a question from the hub, whose body is JSON. Its context ends with the connection.
type Method func(ctx context.Context, body json.RawMessage) (any, error)

// Ask calls a method of a machine's daemon, at most once, and decodes the answer into out unless that is nil.
// The daemon does not act on a question that was held up. In and out are each at most 256 KiB of JSON.
func (h *Hub) Ask(ctx context.Context, machine, method string, in, out any) error {
	body, err := encodeBody(in)
	if err != nil {
		return err
	}
	answered := make(chan answer, 1)
	h.mu.Lock()
	m := h.machines[machine]
	if !m.inTouch() {
		h.mu.Unlock()
		return fmt.Errorf("machine %q %w", machine, ErrUnreachable)
	}
	s := m.session
	s.lastQuestion++
	q := question{ID: s.lastQuestion, Method: method, Body: body}
	s.asking[q.ID] = answered
	h.mu.Unlock()
	defer func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(s.asking, q.ID)
	}()
	if !s.line.aside(frame{Question: &q}) {
		return fmt.Errorf("machine %q has %d questions waiting already", machine, maxAsides)
	}
	select {
	case a := <-answered:
		if a.Error != "" {
			return fmt.Errorf("machine %q: %s", machine, inert(a.Error))
		} else if out != nil {
			err = json.Unmarshal(a.Body, out)
		}
		return err
	case <-s.ended:
		return fmt.Errorf("machine %q %w: it was lost before it answered", machine, ErrUnreachable)
	case <-ctx.Done():
		return fmt.Errorf("machine %q did not answer: %w", machine, context.Cause(ctx))
	}
}

func encodeBody(v any) (json.RawMessage, error) {
	body, err := json.Marshal(v)
	if len(body) > maxBody {
		return nil, fmt.Errorf("it has %d bytes, and the limit between machines is %d KiB", len(body), maxBody>>10)
	}
	return body, err
}

func (s *session) onAnswer(a answer) {
	s.hub.mu.Lock()
	defer s.hub.mu.Unlock()
	select {
	case s.asking[a.ID] <- a:
	default:
	}
}

func (v *visit) onQuestion(q question, fresh bool) {
	reply := func(result any, err error) {
		a := answer{ID: q.ID}
		if err == nil {
			a.Body, err = encodeBody(result)
		}
		if err != nil {
			a.Error = inert(err.Error())
		}
		v.line.aside(frame{Answer: &a}) // with no room, the hub's wait runs out
	}
	method := v.method(q.Method)
	switch {
	case !fresh:
		reply(nil, fmt.Errorf("the request took over %s to arrive, and was not acted on", freshFor))
		return
	case method == nil:
		reply(nil, fmt.Errorf("its release, %s, does not know %.40q", version.Build(), q.Method))
		return
	}
	select {
	case v.answering <- struct{}{}:
		v.working.Go(func() {
			defer func() { <-v.answering }()
			ctx, cancel := context.WithTimeout(v.ctx, answerWait)
			defer cancel()
			reply(method(ctx, q.Body))
		})
	default:
		reply(nil, fmt.Errorf("it is already working on %d requests", maxAnswering))
	}
}

func (v *visit) method(name string) Method {
	board := v.uplink.config.Board
	ofText := func(do func(context.Context, string) error) Method {
		return func(ctx context.Context, body json.RawMessage) (any, error) {
			var text string
			if err := json.Unmarshal(body, &text); err != nil {
				return nil, err
			}
			return nil, do(ctx, text)
		}
	}
	switch name {
	case methodLift:
		return ofText(board.Lift)
	case methodCheck:
		return ofText(func(ctx context.Context, digest string) error {
			part, err := v.uplink.Fetch(ctx, digest)
			if err != nil {
				return err
			}
			return board.Check(part)
		})
	}
	return v.uplink.config.Methods[name]
}
