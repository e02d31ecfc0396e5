package bus

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

const (
	dialTimeout = 10 * time.Second
	syncTimeout = 2 * time.Second
	// pendingBytes bounds what one subscription holds for a callback that lags.
	pendingBytes = 16 << 20
)

// Conn is one connection to a flow's bus. It is safe for concurrent use.
type Conn struct {
	Subjects
	nats    *nats.Conn
	access  *pb.BusAccess
	options []nats.Option
	boot    uint64
	posted  atomic.Uint64
	// open ends when the Conn is closed, and with it what senders and taps hold beside the bus.
	open context.Context
	shut context.CancelFunc
}

// Dial connects, and from then on reconnects for as long as the Conn is open.
func Dial(access *pb.BusAccess, options ...nats.Option) (*Conn, error) {
	urls := strings.Join(urlsOf(access), ",")
	nc, err := nats.Connect(urls, slices.Concat([]nats.Option{
		nats.Name(access.GetUser()),
		nats.UserInfo(access.GetUser(), access.GetPassword()),
		nats.Timeout(dialTimeout),
		nats.MaxReconnects(-1),
		nats.ReconnectWait(100 * time.Millisecond),
		nats.ReconnectJitter(50*time.Millisecond, 50*time.Millisecond),
		// Nothing is kept for replay: after a reconnect it would be stale.
		nats.ReconnectBufSize(-1),
		nats.FlusherTimeout(5 * time.Second),
		nats.IgnoreDiscoveredServers(),
		// Losses show as sequence gaps; the default handler would print each one.
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}),
	}, externalOptions(access), options)...)
	if err != nil {
		return nil, fmt.Errorf("connect to the bus at %s: %w", urls, err)
	}
	c := &Conn{Subjects: Subjects(access.GetPrefix()), nats: nc, access: access, options: options, boot: newBoot()}
	c.open, c.shut = context.WithCancel(context.Background())
	return c, nil
}

func urlsOf(access *pb.BusAccess) []string {
	return append([]string{access.GetUrl()}, access.GetMoreUrls()...)
}

// Close drops the connection, its subscriptions, and the sockets and shared memory of its senders.
func (c *Conn) Close() {
	c.nats.Close()
	c.shut()
}

// Flush returns once the server has everything that this connection sent.
func (c *Conn) Flush(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	return c.nats.FlushWithContext(ctx)
}

// Sync returns once the server has everything that this connection sent, and
// the callbacks have seen everything that the server had queued for it.
// It must not be called from a callback.
func (c *Conn) Sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	if !c.nats.IsConnected() {
		return nats.ErrDisconnected
	}
	if err := c.nats.FlushWithContext(ctx); err != nil {
		return err
	}
	passed := make(chan struct{})
	if err := c.nats.Barrier(func() { close(passed) }); err != nil {
		return err
	}
	select {
	case <-passed:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Conn) subscribe(subject string, handle nats.MsgHandler) error {
	return c.subscribeWhile(context.Background(), subject, handle)
}

func (c *Conn) subscribeWhile(ctx context.Context, subject string, handle nats.MsgHandler) error {
	sub, err := c.nats.Subscribe(subject, handle)
	if err != nil {
		return fmt.Errorf("subscribe to %s: %w", subject, err)
	}
	context.AfterFunc(ctx, func() { _ = sub.Unsubscribe() }) // fails only once the connection is closed
	return sub.SetPendingLimits(nats.DefaultSubPendingMsgsLimit, pendingBytes)
}

func (c *Conn) publish(subject string, m proto.Message) error {
	data, err := proto.Marshal(m)
	if err != nil {
		return err
	}
	return c.nats.Publish(subject, data)
}

// newBoot returns a random number that is never zero.
func newBoot() uint64 { return rand.Uint64() | 1 }
