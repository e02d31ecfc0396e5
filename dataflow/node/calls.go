package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"agentkit/dataflow/bus"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// maxCalls bounds the action requests that one node holds, the running one included.
const maxCalls = 64

// call is an action request that was let in.
type call struct {
	request *pb.ActionRequest
	action  *action
	ctx     context.Context
	cancel  context.CancelCauseFunc
}

// calls holds the requests that are not yet answered, oldest first.
type calls struct {
	mu      sync.Mutex
	pending []*call
	// concurrent counts the calls that run beside the loop. It grows only under the runtime's lock.
	concurrent sync.WaitGroup
}

func (c *calls) add(next *call) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.pending) >= maxCalls {
		return false
	}
	c.pending = append(c.pending, next)
	return true
}

// next returns the oldest call that waits for the node's loop.
func (c *calls) next() *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.IndexFunc(c.pending, func(pending *call) bool { return !pending.action.concurrent }); i >= 0 {
		return c.pending[i]
	}
	return nil
}

func (c *calls) remove(done *call) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pending = slices.DeleteFunc(c.pending, func(pending *call) bool { return pending == done })
}

func (c *calls) cancel(cause error, which func(*call) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, pending := range c.pending {
		if which(pending) {
			pending.cancel(cause)
		}
	}
}

func (a *action) changes() bool { return a.declared.GetRisk() != pb.Risk_RISK_READ }

// onRequest queues a request for the node's loop, or refuses it at once.
func (r *runtime) onRequest(_ string, request *pb.ActionRequest) {
	if request.GetCancel() {
		r.calls.cancel(errors.New("the caller gave up"), func(c *call) bool { return c.request.GetId() == request.GetId() })
		return
	}
	if request.GetMakeSafe() {
		r.makeSafe(request)
	} else if request.GetLatestOf() != "" {
		r.giveLatest(request)
	} else if err := r.admit(request); err != nil {
		r.answer(request, value.Value{}, err)
	}
}

func (r *runtime) admit(request *pb.ActionRequest) error {
	// Under the lock, a halt either refuses this call or finds it and cancels it.
	r.mu.Lock()
	defer r.mu.Unlock()
	a := r.decl.actions[request.GetAction()]
	switch {
	case a == nil || a.serve == nil:
		return Errorf(Invalid, "this node does not serve %q", request.GetAction())
	case request.GetRisk() < a.declared.GetRisk():
		return Errorf(Denied, "the call was granted less than the action's risk")
	case r.stopping.Err() != nil:
		return errStopping
	case a.changes() && r.control.GetHalted():
		return errHalted
	case a.changes() && r.control.GetCutOff():
		return errCutOff
	case a.changes():
		if err := r.clock.Check(request.GetBeacon()); err != nil {
			return Errorf(Transient, "not carried out: %w", err)
		}
	}
	timed, release := context.WithTimeout(r.ctx, request.GetTimeout().AsDuration())
	ctx, cancel := context.WithCancelCause(context.WithValue(timed, requestKey{}, request))
	c := &call{request: request, action: a, ctx: ctx, cancel: func(cause error) { cancel(cause); release() }}
	if !r.calls.add(c) {
		c.cancel(nil)
		return Errorf(Transient, "the node already holds %d calls", maxCalls)
	}
	if a.concurrent {
		r.calls.concurrent.Go(func() { r.complete(c) })
	} else {
		r.inbox.Wake()
	}
	return nil
}

// serveCall answers the oldest call that waits, if there is one, and reports whether more do.
func (r *runtime) serveCall() (more bool) {
	if c := r.calls.next(); c != nil {
		r.complete(c)
	}
	return r.calls.next() != nil
}

func (r *runtime) complete(c *call) {
	var result value.Value
	perform := func() (err error) { result, err = c.perform(); return err }
	var err error
	if c.action.changes() {
		err = r.decl.failsafe.cover(perform)
	} else {
		err = perform()
	}
	c.cancel(nil)
	r.calls.remove(c)
	r.answer(c.request, result, err)
}

// makeSafe passes the queue, since what waits there may be what must not happen.
func (r *runtime) makeSafe(request *pb.ActionRequest) {
	if len(r.decl.guards) > 0 {
		r.calls.cancel(Errorf(Transient, "a failed run made the node safe first"), func(c *call) bool { return c.action.changes() })
		r.decl.guards.each(guarded.release)
	}
	r.answer(request, value.Value{}, nil)
}

// giveLatest gives nothing of an output with a resync handler, whose last message may be a mere change.
func (r *runtime) giveLatest(request *pb.ActionRequest) {
	answer := new(pb.ActionResult)
	for _, out := range r.decl.outputs {
		if out.port.GetName() == request.GetLatestOf() && !out.countsTaps {
			answer = out.sender.Latest()
		}
	}
	answer.Id = request.GetId()
	_ = r.conn.Post(r.conn.Result(r.id), answer) // the core then waits for the next message
}

func (c *call) perform() (value.Value, error) {
	if cause := context.Cause(c.ctx); ClassOf(cause) != 0 {
		return value.Value{}, cause
	} else if cause != nil {
		return value.Value{}, Errorf(Transient, "not carried out: %w", cause)
	}
	params, err := value.FromJSON([]byte(c.request.GetParams())).View()
	if err != nil {
		return value.Value{}, Errorf(Invalid, "parameters: %w", err)
	}
	result, err := c.action.serve(c.ctx, params)
	if err != nil && c.ctx.Err() != nil && c.action.changes() {
		// The cause's own class would claim that nothing was done.
		return value.Value{}, Errorf(Unknown, "cut short: %v", context.Cause(c.ctx))
	}
	return result, err
}

func (r *runtime) answer(request *pb.ActionRequest, result value.Value, err error) {
	var text []byte
	if err == nil {
		text, err = result.MarshalJSON()
	}
	if limit := bus.MaxPost - 1024; err == nil && len(text) > limit {
		err = fmt.Errorf("the result of %d bytes is over the limit of %d", len(text), limit)
	}
	answer := &pb.ActionResult{Id: request.GetId(), Result: string(text)}
	if more, ok := errors.AsType[escalation](err); ok {
		answer.Result, answer.Escalation = "", more.Escalation
	} else if err != nil {
		class := ClassOf(err)
		if a := r.decl.actions[request.GetAction()]; class == 0 && a.declared.GetRepeatable() {
			class = Transient
		} else if class == 0 {
			class = Unknown
		}
		answer.Result, answer.Error = "", &pb.ActionError{Class: pb.ErrorClass(class), Message: errorText(err)}
	}
	// The core takes a lost result for an unknown outcome.
	_ = r.conn.Post(r.conn.Result(r.id), answer)
}
