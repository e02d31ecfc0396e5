package broker

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/textproto"
	"net/url"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"agentkit/dataflow/bus"
)

const (
	// relinkDelay is short because a [Carrier] does the waiting.
	relinkDelay = 10 * time.Millisecond
	// maxControlLine lets a hub's line be 16 times as long. All of a machine's rights come
	// in one, and the default would keep a machine with 200 nodes from ever linking.
	maxControlLine = 512 << 10
	// forever is how long the server lets a Carrier look for the hub.
	forever = 365 * 24 * time.Hour
	// A request for the tunnel comes from this process, at once, and is small.
	tunnelRequestTime = 10 * time.Second
	tunnelRequestSize = 4 << 10
	tunnelUser        = "leaf"
)

// Carrier takes a leaf's connection to the hub. It waits for the hub as long as it
// must, calls begin when it has one, and returns when the link or ctx has ended.
type Carrier func(ctx context.Context, leaf net.Conn, begin func() error)

// StartLeaf is [Start] for a server that is a leaf of a hub's whenever carry has a link.
func StartLeaf(carry Carrier) (*Broker, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the bus: %w; check that the loopback interface is up (ip link set lo up)", err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	up := &uplink{listener: listener, password: rand.Text(), carry: carry, cancel: cancel}
	up.running.Go(func() { up.serve(ctx) })

	// Not even the hub may speak as this machine's supervisor or owner.
	private := []string{Subjects.Control(bus.Any), Subjects.Question(bus.Any), Subjects.Answer(bus.Any)}
	remote := &server.RemoteLeafOpts{
		URLs:        []*url.URL{{Scheme: "nats-leaf", Host: listener.Addr().String()}},
		DenyImports: private, DenyExports: private,
		IgnoreDiscoveredServers: true, FirstInfoTimeout: tunnelRequestTime, Compression: uncompressed,
	}
	remote.Proxy.URL, remote.Proxy.Timeout = "http://"+listener.Addr().String(), forever
	remote.Proxy.Username, remote.Proxy.Password = tunnelUser, up.password
	b, err := start(func(o *server.Options) {
		o.MaxControlLine = maxControlLine
		o.LeafNode = server.LeafNodeOpts{Remotes: []*server.RemoteLeafOpts{remote}, ReconnectInterval: relinkDelay}
	})
	if err != nil {
		up.close()
		return nil, err
	}
	b.uplink = up
	return b, nil
}

// uplink poses as an HTTP proxy on loopback. The server cannot be given a connection,
// and only to a proxy does it show a password before anything else is said. Without
// one, any user of this machine could borrow its link.
type uplink struct {
	listener net.Listener
	password string
	carry    Carrier
	cancel   context.CancelFunc
	running  sync.WaitGroup
}

func (u *uplink) serve(ctx context.Context) {
	for ctx.Err() == nil {
		conn, err := u.listener.Accept()
		if err != nil {
			time.Sleep(relinkDelay) // closed, or out of descriptors for now
			continue
		}
		u.running.Go(func() {
			hangUp := func() { _ = conn.Close() }
			defer hangUp()
			defer context.AfterFunc(ctx, hangUp)()
			if u.admits(conn) {
				u.carry(ctx, conn, func() error {
					_, err := io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
					return err
				})
			}
		})
	}
}

func (u *uplink) admits(conn net.Conn) bool {
	_ = conn.SetReadDeadline(time.Now().Add(tunnelRequestTime)) // the read fails if this does
	request := textproto.NewReader(bufio.NewReader(io.LimitReader(conn, tunnelRequestSize)))
	if _, err := request.ReadLine(); err != nil {
		return false
	}
	header, err := request.ReadMIMEHeader()
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte(tunnelUser+":"+u.password))
	return err == nil && subtle.ConstantTimeCompare([]byte(header.Get("Proxy-Authorization")), []byte(want)) == 1 &&
		conn.SetReadDeadline(time.Time{}) == nil
}

func (u *uplink) close() {
	u.cancel()
	_ = u.listener.Close()
	u.running.Wait()
}
