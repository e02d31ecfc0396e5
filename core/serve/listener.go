package serve

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"sync"
	"time"
)

// writePiece is how much of an answer a client must take within the limit's writeWait.
const writePiece = 64 << 10

// listener bounds the connections. When they are at the limit, a new one takes the place
// of one that serves no token, so that strangers cannot keep a token's holder out.
type listener struct {
	net.Listener
	limits *limits

	mu sync.Mutex
	// open is in the order of arrival.
	open []*connection
}

type connection struct {
	net.Conn
	of   *listener
	from netip.Addr
	// proven is set once the connection has shown a token, and busy while it serves one. The listener's lock guards both.
	proven, busy bool
}

func newListener(bound net.Listener, limits *limits) *listener {
	return &listener{Listener: bound, limits: limits}
}

func (l *listener) Accept() (net.Conn, error) {
	for {
		raw, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		c := &connection{Conn: raw, of: l, from: addressOf(raw.RemoteAddr().String())}
		spare := l.add(c)
		if spare != nil {
			_ = spare.Close() // its client may have hung up already
		}
		if spare != c {
			return c, nil
		}
	}
}

// addressOf counts a whole IPv6 network as one address, since one machine can use all of it.
func addressOf(remote string) netip.Addr {
	parsed, _ := netip.ParseAddrPort(remote) // that of a TCP connection always parses
	address := parsed.Addr().Unmap()
	if address.Is6() && !address.IsLoopback() {
		return netip.PrefixFrom(address, 64).Masked().Addr()
	}
	return address
}

// add returns the connection that has to go, if one does: of those that are
// not busy, the oldest in the largest group. That is c if all others are busy.
func (l *listener) add(c *connection) (spare *connection) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open = append(l.open, c); len(l.open) <= l.limits.connections {
		return nil
	}
	type group struct {
		from   netip.Addr
		proven bool
	}
	sizes, largest := map[group]int{}, 0
	for _, other := range slices.Backward(l.open) {
		if g := (group{other.from, other.proven}); !other.busy {
			if sizes[g]++; sizes[g] >= largest {
				spare, largest = other, sizes[g]
			}
		}
	}
	return spare
}

// cut closes the chosen connections.
func (l *listener) cut(chosen func(*connection) bool) {
	l.mu.Lock()
	doomed := slices.DeleteFunc(slices.Clone(l.open), func(c *connection) bool { return !chosen(c) })
	l.mu.Unlock()
	for _, c := range doomed {
		_ = c.Close() // as in Accept
	}
}

// follow is the server's ConnState. A connection stays busy until its answer has been sent.
func (l *listener) follow(conn net.Conn, state http.ConnState) {
	if state == http.StateIdle {
		l.mu.Lock()
		defer l.mu.Unlock()
		beneath(conn).busy = false
	}
}

func beneath(conn net.Conn) *connection {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	return conn.(*connection)
}

type connectionKey struct{}

func withConnection(ctx context.Context, conn net.Conn) context.Context {
	return context.WithValue(ctx, connectionKey{}, beneath(conn))
}

func connectionOf(r *http.Request) *connection {
	return r.Context().Value(connectionKey{}).(*connection)
}

// prove keeps the connection for as long as its request, which has shown a token, lasts.
func (c *connection) prove() {
	c.of.mu.Lock()
	defer c.of.mu.Unlock()
	c.proven, c.busy = true, true
}

// Write fails for a client that has stopped reading.
func (c *connection) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, writePiece) {
		_ = c.SetWriteDeadline(time.Now().Add(c.of.limits.writeWait)) // if that fails, so does the write
		n, err := c.Conn.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

// CloseWrite lets net/http deliver a refusal to a client that is still sending.
func (c *connection) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

func (c *connection) Close() error {
	c.of.mu.Lock()
	c.of.open = slices.DeleteFunc(c.of.open, func(other *connection) bool { return other == c })
	c.of.mu.Unlock()
	return c.Conn.Close()
}
