package atspi

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

var errClosed = errors.New("the connection is closed")

// conn is a D-Bus connection that sends many calls in one write. godbus's own would not do: its
// writes block for good on a stopped peer, it reads messages of any size, and a peer can make it panic.
type conn struct {
	socket net.Conn
	// onSignal is called in the order of arrival, before any later answer is handed on.
	onSignal func(*message)
	// writing is full during a write.
	writing chan struct{}
	// ended is closed when nothing more will be read.
	ended chan struct{}

	mu      sync.Mutex
	serial  uint32
	pending map[uint32]*call
}

// call is one method call, and then its answer.
type call struct {
	to, path string
	// method has the interface before it.
	method string
	args   []any
	// checked is set for a call whose path or arguments may be anything.
	checked bool

	serial uint32
	batch  *batch
	answer *message
}

// batch counts the answers that are still due to calls that were sent together.
type batch struct {
	left  int
	done  chan struct{}
	heard func()
}

// newConn takes over a socket that has been authenticated, and what was buffered from it.
func newConn(socket net.Conn, in *bufio.Reader, onSignal func(*message)) *conn {
	c := &conn{socket: socket, onSignal: onSignal, writing: make(chan struct{}, 1), ended: make(chan struct{}), pending: map[uint32]*call{}}
	go func() {
		defer close(c.ended)
		for {
			if c.receive(in) != nil {
				_ = socket.Close()
				return
			}
		}
	}()
	return c
}

func (c *conn) close() {
	_ = c.socket.Close()
	<-c.ended
}

func (c *conn) closed() bool {
	select {
	case <-c.ended:
		return true
	default:
		return false
	}
}

// call makes one call.
func (c *conn) call(ctx context.Context, to, path, method string, args ...any) (*message, error) {
	one := &call{to: to, path: path, method: method, args: args, checked: true}
	if err := c.do(ctx, []*call{one}, nil); err != nil {
		return nil, err
	}
	return one.answer, one.answer.failure()
}

// ask is call, for the values of the answer.
func (c *conn) ask(ctx context.Context, to, path, method string, args ...any) ([]any, error) {
	answer, err := c.call(ctx, to, path, method, args...)
	if err != nil {
		return nil, err
	}
	return answer.values(), nil
}

// failure returns the error that a message is, or nil.
func (m *message) failure() error {
	if m.kind != dbus.TypeError {
		return nil
	}
	return dbus.Error{Name: m.err, Body: []any{clip(cmp.Or(arg[string](m.values(), 0), m.err), 200)}}
}

// do sends calls and waits for all their answers. It calls heard, if given, at each of them.
func (c *conn) do(ctx context.Context, calls []*call, heard func()) error {
	if err := context.Cause(ctx); err != nil || len(calls) == 0 {
		return err
	}
	b := &batch{left: len(calls), done: make(chan struct{}), heard: heard}
	c.mu.Lock()
	for _, one := range calls {
		for c.serial++; c.serial == 0 || c.pending[c.serial] != nil; {
			c.serial++
		}
		one.serial, one.batch, c.pending[c.serial] = c.serial, b, one
	}
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for _, one := range calls {
			delete(c.pending, one.serial)
		}
	}()

	var out []byte
	for i, one := range calls {
		var err error
		if out, err = one.appendTo(out); err != nil {
			return fmt.Errorf("%s: %w", one.method, err)
		}
		if len(out) >= 32<<10 || i == len(calls)-1 {
			if err := c.write(ctx, out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	select {
	case <-b.done:
		return nil
	case <-c.ended:
		return errClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// write closes the connection if ctx ends with a message half sent.
func (c *conn) write(ctx context.Context, data []byte) error {
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(interrupted)
		_ = c.socket.SetWriteDeadline(time.Now())
	})
	n, err := c.socket.Write(data)
	if !stop() {
		<-interrupted
		_ = c.socket.SetWriteDeadline(time.Time{})
	}
	if err == nil {
		return nil
	} else if n > 0 || ctx.Err() == nil {
		_ = c.socket.Close()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errClosed
}

// receive reads one message and hands it on.
func (c *conn) receive(in *bufio.Reader) error {
	m, err := readMessage(in)
	switch {
	case err != nil:
		return err
	case m.kind == dbus.TypeSignal && c.onSignal != nil:
		c.onSignal(m)
	case m.kind == dbus.TypeMethodReply || m.kind == dbus.TypeError:
		c.answer(m)
	}
	return nil
}

func (c *conn) answer(m *message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	one := c.pending[m.replyTo]
	// A bus names the true sender, so one program cannot answer for another.
	if one == nil || c.onSignal != nil && isUniqueName(one.to) && m.sender != one.to && m.sender != daemonName {
		return
	}
	delete(c.pending, m.replyTo)
	if one.answer = m; one.batch.heard != nil {
		one.batch.heard()
	}
	if one.batch.left--; one.batch.left == 0 {
		close(one.batch.done)
	}
}

// clip returns the start of a text, and marks a cut.
func clip(text string, most int) string {
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
