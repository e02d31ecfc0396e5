package client

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/encoding/protojson"

	"agentkit/core/catalog"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// answerWait is how long the core has for a question, beyond a call's own timeout.
	answerWait = 15 * time.Second
	// stopWait is long, since the file says how long nodes may take to finish.
	stopWait  = time.Hour
	startPoll = 20 * time.Millisecond
)

var errEnded = errors.New("the flow ended")

// Client is the [API] of a flow that runs in another process, or in this one.
type Client struct {
	id    string
	conn  *bus.Conn
	ended chan struct{}

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan answer
}

// Open connects as the flow's owner. It waits so long for a flow that is starting or held up.
func Open(ctx context.Context, flow home.Flow, patience time.Duration) (*Client, error) {
	access, err := readAccess(ctx, flow, patience)
	if err != nil {
		return nil, err
	}
	c := &Client{id: rand.Text(), ended: make(chan struct{}), waiting: map[uint64]chan answer{}}
	c.conn, err = bus.Dial(access, nats.Timeout(patience), nats.ClosedHandler(func(*nats.Conn) { close(c.ended) }),
		// Closing at once would discard the flow's last messages, which may still wait for their callback.
		nats.DisconnectErrHandler(func(nc *nats.Conn, _ error) { _ = nc.Barrier(nc.Close) }))
	if err != nil {
		return nil, fmt.Errorf("flow %q does not answer: %w", flow.Name, err)
	}
	if err := bus.Listen(c.conn, c.conn.Answer(c.id), c.onAnswer); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func readAccess(ctx context.Context, flow home.Flow, patience time.Duration) (*pb.BusAccess, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for {
		text, err := os.ReadFile(flow.Bus())
		switch {
		case err == nil:
			access := new(pb.BusAccess)
			return access, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(text, access)
		case !errors.Is(err, os.ErrNotExist):
			return nil, err
		case !flow.Running():
			return nil, fmt.Errorf("flow %q has ended; %w", flow.Name, home.ErrNotRunning)
		}
		select {
		case <-time.After(startPoll):
		case <-ctx.Done():
			return nil, fmt.Errorf("flow %q is still starting, perhaps in a build; try again later", flow.Name)
		}
	}
}

// Close disconnects.
func (c *Client) Close() { c.conn.Close() }

// Ended returns a channel that is closed when the flow, or the connection to it, is gone.
func (c *Client) Ended() <-chan struct{} { return c.ended }

func (c *Client) onAnswer(_ string, a answer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case c.waiting[a.ID] <- a:
	default:
	}
}

func ask[R any](ctx context.Context, c *Client, method string, body any, extra time.Duration) (result R, err error) {
	q, answered := question{Method: method, Sent: uptime()}, make(chan answer, 1)
	if q.Body, err = json.Marshal(body); err != nil {
		return result, catalog.Errorf(catalog.Invalid, "%v", err)
	}
	c.mu.Lock()
	c.lastID++
	q.ID, c.waiting[c.lastID] = c.lastID, answered
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, q.ID)
	}()
	select {
	case <-c.ended:
		return result, catalog.Errorf(catalog.Transient, "%v", errEnded)
	default:
	}
	if err := c.conn.Post(c.conn.Question(c.id), q); err != nil {
		return result, catalog.Errorf(catalog.Invalid, "%s was not sent: %v", method, err)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, answerWait+extra, errors.New("the flow does not answer"))
	defer cancel()
	var a answer
	select {
	case a = <-answered:
	case <-c.ended:
		if len(answered) == 0 {
			return result, catalog.Errorf(catalog.Unknown, "%v before it answered", errEnded)
		}
		a = <-answered
	case <-ctx.Done():
		_ = c.conn.Post(c.conn.Question(c.id), question{ID: q.ID, Method: methodCancel}) // a courtesy
		return result, catalog.Errorf(catalog.Unknown, "%v", context.Cause(ctx))
	}
	if a.Error != nil {
		return result, a.Error
	}
	err = json.Unmarshal(a.Body, &result)
	return result, err
}

func tell(ctx context.Context, c *Client, method string, body any) error {
	_, err := ask[any](ctx, c, method, body, 0)
	return err
}

// Status implements [API].
func (c *Client) Status(ctx context.Context) (supervisor.Status, error) {
	return ask[supervisor.Status](ctx, c, methodStatus, nil, 0)
}

// Actions implements [API].
func (c *Client) Actions(ctx context.Context) ([]catalog.Action, error) {
	return ask[[]catalog.Action](ctx, c, methodActions, nil, 0)
}

// Outputs implements [API].
func (c *Client) Outputs(ctx context.Context) ([]string, error) {
	return ask[[]string](ctx, c, methodOutputs, nil, 0)
}

// CheckOutput implements [API].
func (c *Client) CheckOutput(ctx context.Context, name string) error {
	return tell(ctx, c, methodCheckOutput, name)
}

// Call implements [API].
func (c *Client) Call(ctx context.Context, call Call) (Outcome, error) {
	return ask[Outcome](ctx, c, methodCall, call, call.Timeout)
}

// Publish implements [API].
func (c *Client) Publish(ctx context.Context, p Publication) error {
	return tell(ctx, c, methodPublish, p)
}

// Halt implements [API].
func (c *Client) Halt(ctx context.Context) error { return tell(ctx, c, methodHalt, nil) }

// Resume implements [API].
func (c *Client) Resume(ctx context.Context) error { return tell(ctx, c, methodResume, nil) }

// Stop implements [API].
func (c *Client) Stop(ctx context.Context) error {
	_, err := ask[any](ctx, c, methodStop, nil, stopWait)
	return err
}

// Tap calls handle with each message of a "node/output", from when it returns.
func (c *Client) Tap(ctx context.Context, name string, handle func(*pb.Envelope)) error {
	if err := c.CheckOutput(ctx, name); err != nil {
		return err
	}
	node, output, _ := strings.Cut(name, "/")
	return c.conn.Tap(node, output, handle)
}
