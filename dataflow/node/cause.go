package node

import "agentkit/dataflow/bus"

// maxLate is for how many wires lateness is held. Without a limit, it would go round a cycle for ever.
const maxLate = 8

// noteLate keeps in mind that an input's latest message came late from another machine,
// or stems from one that did. The node may keep the value, and use it at its next tick.
func (r *runtime) noteLate(in *inlet, late uint32) {
	if late > maxLate {
		late = 0
	}
	if late == in.late {
		return
	}
	in.late = late
	for _, other := range r.wired {
		if late == 0 || other.late > 0 && other.late < late {
			late = other.late
		}
	}
	r.late.Store(late)
}

// sendCause passes the age of a message on to what the node makes of it, so that a
// backlog anywhere upstream of an actuator outlives neither a halt nor a stalled link.
func (r *runtime) sendCause() bus.Cause {
	if late := r.late.Load(); late > 0 {
		return bus.Cause{Late: late + 1}
	}
	if cause := r.cause.Load(); cause != nil {
		return bus.Cause{Epoch: cause.GetEpoch()}
	}
	return bus.Cause{Epoch: r.clock.Epoch()}
}
