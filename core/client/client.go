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
	"agentkit/core/gate"
	"agentkit/core/learn"
	"agentkit/core/library"
	"agentkit/core/metrics"
	"agentkit/core/skill"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// answerWait is how long the core has for a question that starts no run.
	answerWait = 15 * time.Second
	// cancelWait is how long a cancelled run may take to clear up and say how it ended.
	cancelWait = time.Minute
	endPoll    = 100 * time.Millisecond
	startPoll  = 20 * time.Millisecond
)

var errEnded = errors.New("the flow ended")

// Client is the [API] of a flow that runs in another process, or in this one.
type Client struct {
	id    string
	conn  *bus.Conn
	ended chan struct{}

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]asker
}

// Open connects as the flow's owner. It waits so long for a flow that is starting or held up.
func Open(ctx context.Context, flow home.Flow, patience time.Duration) (*Client, error) {
	access, err := readAccess(ctx, flow, patience)
	if err != nil {
		return nil, err
	}
	c := &Client{id: rand.Text(), ended: make(chan struct{}), waiting: map[uint64]asker{}}
	options := []nats.Option{nats.ClosedHandler(func(*nats.Conn) { close(c.ended) })}
	if !access.GetExternal() {
		// Closing at once would discard the flow's last messages, which may still wait for their callback.
		options = append(options, nats.Timeout(patience), nats.DisconnectErrHandler(func(nc *nats.Conn, _ error) { _ = nc.Barrier(nc.Close) }))
	}
	c.conn, err = bus.DialAny(access, options...)
	if err != nil {
		return nil, fmt.Errorf("flow %q does not answer: %w", flow.Name, err)
	}
	if err := bus.Listen(c.conn, c.conn.Answer(c.id), c.onAnswer); err != nil {
		c.Close()
		return nil, err
	}
	if access.GetExternal() {
		go c.endWith(flow, access)
		if !c.reach(ctx, patience) {
			c.Close()
			return nil, fmt.Errorf("flow %q does not answer, though its NATS server does", flow.Name)
		}
	}
	return c, nil
}

// reach reports whether the core answers. It may be frozen, or between two servers, while this one is well.
func (c *Client) reach(ctx context.Context, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	answered := make(chan answer, 1)
	c.mu.Lock()
	c.waiting[0] = asker{answered: answered} // no question has this id, and the core says so
	c.mu.Unlock()
	for {
		_ = c.conn.Post(c.conn.Question(c.id), question{Method: methodStillHere}) // it is sent again
		select {
		case <-answered:
			return true
		case <-c.ended:
			return true // its questions say so
		case <-ctx.Done():
			return false
		case <-time.After(endPoll):
		}
	}
}

// endWith closes the client when the run is over, which a server that outlives it does not show.
func (c *Client) endWith(flow home.Flow, access *pb.BusAccess) {
	ticker := time.NewTicker(endPoll)
	defer ticker.Stop()
	for {
		select {
		case <-c.ended:
			return
		case <-ticker.C:
		}
		// The next run may have begun since the last look.
		if now, err := readAccess(context.Background(), flow, 0); !flow.Running() || err == nil && now.GetPrefix() != access.GetPrefix() {
			_ = c.conn.Sync(context.Background()) // for the flow's last messages, if the server still answers
			c.Close()
			return
		}
	}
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

// asker is a question that waits for its answer.
type asker struct {
	answered chan answer
	progress func(gate.Event)
}

func (c *Client) onAnswer(_ string, a answer) {
	c.mu.Lock()
	to := c.waiting[a.ID]
	c.mu.Unlock()
	if a.Progress == nil {
		select {
		case to.answered <- a:
		default:
		}
	} else if to.progress != nil {
		to.progress(*a.Progress)
	}
}

// ask is for a question that is answered at once.
func ask[R any](ctx context.Context, c *Client, method string, body any) (R, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerWait, errors.New("the flow does not answer"))
	defer cancel()
	return exchange[R](ctx, c, method, body, nil)
}

// exchange waits as long as the answer takes. With progress, the question starts a
// run, and the end of ctx cancels that run and still waits to hear how it ended.
func exchange[R any](ctx context.Context, c *Client, method string, body any, progress func(gate.Event)) (result R, err error) {
	q, answered := question{Method: method, Sent: uptime(), Quiet: progress == nil}, make(chan answer, 1)
	if q.Body, err = json.Marshal(body); err != nil {
		return result, catalog.Errorf(catalog.Invalid, "%v", err)
	}
	c.mu.Lock()
	c.lastID++
	q.ID, c.waiting[c.lastID] = c.lastID, asker{answered: answered, progress: progress}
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
	if err := c.conn.Post(c.conn.Question(c.id), q); errors.Is(err, nats.ErrReconnectBufExceeded) {
		return result, catalog.Errorf(catalog.Transient, "%s was not sent: the NATS server is out of reach", method)
	} else if err != nil {
		return result, catalog.Errorf(catalog.Invalid, "%s was not sent: %v", method, err)
	}

	a, ok := c.await(ctx, q.ID, answered)
	if !ok {
		_ = c.conn.Post(c.conn.Question(c.id), question{ID: q.ID, Method: methodCancel}) // fails only if the flow is gone
	}
	if !ok && progress != nil {
		lingering, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelWait)
		defer cancel()
		a, ok = c.await(lingering, q.ID, answered)
	}
	switch {
	case !ok:
		return result, catalog.Errorf(catalog.Unknown, "%v", context.Cause(ctx))
	case a.Error != nil && string(a.Body) == "null":
		return result, a.Error // a raw result would keep the word
	case a.Error != nil:
		_ = json.Unmarshal(a.Body, &result) // most errors come with no body
		return result, a.Error
	}
	err = json.Unmarshal(a.Body, &result)
	return result, err
}

// await returns false if ctx ends first.
func (c *Client) await(ctx context.Context, id uint64, answered chan answer) (answer, bool) {
	ticker := time.NewTicker(stillHereInterval)
	defer ticker.Stop()
	for ended := false; !ended; {
		select {
		case a := <-answered:
			return a, true
		case <-ctx.Done():
			return answer{}, false
		case <-ticker.C:
			_ = c.conn.Post(c.conn.Question(c.id), question{ID: id, Method: methodStillHere}) // fails only if the flow is gone
		case <-c.ended:
			ended = true
		}
	}
	if len(answered) > 0 {
		return <-answered, true
	}
	return answer{Error: &catalog.Error{Class: catalog.Unknown, Message: errEnded.Error() + " before it answered"}}, true
}

func tell(ctx context.Context, c *Client, method string, body any) error {
	_, err := ask[any](ctx, c, method, body)
	return err
}

// Status implements [API].
func (c *Client) Status(ctx context.Context) (supervisor.Status, error) {
	return ask[supervisor.Status](ctx, c, methodStatus, nil)
}

// AwaitEnd implements [API].
func (c *Client) AwaitEnd(ctx context.Context) (supervisor.Status, error) {
	return exchange[supervisor.Status](ctx, c, methodAwaitEnd, nil, nil)
}

// Load implements [API].
func (c *Client) Load(ctx context.Context) (metrics.Load, error) {
	return ask[metrics.Load](ctx, c, methodLoad, nil)
}

// Actions implements [API].
func (c *Client) Actions(ctx context.Context) ([]catalog.Action, error) {
	return ask[[]catalog.Action](ctx, c, methodActions, nil)
}

// Outputs implements [API].
func (c *Client) Outputs(ctx context.Context) ([]string, error) {
	return ask[[]string](ctx, c, methodOutputs, nil)
}

// CheckOutput implements [API].
func (c *Client) CheckOutput(ctx context.Context, name string) error {
	return tell(ctx, c, methodCheckOutput, name)
}

// Call implements [API].
func (c *Client) Call(ctx context.Context, call Call, progress func(gate.Event)) (Outcome, error) {
	return exchange[Outcome](ctx, c, methodCall, call, progress)
}

// RunSkill implements [API].
func (c *Client) RunSkill(ctx context.Context, request SkillRun, progress func(gate.Event)) (json.RawMessage, error) {
	if len(request.Builds) > 0 {
		return exchange[json.RawMessage](ctx, c, methodRunOnBuilds, request, progress)
	}
	return exchange[json.RawMessage](ctx, c, methodRunSkill, request, progress)
}

// Do implements [API].
func (c *Client) Do(ctx context.Context, task Task, progress func(gate.Event)) (TaskOutcome, error) {
	return exchange[TaskOutcome](ctx, c, methodDo, task, progress)
}

// Save implements [API].
func (c *Client) Save(ctx context.Context, lesson learn.Lesson) (library.Proposal, error) {
	return ask[library.Proposal](ctx, c, methodSave, lesson)
}

// Skills implements [API].
func (c *Client) Skills(ctx context.Context) ([]library.Entry, error) {
	return ask[[]library.Entry](ctx, c, methodSkills, nil)
}

// Offered implements [API].
func (c *Client) Offered(ctx context.Context) (skill.Known, error) {
	return ask[skill.Known](ctx, c, methodOffered, nil)
}

// Approvals implements [API].
func (c *Client) Approvals(ctx context.Context) ([]gate.Approval, error) {
	return ask[[]gate.Approval](ctx, c, methodApprovals, nil)
}

// Decide implements [API].
func (c *Client) Decide(ctx context.Context, d gate.Decision) error {
	return tell(ctx, c, methodDecide, d)
}

// Publish implements [API].
func (c *Client) Publish(ctx context.Context, p Publication) error {
	return tell(ctx, c, methodPublish, p)
}

// Halt implements [API].
func (c *Client) Halt(ctx context.Context) (fleet.Outcome, error) {
	return ask[fleet.Outcome](ctx, c, methodHalt, nil)
}

// Resume implements [API].
func (c *Client) Resume(ctx context.Context) (fleet.Outcome, error) {
	return ask[fleet.Outcome](ctx, c, methodResume, nil)
}

// ResumeMachine implements [API].
func (c *Client) ResumeMachine(ctx context.Context, name string) error {
	return tell(ctx, c, methodLift, name)
}

// Stop implements [API].
func (c *Client) Stop(ctx context.Context) (fleet.Outcome, error) {
	return exchange[fleet.Outcome](ctx, c, methodStop, nil, nil)
}

// Tap calls handle with each message of a "node/output", from when it returns.
func (c *Client) Tap(ctx context.Context, name string, handle func(*pb.Envelope)) error {
	if err := c.CheckOutput(ctx, name); err != nil {
		return err
	}
	node, output, _ := strings.Cut(name, "/")
	return c.conn.Tap(node, output, handle)
}

// TapWithProbes is [bus.Conn.TapWithProbes] for a "node/output", which it does not check.
func (c *Client) TapWithProbes(ctx context.Context, name string, handle func(*pb.Envelope)) error {
	node, output, _ := strings.Cut(name, "/")
	return c.conn.TapWithProbes(ctx, node, output, handle)
}

// Sync returns once the server knows of every tap, and they have been given all that it held for them.
func (c *Client) Sync(ctx context.Context) error { return c.conn.Sync(ctx) }
