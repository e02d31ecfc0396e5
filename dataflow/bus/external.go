package bus

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

const (
	// These two get a node to the next server of a cluster before its supervisor gives up on it.
	externalDialTimeout = 2 * time.Second
	pingInterval        = 500 * time.Millisecond
	// headStart is how long DialAny waits for a server before it also tries the next.
	headStart = 100 * time.Millisecond
	// leastMaxPayload holds a chunk with the most metadata, and beacons.
	leastMaxPayload = 256 << 10
)

// externalOptions are for a server that agentkit does not run.
func externalOptions(access *pb.BusAccess) []nats.Option {
	if !access.GetExternal() {
		return nil
	}
	options := []nats.Option{
		nats.Timeout(externalDialTimeout), nats.PingInterval(pingInterval), nats.IgnoreAuthErrorAbort(),
		// A flow keeps to one server where it can, since only then is all that it sends in one order.
		nats.DontRandomize(),
	}
	if file := access.GetCredsFile(); file != "" {
		options = append(options, nats.UserCredentials(file))
	}
	if file := access.GetCaFile(); file != "" {
		options = append(options, nats.RootCAs(file))
	}
	if file := access.GetCertFile(); file != "" {
		options = append(options, nats.ClientCert(file, access.GetKeyFile()))
	}
	return options
}

// DialAny is [Dial] for a client that is in a hurry, and needs no one order with the rest of
// the flow. While a server of a cluster keeps it waiting, it tries the next as well.
func DialAny(access *pb.BusAccess, options ...nats.Option) (*Conn, error) {
	type outcome struct {
		conn *Conn
		err  error
	}
	urls := urlsOf(access)
	outcomes, settled := make(chan outcome), make(chan struct{})
	defer close(settled)
	attempt := func(first int) {
		turned := proto.CloneOf(access)
		turned.Url, turned.MoreUrls = urls[first], slices.Concat(urls[first+1:], urls[:first])
		conn, err := Dial(turned, options...)
		select {
		case outcomes <- outcome{conn, err}:
		case <-settled:
			if err == nil {
				// Its caller's handlers are not to hear of it.
				conn.nats.SetClosedHandler(nil)
				conn.nats.SetDisconnectErrHandler(nil)
				conn.Close()
			}
		}
	}
	for first := 0; ; first++ {
		go attempt(first) // it ends within the dial timeouts
		var next <-chan time.Time
		if first+1 < len(urls) {
			next = time.After(headStart)
		}
		select {
		case o := <-outcomes: // each attempt tries every server, so one failure is final
			return o.conn, o.err
		case <-next:
		}
	}
}

// CheckPayload says whether the server carries the largest frame.
func (c *Conn) CheckPayload() error {
	if limit := c.nats.MaxPayload(); limit < leastMaxPayload {
		return fmt.Errorf("the server's max_payload is %d bytes, and a flow needs %d; raise it, or leave it at its default", limit, leastMaxPayload)
	}
	return nil
}

// CheckRights tries each subject, and returns one of the server's refusals, which wraps
// [nats.ErrPermissionViolation]. Once it has, the connection is of no use for another check.
func (c *Conn) CheckRights(ctx context.Context, rights Rights) error {
	for _, subject := range rights.Publish {
		if err := c.nats.Publish(strings.ReplaceAll(subject, Any, "check"), nil); err != nil {
			return err
		}
	}
	for _, subject := range rights.Subscribe {
		sub, err := c.nats.SubscribeSync(subject)
		if err == nil {
			err = sub.Unsubscribe()
		}
		if err != nil {
			return err
		}
	}
	if err := c.Flush(ctx); err != nil {
		return err
	}
	return c.nats.LastError()
}
