package nodetest

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/node"
	"agentkit/internal/suggest"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// Send sends v to an input. It does not wait for the handler.
func (n *Node) Send(input string, v any) {
	n.t.Helper()
	n.SendWith(input, v, nil)
}

// SendWith is [Node.Send] with metadata.
func (n *Node) SendWith(input string, v any, metadata map[string]string) {
	n.t.Helper()
	payload, err := value.Of(v)
	n.must(err)
	ctx, cancel := context.WithTimeout(n.t.Context(), patience)
	defer cancel()
	n.must(n.sender(input).Send(ctx, payload, metadata))
}

func (n *Node) sender(input string) *bus.Sender {
	n.t.Helper()
	if n.inputs[input] == nil {
		n.t.Fatalf("node %s has no wired input %q%s", n.id, input, suggest.Hint(input, slices.Sorted(maps.Keys(n.inputs))))
	}
	return n.inputs[input]
}

// Next waits for an output's next message. None is ever dropped, and what it returns is the test's to keep.
func Next[T any](n *Node, output string) T {
	n.t.Helper()
	v, _ := NextWith[T](n, output)
	return v
}

// NextWith is [Next] with the message's metadata.
func NextWith[T any](n *Node, output string) (T, map[string]string) {
	n.t.Helper()
	inbox := n.outputs[output]
	if inbox == nil {
		n.t.Fatalf("node %s has no output %q%s", n.id, output, suggest.Hint(output, slices.Sorted(maps.Keys(n.outputs))))
	}
	ctx, cancel := context.WithTimeoutCause(n.t.Context(), patience, fmt.Errorf("nothing on output %q within %s", output, patience))
	defer cancel()
	event, err := inbox.Next(ctx)
	n.must(err)
	v, err := value.NewCodec[T]().Decode(event.Value().Own())
	n.must(err)
	return v, event.Envelope.GetMetadata()
}

// Call performs an action, with params that marshal to a JSON object, or nil.
// [node.ClassOf] gives the class of its error. Whatever the node asks for is approved,
// unless [Node.Approve] says no.
func Call[R any](n *Node, action string, params any) (R, error) {
	n.t.Helper()
	request := &pb.ActionRequest{
		Id: rand.Text(), Grant: rand.Text(), Action: action, Params: "{}", Risk: pb.Risk_RISK_CRITICAL,
		Timeout: durationpb.New(cmp.Or(n.CallTimeout, patience)), SecretSites: n.SecretSites,
	}
	if params != nil {
		payload, err := value.Of(params)
		n.must(err)
		text, err := payload.MarshalJSON()
		n.must(err)
		request.Params = string(text)
	}
	var result R
	answer := n.ask(request)
	if more := answer.GetEscalation(); more != nil {
		if n.Approve != nil && !n.Approve(more.GetTarget()) {
			return result, node.Errorf(node.Denied, "%s was not approved", more.GetTarget())
		}
		request.Id, request.Target = rand.Text(), more.GetTarget()
		answer = n.ask(request)
	}
	if more := answer.GetEscalation(); more != nil {
		return result, node.Errorf(node.Perception, "the target changed to %s after it was approved", more.GetTarget())
	}
	if failure := answer.GetError(); failure != nil {
		return result, node.Errorf(node.Class(failure.GetClass()), "%s", failure.GetMessage())
	}
	result, err := value.NewCodec[R]().Decode(value.FromJSON([]byte(answer.GetResult())))
	n.must(err)
	return result, nil
}

// ask sends a request with the latest beacon. On a busy machine that can expire on the way, which
// says nothing about the node: the request was not carried out, and goes once more with the next beacon.
func (n *Node) ask(request *pb.ActionRequest) *pb.ActionResult {
	n.t.Helper()
	n.mu.Lock()
	request.Beacon = n.report.GetBeacon()
	n.mu.Unlock()
	answer := n.post(request)
	if answer.GetError().GetMessage() != "not carried out: "+bus.ErrTooOld.Error() {
		return answer
	}
	expired := request.GetBeacon()
	if !n.await("report again", func() bool { request.Beacon = n.report.GetBeacon(); return request.GetBeacon() != expired }) {
		return answer
	}
	return n.post(request)
}

// post sends a request and waits for the result.
func (n *Node) post(request *pb.ActionRequest) *pb.ActionResult {
	n.t.Helper()
	n.must(n.conn.Post(n.conn.Request(n.id), request))
	select {
	case answer := <-n.results:
		return answer
	case <-n.done:
		n.must(n.conn.Sync(n.t.Context()))
	case <-time.After(patience):
	}
	if len(n.results) == 0 {
		n.t.Fatalf("node %s did not answer %q", n.id, request.GetAction())
	}
	return <-n.results
}

func (n *Node) onResult(_ string, result *pb.ActionResult) {
	select {
	case n.results <- result:
	default:
	}
}
