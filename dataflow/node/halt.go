package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"
)

// haltLimit is how long [Halt] waits for the supervisor.
const haltLimit = 10 * time.Second

// plea is a request for a halt, which the node's reports carry.
type plea struct {
	reason string
	heeded chan struct{}
}

// Halt halts the flow as `agentkit halt` does, and logs the reason there. It is for a stop
// button, and only the owner can resume. It returns once this machine is halted, which may be
// before every actuator is safe. After an error the node goes on asking.
func Halt(ctx context.Context, reason string) error {
	r := runtimeOf(ctx)
	r.mu.Lock()
	if r.plea == nil {
		r.plea = &plea{errorText(errors.New(cmp.Or(reason, "no reason given"))), make(chan struct{})}
	}
	heeded := r.plea.heeded
	r.mu.Unlock()
	r.askReport()
	// The halt itself cancels the context of an action.
	select {
	case <-heeded:
		return nil
	case <-r.ctx.Done():
		return context.Cause(r.ctx)
	case <-time.After(haltLimit):
		return fmt.Errorf("the flow did not halt within %s; run `agentkit halt`", haltLimit)
	}
}

// plead returns the reason that the next report gives for a halt, or "". The caller holds r.mu.
func (r *runtime) plead() string {
	p := r.plea
	if p == nil {
		return ""
	}
	if r.control.GetHalted() {
		r.plea = nil
		close(p.heeded)
	}
	return p.reason
}
