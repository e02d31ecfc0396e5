package mcp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/core/client"
	"agentkit/core/gate"
)

const (
	// maxMessage bounds a line, and the body of a request.
	maxMessage = 2 << 20
	// lastWords is how long requests have to be answered after the input has ended.
	lastWords = 2 * time.Second
	// leaveWait is how long a client that has gone, or a flow that is stuck, can hold up the end.
	leaveWait = 5 * time.Second
)

// Serve serves the client on a pair of streams, as the caller "mcp", until its input or ctx
// ends. It then cancels the client's open tasks. A read of in may outlast it.
func Serve(ctx context.Context, find Finder, scope gate.Scope, in io.Reader, out io.Writer) error {
	s := newServer(find, client.Identity{Name: "mcp", Scope: scope}, newShared(), true, "")
	sifted, sink := io.Pipe()
	w := &wire{out: out, answered: make(chan struct{}, 1)}
	go func() { sink.CloseWithError(w.sift(in, sink)) }()
	session, err := s.Connect(context.WithoutCancel(ctx), &sdk.IOTransport{Reader: sifted, Writer: w}, nil)
	if err != nil {
		return err
	}
	ended, closed := make(chan error, 1), make(chan struct{})
	go func() { ended <- session.Wait() }()
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	go func() { s.close(); close(closed) }()
	select {
	case <-closed:
	case <-time.After(leaveWait):
	}
	if w.broken() || errors.Is(err, io.EOF) {
		return nil // the client has gone, which is how every session ends
	}
	return err
}

// A wire stands between the streams and the SDK, which would end the session, and the
// flow with it, at the first line that is no message.
type wire struct {
	writing sync.Mutex
	out     io.Writer

	mu sync.Mutex
	// open counts the requests that have yet to be answered.
	open     int
	failed   bool
	answered chan struct{}
}

// sift passes on the lines that are messages, and answers the others itself.
func (w *wire) sift(in io.Reader, sink io.Writer) error {
	for lines := bufio.NewReader(in); ; {
		line, err := readLine(lines)
		if line = bytes.TrimSpace(line); len(line) > 0 && w.admit(line) {
			if _, err := sink.Write(append(line, '\n')); err != nil {
				return err
			}
		}
		if errors.Is(err, errLongLine) {
			w.refuse(jsonrpc.CodeInvalidRequest, err)
		} else if err != nil {
			w.drain()
			return err
		}
	}
}

var errLongLine = errors.New("a message may have at most 2 MiB")

// readLine skips a line that is too long.
func readLine(lines *bufio.Reader) (line []byte, _ error) {
	for size := 0; ; {
		part, err := lines.ReadSlice('\n')
		if size += len(part); size <= maxMessage {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case size > maxMessage:
			return nil, errLongLine
		default:
			return line, err
		}
	}
}

func (w *wire) admit(line []byte) bool {
	if !json.Valid(line) {
		w.refuse(jsonrpc.CodeParseError, errors.New("the line is not JSON; send one message a line"))
		return false
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil {
		w.refuse(jsonrpc.CodeInvalidRequest, fmt.Errorf("the line is not one JSON-RPC 2.0 message: %.200w", err))
		return false
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.open++
	}
	return true
}

func (w *wire) refuse(code int64, cause error) {
	reply, _ := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": nil, "error": jsonrpc.Error{Code: code, Message: cause.Error()}}) // it holds only text
	_, _ = w.send(append(reply, '\n'))                                                                                                // the SDK's next write fails too
}

// drain lets requests be answered that came just before the end, as they do from a shell's pipe.
func (w *wire) drain() {
	for late := time.After(lastWords); ; {
		w.mu.Lock()
		open := w.open
		w.mu.Unlock()
		if open <= 0 {
			return
		}
		select {
		case <-w.answered:
		case <-late:
			return
		}
	}
}

// Write takes one message of the SDK's. This server sends no requests, so one that starts with an id is an answer.
func (w *wire) Write(message []byte) (int, error) {
	n, err := w.send(message)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.failed = w.failed || err != nil; bytes.HasPrefix(message, []byte(`{"jsonrpc":"2.0","id"`)) {
		w.open = max(w.open-1, 0)
		select {
		case w.answered <- struct{}{}:
		default:
		}
	}
	return n, err
}

func (w *wire) send(message []byte) (int, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	return w.out.Write(message)
}

func (w *wire) broken() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.failed
}

func (*wire) Close() error { return nil }
