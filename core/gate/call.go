package gate

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/journal"
	"agentkit/dataflow/graph"
	"agentkit/internal/secret"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// DefaultTimeout bounds a node's action. The core's own have no default.
	DefaultTimeout = 30 * time.Second
	// maxEscalations bounds how often a node may come back with another target.
	maxEscalations = 3
)

// Request is one attempt at an action.
type Request struct {
	Step, Action string
	// Params is a JSON-like tree, which may hold schema.Plain and secret.Text.
	Params any
	// Timeout does not count the wait for an approval.
	Timeout time.Duration
	Attempt int
	// Confirm asks the owner, whatever the policy allows.
	Confirm bool
	// ReadOnly refuses an action that changes anything.
	ReadOnly bool
	// Untrusted makes the call with no more than the planner's rights.
	Untrusted bool
	// Vouched lets an act that does nothing but make calls of its own go unasked, as a trusted caller's would.
	Vouched bool
	// Seen, if not nil, holds the values that an assertion reads. It is only recorded.
	Seen any
	// Trail, if not nil, gets the calls that a model chooses while it serves this one.
	Trail *Trail
}

// call is a Request on its way through the gate.
type call struct {
	Request
	run    *run
	caller Caller
	step   *journal.Step
	action catalog.Found
	// delivery grows as the call is checked and granted.
	delivery   catalog.Delivery
	hasSecrets bool
	// sent is set when a change has left the gate.
	sent bool
}

func (r *run) Call(ctx context.Context, request Request) (json.RawMessage, error) {
	_, output, err := r.call(ctx, request)
	return output, err
}

func (r *run) call(ctx context.Context, request Request) (*call, json.RawMessage, error) {
	c := &call{Request: request, run: r, caller: r.spec.Caller, step: r.newStep(request.Step, request.Action)}
	if outer := scopeOf(ctx); outer != nil && outer.run == r {
		c.caller = outer.inner
	}
	if request.Untrusted {
		c.caller = c.caller.limited()
	}
	c.step.Attempts = max(1, request.Attempt)
	output, err := c.perform(ctx)
	c.step.Seen = r.gate.encode(request.Seen)
	if c.step.Input == nil {
		c.step.Input = r.gate.encode(request.Params)
	}
	err = r.settle(c.step, output, err)
	if c.sent {
		c.noteEffect(err)
	}
	r.report(c.step)
	return c, output, err
}

func (c *call) perform(ctx context.Context) (json.RawMessage, error) {
	here := &scope{run: c.run, call: c, step: c.Step, outer: scopeOf(ctx), caller: c.caller, inner: c.caller}
	if here.outer != nil {
		here.depth = here.outer.depth + 1
	}
	if here.depth >= maxDepth {
		return nil, catalog.Errorf(catalog.Fatal, "calls are nested more than %d deep", maxDepth)
	}
	_, c.delivery.Epoch = c.run.gate.Actions.Halted()
	timeout := cmp.Or(c.Timeout, DefaultTimeout)
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, scopeKey{}, here))
	defer cancel(nil)
	limit := func(d time.Duration) (stop func()) {
		return c.run.waits.after(d, func() { cancel(catalog.Errorf(catalog.Business, "no result within %s", d)) })
	}
	stop := limit(timeout)
	defer stop()
	if err := c.check(ctx); err != nil {
		if c.run.ctx.Err() != nil && ctx.Err() != nil {
			return nil, notBegun(ctx) // the wait for its node was cut short, so a retry is not wanted
		}
		return nil, err
	}
	if c.action.Node == graph.Core && c.Timeout == 0 {
		stop()
	} else if own := c.action.Declared.GetTimeout().AsDuration(); own > 0 && c.Timeout == 0 {
		stop()
		timeout = own
		defer limit(timeout)()
	}
	if c.action.Declared.GetUntrusted() {
		here.inner, here.trail = c.caller.limited(), cmp.Or(c.Trail, new(Trail))
	}
	c.delivery.Timeout = timeout

	for range maxEscalations + 1 {
		if err := c.decide(ctx); err != nil {
			return nil, err
		}
		output, more, err := c.deliver(ctx)
		if more == nil {
			return output, err
		}
		c.sent = false
		c.delivery.Risk, c.delivery.Target = min(max(c.delivery.Risk, more.GetRisk()), pb.Risk_RISK_CRITICAL), more.GetTarget()
	}
	return nil, catalog.Errorf(catalog.Perception, "the target of %s keeps changing; last it was %s", c.Action, c.delivery.Target)
}

func (c *call) check(ctx context.Context) (err error) {
	// A name outside the scope gets no hint of what else there is.
	if err := c.caller.Permit(c.Action, true); err != nil {
		return err
	}
	if c.action, err = c.run.gate.Actions.Find(ctx, c.Action); err != nil {
		return err
	}
	if err := c.caller.Permit(c.Action, isRead(c.action)); err != nil {
		return err
	}
	// A risk that this build does not know is taken for the highest.
	if c.delivery.Risk = c.action.Declared.GetRisk(); c.delivery.Risk != pb.Risk_RISK_READ && c.delivery.Risk != pb.Risk_RISK_ACT {
		c.delivery.Risk = pb.Risk_RISK_CRITICAL
	}
	shown, hasSecrets := secret.Show(c.Params)
	params, err := c.checkParams(shown)
	if err != nil {
		return err
	}
	c.step.Input, c.delivery.Params, c.hasSecrets = c.run.gate.Secrets.MaskJSON(params), string(params), hasSecrets
	if hasSecrets && !c.caller.Trusted {
		return c.confineSecrets()
	}
	return nil
}

// checkParams words its error from masked parameters, since the checker cuts a long
// value short, and half a secret would no longer be recognised.
func (c *call) checkParams(params any) (json.RawMessage, error) {
	checked, err := c.action.Check(params)
	if err == nil {
		return checked, nil
	}
	_, err = c.action.Check(c.run.gate.Secrets.MaskTree(params))
	return nil, cmp.Or(err, catalog.Errorf(catalog.Invalid, "%s: a secret does not fit the parameter that it is in", c.Action))
}

func (c *call) changes() bool { return c.delivery.Risk != pb.Risk_RISK_READ }

// identity tells a repeat from another use of the action, such as the "off" that follows an "on".
func (c *call) identity() string { return c.Action + " " + c.delivery.Params }

// deliver records the call and then, and only then, performs it.
func (c *call) deliver(ctx context.Context) (json.RawMessage, *pb.Escalation, error) {
	r, g, delivery := c.run, c.run.gate, c.delivery
	if c.action.Exclusive {
		if err := g.locks.acquire(ctx, r.family, []string{c.action.Node}); err != nil {
			return nil, nil, err
		}
	}
	// A reload may have come while the call waited for its approval or its node.
	if c.ruling(ctx) == denied {
		return nil, nil, c.forbidden()
	}
	if c.hasSecrets {
		filled, err := g.Secrets.Fill(c.Params)
		if err != nil {
			return nil, nil, catalog.Errorf(catalog.Invalid, "%v", err)
		}
		params, err := c.checkParams(filled)
		if err != nil {
			return nil, nil, err
		}
		delivery.Params = string(params)
	}
	if ctx.Err() != nil {
		return nil, nil, notBegun(ctx)
	}

	c.step.Outcome = journal.Running
	err := r.put(c.step, c.changes())
	if err != nil || c.changes() {
		g.noteJournal(err)
	}
	if err != nil && c.changes() {
		return nil, nil, catalog.Errorf(catalog.Denied, "%s was not carried out, since it could not be recorded: %v", c.Action, err)
	}
	r.tell(Event{Step: new(*c.step)})

	delivery.Grant = rand.Text()
	defer g.grant(ctx, delivery.Grant, c)()
	if c.sent = c.changes(); c.sent {
		r.changes.Add(1)
	}
	return g.Actions.Deliver(ctx, c.action, delivery)
}

// notBegun is the error of a call whose context ended before anything was done.
func notBegun(ctx context.Context) error {
	return catalog.Errorf(catalog.Denied, "not carried out: %v", context.Cause(ctx))
}

// noteEffect keeps track of what a change may have done, for the end of the run.
func (c *call) noteEffect(err error) {
	r, unknown := c.run, err != nil && catalog.Classify(err).Class == catalog.Unknown
	r.mu.Lock()
	defer r.mu.Unlock()
	if c.action.Actuator && (err == nil || unknown) {
		r.changed[c.action.Node] = true
	}
	// All that a model does is a call of its own, whose outcome is on record.
	if unknown && !c.action.Declared.GetRepeatable() && !c.action.Declared.GetUntrusted() {
		r.uncertain[c.identity()] = fmt.Sprintf("check whether %s was carried out: %v", c.Action, err)
		if c.caller.Guest {
			r.gate.guests.doubt(c.doubtKey())
		}
	}
}
