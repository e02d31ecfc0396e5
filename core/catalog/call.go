package catalog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"log/slog"
	"runtime/debug"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
	pb "agentkit/proto/agentkit/v1"
)

// callKey includes the node, so that no other can answer in its place.
type callKey struct{ node, id string }

// Delivery is one call that the gate has let through.
type Delivery struct {
	// Params is checked JSON.
	Params string
	// Risk and Target are what was granted.
	Risk   pb.Risk
	Target string
	Grant  string
	// SecretSites, if any, are the only sites that may get the secret in Params.
	SecretSites []string
	// Epoch is that of [Catalog.Halted] when the call began. A change is refused in a later one.
	Epoch uint64
	// Timeout is for the node, in case it never hears that the context ended.
	Timeout time.Duration
}

// Halted reports whether the flow is halted, and counts its halts and resumes.
func (c *Catalog) Halted() (halted bool, epoch uint64) { return c.nodes.Halted() }

// Deliver performs an action, at most once. A node may answer with an escalation instead.
func (c *Catalog) Deliver(ctx context.Context, action Found, d Delivery) (json.RawMessage, *pb.Escalation, error) {
	if action.serve != nil {
		result, err := action.serveSafely(ctx, d.Params)
		return result, nil, err
	}
	contact, _ := c.nodes.Contact(action.Node)
	switch changes := d.Risk != pb.Risk_RISK_READ; {
	case changes && (contact.Halted || contact.Epoch != d.Epoch):
		return nil, nil, Errorf(Denied, "the flow was halted while the call waited")
	case c.replaced(action):
		return nil, nil, Errorf(Transient, "a reload changed node %q while the call waited, so it was not sent", action.Node)
	case contact.State != supervisor.Running:
		return nil, nil, notRunning(action.Node, contact)
	case ctx.Err() != nil:
		return nil, nil, Errorf(Transient, "it was not sent: %v", context.Cause(ctx))
	}
	result, err := c.send(ctx, action.Node, contact.Gone, &pb.ActionRequest{
		Id: rand.Text(), Action: action.Declared.GetName(), Params: d.Params, Risk: d.Risk, Target: d.Target,
		Grant: d.Grant, Timeout: durationpb.New(d.Timeout), Beacon: contact.Beacon, SecretSites: d.SecretSites,
	})
	switch {
	case err != nil:
		return nil, nil, err
	case result.GetError().GetClass() == pb.ErrorClass_ERROR_CLASS_DENIED && contact.HaltedThere && d.Risk != pb.Risk_RISK_READ:
		return nil, nil, Errorf(Denied, "machine %q was halted there; run `agentkit resume --machine %s`", contact.Machine, contact.Machine)
	case result.GetError() != nil:
		return nil, nil, fromNode(result.GetError())
	case result.GetEscalation() != nil:
		return nil, result.GetEscalation(), nil
	case !json.Valid([]byte(result.GetResult())):
		return nil, nil, Errorf(Unknown, "node %q answered with something other than JSON", action.Node)
	}
	return json.RawMessage(result.GetResult()), nil, nil
}

// serveSafely turns a panic in an action of core into the failure of that call, since the whole flow runs in this process.
func (f Found) serveSafely(ctx context.Context, params string) (result json.RawMessage, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("an action of core panicked", "action", f.Declared.GetName(), "stack", string(debug.Stack()))
			err = Errorf(Fatal, "internal error: %v", cause)
		}
	}()
	return f.serve(ctx, params)
}

// MakeSafe has an actuator drop its commands. One that is not running has none, and
// is the supervisor's to make safe. One that is out of reach gets this when it is back.
func (c *Catalog) MakeSafe(ctx context.Context, node string) (err error) {
	contact, known := c.nodes.Contact(node)
	if contact.State == supervisor.Running {
		if _, err = c.send(ctx, node, contact.Gone, &pb.ActionRequest{Id: rand.Text(), MakeSafe: true}); err == nil {
			return nil
		}
		if ctx.Err() == nil {
			err = nil // it ended, or its machine is lost
		}
	}
	if !known || c.MakeSafeLater == nil || contact.Machine == graph.Local {
		return err
	}
	c.MakeSafeLater(contact.Machine, node)
	if now, _ := c.nodes.Contact(node); err != nil || now.State == supervisor.Unreachable {
		return Errorf(Unknown, "machine %q does not answer, so node %q may still be on; it is made safe when the machine is back", contact.Machine, node)
	}
	return nil
}

// send posts a request once. From then on, all but the node's own answer is Unknown.
func (c *Catalog) send(ctx context.Context, node string, gone <-chan struct{}, request *pb.ActionRequest) (*pb.ActionResult, error) {
	key, answer := callKey{node, request.GetId()}, make(chan *pb.ActionResult, 1)
	c.mu.Lock()
	c.waiting[key] = answer
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, key)
	}()
	if err := c.conn.Post(c.conn.Request(node), request); err != nil {
		return nil, Errorf(Invalid, "the call was not sent: %v", err)
	}
	select {
	case result := <-answer:
		return result, nil
	case <-gone:
		if len(answer) > 0 {
			return <-answer, nil
		}
		if now, _ := c.nodes.Contact(node); now.State == supervisor.Unreachable {
			return nil, Errorf(Unknown, "machine %q was lost during the call, which may or may not have been carried out", now.Machine)
		}
		return nil, Errorf(Unknown, "node %q ended during the call, which may or may not have been carried out", node)
	case <-ctx.Done():
		// If this is lost, the call's own timeout ends it.
		_ = c.conn.Post(c.conn.Request(node), &pb.ActionRequest{Id: request.GetId(), Cancel: true})
		return nil, Errorf(Unknown, "%v; the call may or may not have been carried out", context.Cause(ctx))
	}
}

func (c *Catalog) onResult(node string, result *pb.ActionResult) {
	c.mu.Lock()
	defer c.mu.Unlock()
	select {
	case c.waiting[callKey{node, result.GetId()}] <- result:
	default:
	}
}
