package skill

import (
	"context"

	"agentkit/core/gate"
)

// A Premise is something outside a skill that must hold for its run to count.
// Each method gives [gate.Pass], or another verdict and the reason.
type Premise interface {
	// Before is called once the run holds its nodes. Unless it passes, no step runs, not even of finally.
	Before(ctx context.Context, run string) (gate.Verdict, string)
	// After is called when the steps have run. If they did not pass, that is only once the
	// run has ended, so that no actuator waits for it to go safe, and the verdict stands.
	After(ctx context.Context) (gate.Verdict, string)
}

// executeOn runs the skill on a premise, which may be nil, and ends its run.
func (r *run) executeOn(premise Premise) (gate.Verdict, string) {
	if premise == nil {
		return r.gate.End(r.execute())
	}
	ctx := r.gate.Context()
	verdict, reason := premise.Before(ctx, r.gate.ID())
	if ctx.Err() != nil {
		return r.gate.End(gate.Fail, cancelled(ctx, "").String())
	} else if verdict != gate.Pass {
		return r.gate.End(verdict, reason)
	}
	if verdict, reason = r.execute(); verdict != gate.Pass {
		defer premise.After(context.WithoutCancel(ctx))
		return r.gate.End(verdict, reason)
	}
	if verdict, reason = premise.After(ctx); verdict != gate.Pass && ctx.Err() != nil {
		verdict, reason = gate.Fail, cancelled(ctx, "").String()
	}
	return r.gate.End(verdict, reason)
}
