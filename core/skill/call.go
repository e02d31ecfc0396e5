package skill

import (
	"context"
	"math"
	"strings"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/dataflow/graph"
)

// callWithRetries repeats a call while that is both useful and harmless.
func (r *run) callWithRetries(ctx context.Context, s *step, confirm bool) answer {
	for attempt := 1; ; attempt++ {
		got := r.call(ctx, s.call, gate.Request{Step: s.id, Attempt: attempt, Confirm: confirm})
		f := got.failure
		if f == nil || f.final || s.expects(f) || attempt >= s.retry.MaxAttempts ||
			f.err.Class != catalog.Transient && f.err.Class != catalog.Unknown {
			return got
		}
		if sleep(ctx, s.retry.pause(attempt)) != nil {
			got.failure = cancelled(ctx, s.id)
			return got
		}
	}
}

// pause returns the wait after the given attempt. MaxDelay bounds only its growth.
func (p retrySpec) pause(attempt int) time.Duration {
	limit := max(*p.Delay, p.MaxDelay)
	if grown := float64(*p.Delay) * math.Pow(p.Multiplier, float64(attempt-1)); grown < float64(limit) {
		return time.Duration(grown)
	}
	return time.Duration(limit)
}

// call makes one attempt, with what request does not yet say taken from c.
func (r *run) call(ctx context.Context, c *call, request gate.Request) answer {
	paramSchema := c.paramSchema
	if paramSchema == nil {
		paramSchema = parseSchema(r.describe(c.action).Params)
	}
	// Copying the state is most of a plain step's cost, and grows with the run.
	var vars map[string]any
	ofCore := strings.HasPrefix(c.action, graph.Core+".")
	if ofCore || holdsTemplate(c.params) {
		vars = r.state.vars()
	}
	params, err := render(place{"params"}, c.params, paramSchema, vars)
	if err != nil {
		return answer{attempts: request.Attempt - 1, failure: r.mistake(request.Step, c.action, err)}
	}
	request.Action, request.Params, request.Timeout = c.action, params, c.timeout
	callCtx := ctx
	if ofCore {
		lent := &scope{vars: vars, conditions: c.conditions, inbox: r.inboxes[c], runErr: ctx.Err}
		if that := c.conditions["that"]; that != nil {
			lent.cut = r.state.truncatedFor(that.Uses(), that.text)
			request.Seen = that.actual(vars)
		}
		callCtx = context.WithValue(ctx, scopeKey{}, lent)
	}
	result, err := r.gate.Call(callCtx, request)
	if err == nil {
		return answer{result: result, attempts: request.Attempt}
	}

	f := &failure{step: request.Step, err: catalog.Classify(err)}
	switch {
	case f.err.Class == catalog.Unknown && !r.repeatable(c.action):
		f.final, f.unsure = true, true
	case ctx.Err() != nil:
		f = cancelled(ctx, request.Step)
	default:
		f.assertion = c.action == assertAction
	}
	return answer{attempts: request.Attempt, failure: f}
}

// repeatable is false for core.skill, whose own risk says nothing of its child's actions.
func (r *run) repeatable(action string) bool {
	return action != skillAction && r.describe(action).Repeatable
}

// describe returns the zero Action if the catalogue has none of the name.
func (r *run) describe(name string) catalog.Action {
	if r.host.Actions == nil {
		return catalog.Action{}
	}
	action, _ := findAction(r.host.Actions(), name)
	return action
}
