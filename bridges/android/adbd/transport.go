package adbd

import (
	"bufio"
	"context"
	"net"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// maxStreams bounds the services that one server has open.
const maxStreams = 1024

// noStream is an id that neither side gives to a stream.
const noStream = 1<<32 - 1

// transport is the connection of one server, which carries many streams.
type transport struct {
	daemon *Daemon
	socket *net.TCPConn
	ctx    context.Context
	cancel context.CancelFunc
	ended  chan struct{} // closed when nothing more is read
	heard  chan struct{}

	asking, online atomic.Bool
	payload        atomic.Uint32 // the most data in a packet that both sides take

	mu      sync.Mutex
	streams map[uint32]*stream
	lastID  uint32
}

func newTransport(d *Daemon, socket *net.TCPConn) *transport {
	t := &transport{daemon: d, socket: socket, ended: make(chan struct{}), heard: make(chan struct{}, 1), streams: map[uint32]*stream{}}
	t.ctx, t.cancel = context.WithCancel(context.Background())
	t.payload.Store(oldMaxPayload)
	return t
}

// serve never waits for a command, so a command can wait for it.
func (t *transport) serve() {
	defer close(t.ended)
	defer t.cancel()
	defer func() { _ = t.socket.Close() }()
	for reader := bufio.NewReader(t.socket); ; {
		p, err := readPacket(reader, t.payload.Load())
		if err != nil {
			return
		}
		if t.ctx.Err() == nil {
			t.handle(p)
		}
	}
}

// drop closes this side first, and waits for the server to close its own: by then it lists the phone as offline.
func (t *transport) drop() {
	_ = t.socket.CloseWrite()
	t.cancel()
	_ = t.socket.SetReadDeadline(time.Now().Add(patience))
	<-t.ended
}

// awaitServer returns once the server has dealt with all that was sent: it answers news of an unknown stream by closing it.
func (t *transport) awaitServer() {
	t.send(packet{command: "OKAY", arg0: noStream, arg1: noStream})
	select {
	case <-t.heard:
	case <-t.ended:
	case <-time.After(patience):
	}
}

// send needs no lock, since a socket's writes do not mix. The reader notices a failure.
func (t *transport) send(p packet) { _, _ = t.socket.Write(p.encode()) }

func (t *transport) handle(p packet) {
	switch {
	case p.command == "CNXN":
		if !t.daemon.options.NoShellV2 {
			t.payload.Store(min(max(p.arg1, oldMaxPayload), maxPayload))
		}
		t.challenge()
	case p.command == "AUTH" && p.arg0 == authSignature:
		t.challenge()
	case p.command == "AUTH" && p.arg0 == authPublicKey:
		if t.asking.Store(true); t.daemon.isAuthorized() {
			t.welcome()
		}
	case !t.online.Load():
	case p.command == "OPEN":
		t.open(p.arg0, strings.TrimRight(string(p.data), "\x00"))
	case p.arg1 == noStream:
		select {
		case t.heard <- struct{}{}:
		default:
		}
	default:
		t.mu.Lock()
		s := t.streams[p.arg1]
		t.mu.Unlock()
		if s != nil && s.remote == p.arg0 {
			s.handle(p)
		}
	}
}

// challenge knows no key, so a server tries each of its own and then offers one for the owner to accept.
func (t *transport) challenge() {
	if t.daemon.isAuthorized() {
		t.welcome()
	} else {
		t.send(packet{command: "AUTH", arg0: authToken, data: make([]byte, 20)})
	}
}

func (t *transport) welcome() {
	if t.online.Swap(true) {
		return
	}
	hello := packet{command: "CNXN", arg0: version, arg1: t.payload.Load(), data: []byte(t.daemon.banner())}
	if t.daemon.options.NoShellV2 {
		hello.arg0 = oldVersion
	}
	t.send(hello)
}

func (t *transport) open(remote uint32, service string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.streams) == maxStreams {
		t.send(packet{command: "CLSE", arg1: remote})
		return
	}
	t.lastID++
	s := newStream(t, t.lastID, remote)
	t.streams[s.local] = s
	t.daemon.work.Go(func() {
		t.daemon.serve(s, service)
		s.close()
		t.mu.Lock()
		defer t.mu.Unlock()
		delete(t.streams, s.local)
	})
}
