package cdp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// defaultTimeout bounds a call whose context has no deadline.
const defaultTimeout = 30 * time.Second

// Params is a command's parameters, where a struct is not worth declaring.
type Params = map[string]any

// Error is the browser's own refusal of a command.
type Error struct {
	Code    int
	Message string
}

func (e *Error) Error() string { return e.Message }

// Is makes a refusal for want of a live session count as [ErrGone].
func (e *Error) Is(target error) bool {
	const sessionNotFound = -32001
	return target == ErrGone && (e.Code == sessionNotFound || e.Message == "Target crashed")
}

// Session is the browser, or one of its tabs, frames or workers. It is comparable.
type Session struct {
	conn *Conn
	id   string
}

// ID returns the session's id, which is "" for the browser.
func (s Session) ID() string { return s.id }

// Conn returns the connection that carries the session.
func (s Session) Conn() *Conn { return s.conn }

// Call is [Session.Start] and then [Call.Wait]. It sends nothing if ctx has ended.
func (s Session) Call(ctx context.Context, method string, params, result any) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%s: %w", method, context.Cause(ctx))
	}
	return s.Start(method, params).Wait(ctx, result)
}

// Start queues a command behind those started before it. It never blocks, so a listener
// may use it, and nobody need wait for the result. params may be nil.
func (s Session) Start(method string, params any) *Call {
	call := &Call{session: s, method: method, done: make(chan struct{})}
	body, err := json.Marshal(params)

	c := s.conn
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case err != nil:
		call.finish(nil, err)
	case c.err != nil:
		call.finish(nil, c.err)
	case len(body) > maxMessage:
		call.finish(nil, fmt.Errorf("the command is over the limit of %d MiB", maxMessage>>20))
	case len(c.pending) >= maxPending || c.queued+len(body) > maxMessage:
		call.finish(nil, errors.New("the browser is too far behind with its commands"))
	default:
		// The browser reads an id as a 32-bit integer.
		c.lastID = c.lastID%(1<<31-1) + 1
		call.id = c.lastID
		c.pending[call.id] = call
		c.queue = append(c.queue, command(call.id, s.id, method, body))
		c.queued += len(body)
		select {
		case c.wake <- struct{}{}:
		default:
		}
	}
	return call
}

// Listen passes the session's events to hear until stop is called or the session detaches.
// hear runs on the connection's reader, in order, and before later replies are delivered,
// so it must not block. It may keep params, but not change them.
func (s Session) Listen(hear func(method string, params json.RawMessage)) (stop func()) {
	return s.conn.listen(s.id, &listener{hear})
}

// Call is a command that has been started.
type Call struct {
	session Session
	id      int64
	method  string
	done    chan struct{}
	result  json.RawMessage
	err     error
	// turn counts the connection's replies up to this one.
	turn uint64
}

// Before reports whether the browser answered c before other. Both must be done.
func (c *Call) Before(other *Call) bool { return c.turn < other.turn }

func (c *Call) finish(result json.RawMessage, err error) {
	c.result, c.err = result, err
	close(c.done)
}

// Done returns a channel that is closed once [Call.Wait] would not block.
func (c *Call) Done() <-chan struct{} { return c.done }

// Wait decodes the reply into result, which may be nil. A *[json.RawMessage] gets it with
// no copy or check. Wait gives up when ctx ends, with its cause, or after 30 s if ctx has
// no deadline, and may then be called again. The error may also be an [Error] or [ErrGone].
func (c *Call) Wait(ctx context.Context, result any) error {
	if err := c.await(ctx); err != nil {
		return fmt.Errorf("%s: %w", c.method, err)
	}
	switch result := result.(type) {
	case nil:
	case *json.RawMessage:
		*result = c.result
	default:
		if err := json.Unmarshal(c.result, result); err != nil {
			return fmt.Errorf("%s: reading the reply: %w", c.method, err)
		}
	}
	return nil
}

func (c *Call) await(ctx context.Context) error {
	select {
	case <-c.done:
		return c.err
	default:
	}
	var late <-chan time.Time
	if _, ok := ctx.Deadline(); !ok {
		late = time.After(defaultTimeout)
	}
	select {
	case <-c.done:
		return c.err
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-late:
		return fmt.Errorf("no reply in %v: %w", defaultTimeout, context.DeadlineExceeded)
	}
}
