package skill

import (
	"context"

	"agentkit/core/gate"
	"agentkit/core/trigger"
)

// A claim is one run's hold on its skill.
type claim struct {
	byGuest bool
	// heir, if not nil, is closed when the skill passes to a firing that waits for it.
	heir chan struct{}
}

// claim reports whether the run may have the skill. A trigger's firing waits for a guest's run, and is next.
// Otherwise a guest who may do nothing could make it be skipped, by waiting for an approval.
func (e *Engine) claim(ctx context.Context, id string, start Start) bool {
	fired := start.Trigger == trigger.Event || start.Trigger == trigger.Schedule
	e.mu.Lock()
	defer e.mu.Unlock()
	held := e.running[id]
	if held == nil {
		e.running[id] = &claim{byGuest: start.Caller.Guest || gate.CallerOf(ctx).Guest}
		return true
	} else if !fired || !held.byGuest || held.heir != nil {
		return false
	}
	heir := make(chan struct{})
	held.heir = heir
	e.mu.Unlock()
	select {
	case <-heir:
	case <-ctx.Done():
	}
	e.mu.Lock()
	held.heir = nil
	return e.running[id] != held
}

func (e *Engine) release(id string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if heir := e.running[id].heir; heir != nil {
		e.running[id] = new(claim)
		close(heir)
	} else {
		delete(e.running, id)
	}
}
