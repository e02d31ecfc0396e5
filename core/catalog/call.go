package catalog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/dataflow/supervisor"
	"agentkit/internal/schema"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// callKey includes the node, so that no other can answer in its place.
type callKey struct{ node, id string }

// Call performs an action, at most once, within timeout. params is a JSON-like tree,
// which may hold [schema.Plain] text.
func (c *Catalog) Call(ctx context.Context, name string, params any, timeout time.Duration) (json.RawMessage, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, Errorf(Unknown, "no result within %s", timeout))
	defer cancel()
	epoch := c.nodes.Epoch()
	node, action, err := c.find(ctx, name)
	if err != nil {
		return nil, err
	}
	text, err := checkParams(name, action, params)
	if err != nil {
		return nil, err
	}
	contact, _ := c.nodes.Contact(node)
	switch {
	case contact.Halted && action.GetRisk() != pb.Risk_RISK_READ:
		return nil, Errorf(Denied, "the flow is halted; run `agentkit resume`")
	case contact.Epoch != epoch && action.GetRisk() != pb.Risk_RISK_READ:
		return nil, Errorf(Denied, "the flow was halted while the call waited for its node")
	case contact.State != supervisor.Running:
		return nil, notRunning(node, contact)
	case ctx.Err() != nil:
		return nil, Errorf(Transient, "%s was not sent: %v", name, context.Cause(ctx))
	}

	deadline, _ := ctx.Deadline()
	result, err := c.send(ctx, node, contact.Gone, &pb.ActionRequest{
		Id: rand.Text(), Action: action.GetName(), Params: text, Risk: action.GetRisk(),
		Timeout: durationpb.New(time.Until(deadline)), Beacon: contact.Beacon,
	})
	switch {
	case err != nil:
		return nil, err
	case result.GetError() != nil:
		return nil, fromNode(result.GetError())
	case !json.Valid([]byte(result.GetResult())):
		return nil, Errorf(Unknown, "node %q answered with something other than JSON", node)
	}
	return json.RawMessage(result.GetResult()), nil
}

func checkParams(name string, action *pb.Action, params any) (string, error) {
	spec, err := schema.Parse(action.GetParamsSchema())
	if err != nil {
		return "", Errorf(Fatal, "%s declares parameters that cannot be read: %v", name, err)
	}
	checked, problems := schema.Check(spec, params)
	if err := value.Join(problems); err != nil {
		return "", Errorf(Invalid, "%s: %v", name, err)
	}
	text, err := json.Marshal(checked)
	if err != nil {
		return "", Errorf(Invalid, "%s: %v", name, err)
	}
	return string(text), nil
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
