package core

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/library"
	"agentkit/core/skill"
	"agentkit/core/task"
	"agentkit/dataflow/deploy"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/secret"
)

const (
	// publishWait is how long a published value waits for receivers that are starting.
	publishWait = 10 * time.Second
	latchPoll   = 3 * time.Second
)

// owner is the [client.API] with the rights of the flow's owner.
type owner struct {
	nodes    *supervisor.Supervisor
	catalog  *catalog.Catalog
	gate     *gate.Gate
	engine   *skill.Engine
	library  *library.Library
	desk     *task.Desk
	latch    Latch
	reloader *reloader
	// front is nil unless the flow is served.
	front Front
	// hub is nil unless the flow listens for other machines, and left is set once they are left to themselves.
	hub  *fleet.Hub
	left atomic.Bool
	// dismissed is set once the owner has asked for the flow to stop.
	dismissed atomic.Bool
	// sender is nil when hub is.
	sender *deploy.Sender

	revisions  revisions
	flowDigest flowDigest

	// disk orders the changes of the latch. A halt acts before it waits for this.
	disk sync.Mutex
	mu   sync.Mutex
	// halts lets a resume see that it has been overtaken.
	halts int
}

func (o *owner) Status(context.Context) (supervisor.Status, error) {
	status := o.nodes.Status()
	if o.hub != nil {
		status.Machines = o.hub.Machines()
	}
	if o.front != nil {
		status.Serving = new(o.front.Serving())
	}
	return status, nil
}

func (o *owner) AwaitEnd(ctx context.Context) (supervisor.Status, error) {
	select {
	case <-o.nodes.Ended():
	case <-ctx.Done():
	}
	select {
	case <-o.nodes.Ended():
		o.nodes.Probe()
		return o.Status(ctx)
	default:
		return supervisor.Status{}, context.Cause(ctx)
	}
}

func (o *owner) Actions(context.Context) ([]catalog.Action, error) { return o.catalog.Actions(), nil }

func (o *owner) Outputs(context.Context) ([]string, error) { return o.catalog.Outputs(), nil }

func (o *owner) CheckOutput(_ context.Context, name string) error { return o.catalog.CheckOutput(name) }

func (o *owner) Call(ctx context.Context, call client.Call, progress func(gate.Event)) (client.Outcome, error) {
	params, err := call.Tree()
	if err != nil {
		return client.Outcome{}, err
	}
	outcome, _, err := o.call(ctx, ownerRun(progress), gate.Request{Action: call.Action, Params: params, Timeout: call.Timeout})
	return outcome, err
}

func ownerRun(progress func(gate.Event)) gate.RunSpec {
	return gate.RunSpec{Trigger: "manual", Caller: gate.Owner(), Progress: progress}
}

// call makes one call as a run of its own. Its error is for a call that got no run.
func (o *owner) call(ctx context.Context, spec gate.RunSpec, request gate.Request) (client.Outcome, gate.Verdict, error) {
	spec.Action, request.Step, request.Params = request.Action, "call", secret.Find(request.Params)
	run, err := o.gate.Begin(ctx, spec)
	if err != nil {
		return client.Outcome{}, "", err
	}
	result, err := run.Call(run.Context(), request)
	verdict, reason := gate.Pass, ""
	if err != nil {
		verdict, reason = gate.Fail, err.Error()
	}
	verdict, _ = run.End(verdict, reason)
	return client.Outcome{OK: err == nil, Run: run.ID(), Result: o.gate.Secrets.MaskJSON(result), Error: catalog.Classify(err)}, verdict, nil
}

func (o *owner) Approvals(context.Context) ([]gate.Approval, error) { return o.gate.Approvals(), nil }

func (o *owner) Decide(_ context.Context, d gate.Decision) error { return o.gate.Decide(d) }

func (o *owner) Publish(ctx context.Context, p client.Publication) error {
	tree, err := p.Tree()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, publishWait)
	defer cancel()
	return o.catalog.Publish(ctx, p.Output, tree)
}

func (o *owner) Halt(ctx context.Context) (outcome fleet.Outcome, err error) {
	o.mu.Lock()
	o.halts++
	o.nodes.Halt()
	o.mu.Unlock()

	ctx = context.WithoutCancel(ctx)
	var here, abroad error
	var confirming sync.WaitGroup
	confirming.Go(func() { here = o.nodes.ConfirmHalt(ctx) })
	if o.hub != nil {
		o.hub.Halt() // a halt that is given again is confirmed again
		confirming.Go(func() { outcome, abroad = o.hub.ConfirmHalt(ctx) })
	}
	o.disk.Lock()
	err = o.latch.Set()
	o.disk.Unlock()
	if err != nil {
		err = fmt.Errorf("halted, but %w", err)
	}
	confirming.Wait()
	return outcome, errors.Join(here, abroad, err)
}

// watchLatch obeys the latch now, and from time to time until stop is called.
func (o *owner) watchLatch() (stop func()) {
	o.obeyLatch()
	quit := make(chan struct{})
	var watching sync.WaitGroup
	watching.Go(func() {
		for tick := time.Tick(latchPoll); ; {
			select {
			case <-tick:
				o.obeyLatch()
			case <-quit:
				return
			}
		}
	})
	return func() { close(quit); watching.Wait() }
}

// obeyLatch covers a halt that was saved by a client which could not connect.
func (o *owner) obeyLatch() {
	o.disk.Lock()
	defer o.disk.Unlock()
	if o.latch.isSet() {
		o.nodes.Halt()
	}
}

func (o *owner) Resume(ctx context.Context) (outcome fleet.Outcome, err error) {
	if err := o.lift(); err != nil {
		return outcome, err
	}
	if o.hub != nil {
		outcome = o.hub.ConfirmResume(ctx)
	}
	o.nodes.ConfirmResume(ctx)
	return outcome, nil
}

func (o *owner) lift() error {
	o.disk.Lock()
	defer o.disk.Unlock()
	o.mu.Lock()
	before := o.halts
	o.mu.Unlock()
	if err := o.latch.Clear(); err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.halts != before {
		return catalog.Errorf(catalog.Denied, "the flow was halted again meanwhile")
	}
	o.nodes.Resume()
	return nil
}

// endRuns lets the cancelled runs' finally steps reach the nodes before those stop.
func (o *owner) endRuns() {
	o.desk.Stop()
	select {
	case <-o.gate.Close():
	case <-time.After(finallyWait):
	case <-o.nodes.Ended():
	}
}

func (o *owner) beginStop() {
	o.endRuns()
	o.nodes.Stop()
}

func (o *owner) Stop(context.Context) (fleet.Outcome, error) {
	o.dismissed.Store(true)
	o.beginStop()
	outcome, abroad := o.confirmStop()
	if o.left.Load() {
		abroad = errors.New("the hub was already ending, so other machines keep their loops; start the flow and stop it again")
	}
	return outcome, errors.Join(o.nodes.Unsafe(), abroad)
}
