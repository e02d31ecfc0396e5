package modbus

import (
	"context"
	"errors"

	"agentkit/dataflow/node"
	"agentkit/devices/modbus"
)

// pollOn polls beside the node's handlers, where waiting for a silent unit would make
// commands stale. The ticks that come during a poll cause one more.
func pollOn(ctx context.Context, tick *node.In[node.Tick], points []*point) {
	due, done := make(chan struct{}, 1), make(chan struct{})
	tick.On(func(context.Context, node.Tick) error {
		select {
		case due <- struct{}{}:
		default:
			tick.Drop()
		}
		return nil
	})
	node.Go(ctx, func(ctx context.Context) error {
		defer close(done)
		for {
			select {
			case _, open := <-due:
				if !open {
					return nil
				}
			case <-ctx.Done():
				return nil
			}
			for _, p := range points {
				if err := p.poll(ctx); err != nil {
					return err
				}
			}
		}
	})
	// The last tick of a source that has finished still gets its poll.
	node.OnFinish(ctx, func(ctx context.Context) error {
		close(due)
		select {
		case <-done:
		case <-node.Stopping(ctx):
		}
		return nil
	})
}

// poll logs an error when it is new, and not at every tick.
func (p *point) poll(ctx context.Context) error {
	value, err := p.read(ctx)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, modbus.ErrGaveWay):
		node.Log(ctx).Warn(err.Error())
		return nil
	case err != nil:
		if err.Error() != p.complaint {
			p.complaint = err.Error()
			node.Log(ctx).Error(p.complaint)
		}
		return nil
	case p.complaint != "":
		p.complaint = ""
		node.Log(ctx).Info(p.Name + " can be read again")
	}
	return p.send(ctx, value)
}
