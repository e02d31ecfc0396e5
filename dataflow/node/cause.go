package node

import (
	"context"
	"time"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// maxLate is for how many wires lateness is held. Without a limit, it would go round a cycle for ever.
	maxLate = 8
	// aftermathLength is how long a goroutine is given to pass on what it made of a late message.
	aftermathLength = time.Second
)

// workKey marks the context of a function that runs under [Go].
type workKey struct{}

// aftermath keeps lateness for those functions. They do not keep step with the handlers:
// a program under exec may answer a late line after it was handed a timely one.
type aftermath struct {
	late uint32
	// until is zero while the handler of that timely message runs.
	until time.Time
}

// noteLate keeps in mind that an input's latest message came late from another machine,
// or stems from one that did. The node may keep the value, and use it at its next tick.
// It reports whether this message ends the node's lateness.
func (r *runtime) noteLate(in *inlet, late uint32) (ended bool) {
	if late > maxLate {
		late = 0
	}
	if late == in.late {
		return false
	}
	in.late = late
	for _, other := range r.wired {
		if late == 0 || other.late > 0 && other.late < late {
			late = other.late
		}
	}
	if late == 0 {
		r.aftermath.Store(&aftermath{late: r.late.Load()})
	}
	r.late.Store(late)
	return late == 0
}

func (r *runtime) beginAftermath() {
	r.aftermath.Store(&aftermath{late: r.aftermath.Load().late, until: time.Now().Add(aftermathLength)})
}

// voidBacklog keeps what waited in this node while a link stalled from leaving it as new.
func (r *runtime) voidBacklog() {
	r.inbox.VoidQueued()
	if cause := r.cause.Load(); cause != nil {
		r.cause.CompareAndSwap(cause, new(pb.Envelope))
	}
}

// sendCause passes the age of a message on to what the node makes of it, so that a
// backlog anywhere upstream of an actuator outlives neither a halt nor a stalled link.
func (r *runtime) sendCause(ctx context.Context) bus.Cause {
	if late := r.late.Load(); late > 0 {
		return bus.Cause{Late: late + 1}
	}
	if a := r.aftermath.Load(); a != nil && ctx.Value(workKey{}) != nil && (a.until.IsZero() || time.Now().Before(a.until)) {
		return bus.Cause{Late: a.late + 1}
	}
	if cause := r.cause.Load(); cause != nil {
		return bus.Cause{Epoch: cause.GetEpoch()}
	}
	return bus.Cause{Epoch: r.clock.Epoch()}
}
