// Package cdp is a thin client of the Chrome DevTools Protocol, with flat sessions,
// over a browser's pipes or a WebSocket.
//
// It is not chromedp, for two reasons. That speaks only WebSocket, so a browser that
// it starts listens on a port and does not end with its client. And its generated
// types for the whole protocol would weigh on every node process, since they are all one binary.
package cdp

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
)

const (
	// maxMessage bounds one message from the browser, and all that waits to be sent to it.
	maxMessage = 64 << 20
	// maxPending bounds the calls that the browser has not answered.
	maxPending = 1 << 15
)

// ErrGone means that a call's session detached or crashed, or that the connection ended.
var ErrGone = errors.New("the browser or its tab is gone")

// transport carries whole messages. One goroutine reads, and another writes.
type transport interface {
	// read returns a message that is the caller's to keep. Of one over maxMessage,
	// it returns only the start, and whole is false.
	read() (message []byte, whole bool, err error)
	write(messages [][]byte) error
	close()
}

// Conn is a connection to one browser. It is safe for concurrent use.
type Conn struct {
	transport transport
	wake      chan struct{}
	done      chan struct{}
	workers   sync.WaitGroup

	mu      sync.Mutex
	err     error
	lastID  int64
	replies uint64
	pending map[int64]*Call
	queue   [][]byte
	queued  int
	// listeners holds slices that are replaced and never changed, so the reader runs them unlocked.
	listeners map[string][]*listener
	// parents says through which session each other one was attached.
	parents map[string]string
}

type listener struct {
	hear func(method string, params json.RawMessage)
}

func open(t transport) *Conn {
	c := &Conn{
		transport: t,
		wake:      make(chan struct{}, 1),
		done:      make(chan struct{}),
		pending:   map[int64]*Call{},
		listeners: map[string][]*listener{},
		parents:   map[string]string{},
	}
	c.workers.Go(func() { c.end(c.receive()) })
	c.workers.Go(func() { c.end(c.send()) })
	return c
}

// Session returns the session with an id. That of the browser itself is "".
func (c *Conn) Session(id string) Session { return Session{c, id} }

// Done returns a channel that is closed when the connection has ended.
func (c *Conn) Done() <-chan struct{} { return c.done }

// Close ends the connection, and waits for running listeners, which must not call it.
func (c *Conn) Close() {
	c.end(errors.New("the connection was closed"))
	c.workers.Wait()
}

func (c *Conn) end(cause error) {
	c.mu.Lock()
	if c.err != nil {
		c.mu.Unlock()
		return
	}
	c.err = fmt.Errorf("%w (%v)", ErrGone, cause) //nolint:errorlint // The cause is no part of the contract.
	close(c.done)
	for _, call := range c.pending {
		call.finish(nil, c.err)
	}
	c.pending, c.queue = nil, nil
	c.mu.Unlock()
	c.transport.close()
}

func (c *Conn) send() error {
	for {
		select {
		case <-c.done:
			return nil
		case <-c.wake:
		}
		c.mu.Lock()
		batch := c.queue
		c.queue, c.queued = nil, 0
		c.mu.Unlock()
		if err := c.transport.write(batch); err != nil {
			return err
		}
	}
}

func (c *Conn) receive() error {
	for {
		text, whole, err := c.transport.read()
		if err != nil {
			return err
		}
		if !whole {
			if id, _, ok := cutID(text); ok {
				c.answer(id, nil, fmt.Errorf("the browser's reply is over the limit of %d MiB", maxMessage>>20))
			}
			continue
		}
		switch m, err := parse(text); {
		case err != nil:
			return fmt.Errorf("the other end does not speak the DevTools protocol: %w", err)
		case m.Method != "":
			c.announce(m)
		case m.Error != nil:
			c.answer(m.ID, nil, m.Error)
		default:
			c.answer(m.ID, m.Result, nil)
		}
	}
}

func (c *Conn) answer(id int64, result json.RawMessage, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if call := c.pending[id]; call != nil {
		delete(c.pending, id)
		c.replies++
		call.turn = c.replies
		call.finish(result, err)
	}
}

// announce runs the listeners before it fails any call, so that whoever sees
// [ErrGone] finds that they already know.
func (c *Conn) announce(m message) {
	c.mu.Lock()
	listeners := c.listeners[m.Session]
	c.mu.Unlock()
	for _, l := range listeners {
		l.hear(m.Method, m.Params)
	}

	var child struct{ SessionID string }
	c.mu.Lock()
	defer c.mu.Unlock()
	switch m.Method {
	case "Inspector.targetCrashed":
		c.abandon(m.Session, "it crashed")
	case "Target.attachedToTarget":
		if json.Unmarshal(m.Params, &child) == nil && child.SessionID != "" {
			c.parents[child.SessionID] = m.Session
		}
	case "Target.detachedFromTarget":
		if json.Unmarshal(m.Params, &child) == nil && child.SessionID != "" {
			c.detach(child.SessionID)
		}
	}
}

// detach forgets a session and those attached through it, of whose end the browser says nothing.
func (c *Conn) detach(session string) {
	delete(c.parents, session)
	delete(c.listeners, session)
	c.abandon(session, "it was closed")
	for child, parent := range c.parents {
		if parent == session {
			c.detach(child)
		}
	}
}

func (c *Conn) abandon(session, why string) {
	for id, call := range c.pending {
		if call.session.id == session {
			delete(c.pending, id)
			call.finish(nil, fmt.Errorf("%w (%s)", ErrGone, why))
		}
	}
}

func (c *Conn) listen(session string, l *listener) (stop func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.listeners[session] = append(slices.Clip(c.listeners[session]), l)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		rest := slices.DeleteFunc(slices.Clone(c.listeners[session]), func(other *listener) bool { return other == l })
		if c.listeners[session] = rest; len(rest) == 0 {
			delete(c.listeners, session)
		}
	}
}
