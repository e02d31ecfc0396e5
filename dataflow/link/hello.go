package link

import (
	"crypto/tls"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"agentkit/internal/version"
)

const (
	// protocol covers all that the services say. It changes only when older machines can no longer be served.
	protocol = 1

	handshakeTime = 10 * time.Second
	// handshakeSize bounds what a stranger can make the other end read.
	handshakeSize = 32 << 10
	maxHello      = 4 << 10
	// sendBuffer keeps the kernel's queue short on a full link. Linux doubles it.
	sendBuffer = 64 << 10
)

// build is the part of a handshake that every protocol will keep as it is.
type build struct {
	Protocol int    `json:"protocol"`
	Release  string `json:"release"`
}

func thisBuild() build { return build{protocol, version.Build()} }

// hello is the first frame on every connection, from the machine.
type hello struct {
	build
	Machine string `json:"machine"`
	Service string `json:"service"`
	// Instance tells two daemons with one credential apart.
	Instance string `json:"instance"`
	Secret   []byte `json:"secret,omitempty"`
}

// welcome is the hub's answer.
type welcome struct {
	build
	Refusal *Refusal `json:"refusal,omitempty"`
}

// Reason is a class of [Refusal].
type Reason string

// The reasons for a refusal.
const (
	Unknown      Reason = "unknown"
	TokenUsed    Reason = "token_used"
	TokenExpired Reason = "token_expired"
	Revoked      Reason = "revoked"
	Mismatch     Reason = "version"
	// Twin means that another daemon is connected with the same credential.
	Twin Reason = "twin"
	// WrongHub is the machine's refusal of a hub that does not hold the pinned key.
	WrongHub Reason = "wrong_hub"
	// Unavailable passes by itself: the hub is starting, stopping or cannot serve now.
	Unavailable Reason = "unavailable"
)

// Refusal is the error of a handshake that was answered with no. Any other error
// of a dial means that the hub is out of reach.
type Refusal struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return r.Message }

func refuse(reason Reason, format string, args ...any) *Refusal {
	return &Refusal{reason, Printable(fmt.Sprintf(format, args...))}
}

func mismatch(machine string, its, hubs build) *Refusal {
	return refuse(Mismatch, "machine %q speaks link protocol %d (release %.64s) and the hub speaks link protocol %d (release %.64s); upgrade the older one",
		machine, its.Protocol, its.Release, hubs.Protocol, hubs.Release)
}

// socket is a TCP connection that is bounded in time and size until its handshake is done.
type socket struct {
	*net.TCPConn
	trusted bool
	read    int
	// heard is when something last arrived, on the clock of [uptime].
	heard atomic.Int64
}

func newSocket(tcp *net.TCPConn) *socket {
	// These fail only on a connection that has ended, as the handshake then does.
	_ = tcp.SetDeadline(time.Now().Add(handshakeTime))
	_ = tcp.SetWriteBuffer(sendBuffer)
	return &socket{TCPConn: tcp}
}

func (s *socket) Read(b []byte) (int, error) {
	if !s.trusted {
		if s.read >= handshakeSize {
			return 0, ErrTooLarge
		}
		b = b[:min(len(b), handshakeSize-s.read)]
	}
	n, err := s.TCPConn.Read(b)
	if !s.trusted {
		s.read += n
	}
	if n > 0 {
		s.heard.Store(int64(uptime()))
	}
	return n, err
}

// lively reports whether the other end has spoken of late.
func (s *socket) lively() bool { return uptime()-time.Duration(s.heard.Load()) < silence }

var began = time.Now()

func uptime() time.Duration { return time.Since(began) }

// conn is one service's connection.
type conn struct {
	*tls.Conn
	socket *socket
}

// trust lifts the handshake's bounds.
func (c *conn) trust() error {
	c.socket.trusted = true
	return c.SetDeadline(time.Time{})
}

// Close never waits, as TLS's own farewell would on a stalled link.
func (c *conn) Close() error { return c.socket.Close() }

// abort also throws away what the kernel has not yet sent, which would arrive stale.
func (c *conn) abort() {
	_ = c.socket.SetLinger(0)
	_ = c.socket.Close()
}
