package adbd

import (
	"context"
	"io"
	"sync"
)

// stream is one open service. Each side sends one WRTE, and then waits for the other's OKAY.
type stream struct {
	transport     *transport
	local, remote uint32
	ctx           context.Context // ends when either side closes the stream
	cancel        context.CancelFunc
	accepted      bool

	inbox  chan []byte
	unread []byte

	writing sync.Mutex
	credit  chan struct{}
}

func newStream(t *transport, local, remote uint32) *stream {
	s := &stream{transport: t, local: local, remote: remote, inbox: make(chan []byte, 1), credit: make(chan struct{}, 1)}
	s.ctx, s.cancel = context.WithCancel(t.ctx)
	s.credit <- struct{}{}
	return s
}

func (s *stream) send(command string, data []byte) {
	s.transport.send(packet{command: command, arg0: s.local, arg1: s.remote, data: data})
}

// accept tells the server that the service exists. A stream that is closed without it was refused.
func (s *stream) accept() {
	s.accepted = true
	s.send("OKAY", nil)
}

func (s *stream) close() {
	s.cancel()
	if s.accepted {
		s.send("CLSE", nil)
	} else {
		s.transport.send(packet{command: "CLSE", arg1: s.remote})
	}
}

func (s *stream) handle(p packet) {
	switch p.command {
	case "OKAY":
		select {
		case s.credit <- struct{}{}:
		default:
		}
	case "WRTE":
		select {
		case s.inbox <- p.data:
		default:
			s.cancel() // the server did not wait for its turn
		}
	case "CLSE":
		s.cancel()
	}
}

// Read gives all that came before the stream was closed, and then an error that is never io.EOF: a
// stream has no end of input, only a hang-up.
func (s *stream) Read(p []byte) (int, error) {
	for len(s.unread) == 0 {
		select {
		case s.unread = <-s.inbox:
			s.send("OKAY", nil)
		case <-s.ctx.Done():
			if len(s.inbox) == 0 {
				return 0, io.ErrClosedPipe
			}
		}
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

// Write is safe for concurrent use, and keeps each call's bytes together.
func (s *stream) Write(p []byte) (int, error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	for sent := 0; sent < len(p); {
		select {
		case <-s.credit:
		case <-s.ctx.Done():
			return sent, io.ErrClosedPipe
		}
		n := min(len(p)-sent, int(s.transport.payload.Load()))
		s.send("WRTE", p[sent:sent+n])
		sent += n
	}
	return len(p), nil
}
