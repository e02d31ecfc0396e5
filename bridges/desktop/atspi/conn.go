package atspi

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"
)

// maxMessage is the size of the largest message that is decoded. D-Bus allows 128 MiB.
const maxMessage = 8 << 20

var (
	errClosed   = errors.New("the connection is closed")
	errTooLarge = errors.New("the answer is over 8 MiB")
)

// conn is a D-Bus connection that sends many calls in one write. It uses godbus's codec
// but not its Conn, whose writes block for good on a stopped peer, which reads
// messages of any size, and which a peer can make panic with a signal.
type conn struct {
	socket net.Conn
	// onSignal is called in the order of arrival, before any later answer is handed on.
	onSignal func(*dbus.Message)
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

	serial uint32
	batch  *batch
	body   []any
	err    error
}

// batch counts the answers that are still due to calls that were sent together.
type batch struct {
	left  int
	done  chan struct{}
	heard func()
}

// newConn takes over a socket that has been authenticated, and what was buffered from it.
func newConn(socket net.Conn, in *bufio.Reader, onSignal func(*dbus.Message)) *conn {
	c := &conn{socket: socket, onSignal: onSignal, writing: make(chan struct{}, 1), ended: make(chan struct{}), pending: map[uint32]*call{}}
	go func() {
		defer close(c.ended)
		defer socket.Close()
		for c.receive(in) == nil {
		}
	}()
	return c
}

func (c *conn) close() {
	c.socket.Close()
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
func (c *conn) call(ctx context.Context, to, path, method string, args ...any) ([]any, error) {
	one := &call{to: to, path: path, method: method, args: args}
	if err := c.do(ctx, []*call{one}, nil); err != nil {
		return nil, err
	}
	return one.body, one.err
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

	var out bytes.Buffer
	for i, one := range calls {
		if err := one.encode(&out); err != nil {
			return fmt.Errorf("%s: %w", one.method, err)
		}
		// The peer starts on the first calls while the rest are encoded.
		if out.Len() >= 4<<10 || i == len(calls)-1 {
			if err := c.write(ctx, out.Bytes()); err != nil {
				return err
			}
			out.Reset()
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

func (one *call) encode(out *bytes.Buffer) error {
	dot := strings.LastIndexByte(one.method, '.')
	m := dbus.Message{Type: dbus.TypeMethodCall, Body: one.args, Headers: map[dbus.HeaderField]dbus.Variant{
		dbus.FieldDestination: dbus.MakeVariant(one.to),
		dbus.FieldPath:        dbus.MakeVariant(dbus.ObjectPath(one.path)),
		dbus.FieldInterface:   dbus.MakeVariant(one.method[:max(dot, 0)]),
		dbus.FieldMember:      dbus.MakeVariant(one.method[dot+1:]),
	}}
	if len(one.args) > 0 {
		m.Headers[dbus.FieldSignature] = dbus.MakeVariant(dbus.SignatureOf(one.args...))
	}
	start := out.Len()
	if err := m.EncodeTo(out, binary.LittleEndian); err != nil {
		return err
	}
	binary.LittleEndian.PutUint32(out.Bytes()[start+8:], one.serial)
	return nil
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
		c.socket.Close()
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errClosed
}

// receive reads one message and hands it on.
func (c *conn) receive(in *bufio.Reader) error {
	m, fault, err := readMessage(in)
	if err != nil {
		return err
	}
	switch m.Type {
	case dbus.TypeSignal:
		if c.onSignal != nil && fault == nil {
			c.onSignal(m)
		}
	case dbus.TypeMethodReply, dbus.TypeError:
		if m.Type == dbus.TypeError {
			fault = dbus.Error{Name: header[string](m, dbus.FieldErrorName), Body: []any{clip(arg[string](m.Body, 0), 200)}}
		}
		c.answer(header[uint32](m, dbus.FieldReplySerial), m.Body, fault)
	}
	return nil
}

func (c *conn) answer(serial uint32, body []any, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	one := c.pending[serial]
	if one == nil {
		return
	}
	delete(c.pending, serial)
	if one.err = err; err == nil {
		one.body = body
	}
	if one.batch.heard != nil {
		one.batch.heard()
	}
	if one.batch.left--; one.batch.left == 0 {
		close(one.batch.done)
	}
}

// readMessage gives a message with no body, and a fault, if the body is too large or malformed.
func readMessage(in *bufio.Reader) (m *dbus.Message, fault, err error) {
	fixed, err := in.Peek(16)
	if err != nil {
		return nil, nil, err
	}
	var order binary.ByteOrder = binary.LittleEndian
	if fixed[0] == 'B' {
		order = binary.BigEndian
	}
	head, body := 16+(int64(order.Uint32(fixed[12:]))+7)&^7, int64(order.Uint32(fixed[4:]))
	if head > maxMessage {
		return nil, nil, errTooLarge
	}
	skip := int64(0)
	if head+body > maxMessage {
		skip, body, fault = body, 0, errTooLarge
	}
	data := make([]byte, head+body)
	if _, err := io.ReadFull(in, data); err != nil {
		return nil, nil, err
	}
	if _, err := io.CopyN(io.Discard, in, skip); err != nil {
		return nil, nil, err
	}
	if fault == nil {
		if m, fault = dbus.DecodeMessage(bytes.NewReader(data)); fault == nil {
			return m, nil, nil
		}
	}
	return nil, nil, fault
}

func header[T any](m *dbus.Message, field dbus.HeaderField) T {
	value, _ := m.Headers[field].Value().(T)
	return value
}

// arg returns a value of a message, out of its variant, or zero if it is missing or of another type.
func arg[T any](body []any, i int) (value T) {
	if i < len(body) {
		v := body[i]
		if variant, ok := v.(dbus.Variant); ok {
			v = variant.Value()
		}
		value, _ = v.(T)
	}
	return value
}

// clip returns a copy of the start of a text, which so keeps no message alive.
func clip(text string, most int) string {
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return strings.Clone(text)
}
