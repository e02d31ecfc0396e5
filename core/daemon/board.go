package daemon

import (
	"context"
	"errors"
	"fmt"
	"maps"

	"agentkit/dataflow/fleet"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
)

// board is the daemon as a [fleet.Board].
type board struct{ *Daemon }

func (b board) Obey(orders fleet.Orders, fresh bool) {
	b.mu.Lock()
	b.heed(orders, fresh)
	before := b.orders
	if fresh {
		b.orders, b.absence = &orders, nil
		if before == nil || before.Run != orders.Run || before.Digest != orders.Digest || before.Stopping != orders.Stopping {
			b.abandon()
			wake(b.steering)
			if nodes := b.current.live(); orders.Stopping && nodes != nil {
				// Actuators do not wait for steer, which may be in a reload.
				b.standing.Stopped = true
				nodes.Note(logs.Info, "the hub stops the flow")
				nodes.Stop()
			}
		} else if !maps.Equal(before.MakeSafe, orders.MakeSafe) {
			wake(b.steering)
		}
	}
	b.mu.Unlock()
	if fresh && before == nil {
		b.note(logs.Info, fmt.Sprintf("connected to the hub as machine %q", b.spoke.Machine()))
	}
}

func (b board) Lose(cause error) {
	b.mu.Lock()
	lost, earlier := b.orders != nil, b.absence
	b.orders, b.absence = nil, cause
	b.abandon()
	stopped := b.standing.Stopped
	b.mu.Unlock()
	switch {
	case lost && stopped:
		b.note(logs.Info, "the hub has gone; waiting for it to start a flow")
	case lost:
		b.note(logs.Warn, "the hub is lost: "+cause.Error())
	case isRefusal(cause) && cause.Error() != text(earlier):
		b.note(logs.Error, "going on without the hub: "+cause.Error())
	case earlier == nil:
		b.note(logs.Warn, cause.Error())
	}
}

func isRefusal(err error) bool {
	refusal, byLink := errors.AsType[*link.Refusal](err)
	_, byHub := errors.AsType[fleet.Refused](err)
	return byHub || byLink && refusal.Reason != link.Unavailable
}

func (b board) Report() (fleet.News, *supervisor.Supervisor) {
	b.mu.Lock()
	defer b.mu.Unlock()
	news := b.news
	news.Halted, news.Halts = b.standing.Halted, b.standing.Halts
	if b.current == nil {
		return news, nil
	}
	return news, b.current.nodes
}

func (b board) Check(part *graph.Part) error {
	if _, err := b.admit(part); err != nil {
		return errors.New(b.reason(err))
	}
	return nil
}

func (b board) Lift(ctx context.Context, token string) error {
	if err := b.lift(token, false); err != nil {
		return err
	}
	b.confirmResume(ctx)
	return nil
}
