package skill

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/journal"
)

// An answer is what came of a call or a block.
type answer struct {
	result   json.RawMessage
	attempts int
	failure  *failure
	// healed says how the call's element was found, if not by its locator.
	healed string
}

// runSteps stops at the first failure that a step does not deal with. With confirm,
// each action needs the owner's approval.
func (r *run) runSteps(ctx context.Context, steps []*step, confirm bool) *failure {
	for _, s := range steps {
		if f := r.runStep(ctx, s, confirm); f != nil {
			return f
		}
	}
	return nil
}

func (r *run) runStep(ctx context.Context, s *step, confirm bool) *failure {
	if ctx.Err() != nil {
		return cancelled(ctx, "")
	}
	if r.executed++; r.executed > maxExecuted {
		f := r.mistake(s.id, s.action(), fmt.Errorf("the run has reached its limit of %d steps", maxExecuted))
		f.final = true
		return f
	}
	r.listen(ctx, s)
	f := r.perform(ctx, s, confirm || s.confirm)
	if f == nil || f.final || s.onError != onContinue {
		return f
	}
	if r.continued == nil {
		r.continued = f
	}
	if r.refuted == nil && f.assertion {
		r.refuted = f
	}
	return nil
}

// perform does a step if its condition holds, and its fallback if it fails.
func (r *run) perform(ctx context.Context, s *step, confirm bool) *failure {
	if s.condition != nil {
		holds, err := s.condition.Test(r.state.vars())
		if err != nil {
			// Nothing says that the step was wanted, so neither is its fallback.
			r.forget(s)
			return r.settle(s.id, s.action(), answer{failure: r.mistake(s.id, s.action(), fmt.Errorf("if: %w", err))})
		}
		if !holds {
			r.forget(s)
			r.gate.Note(s.id, s.action(), map[string]any{"if": s.condition.text}, gate.ErrSkipped)
			r.steps = append(r.steps, StepResult{StepID: s.id, Action: s.action(), OK: true, Outcome: journal.Skipped})
			return nil
		}
	}
	var got answer
	if s.block != nil {
		outer := r.healing.shielded
		r.healing.shielded = outer || s.handlesFailure()
		got = r.runBlock(ctx, s, confirm)
		r.healing.shielded = outer
	} else {
		got = r.heal(ctx, s, confirm, r.callWithRetries(ctx, s, confirm))
	}
	f := r.settle(s.id, s.action(), r.expected(s, got))
	if f == nil || f.final || s.onError != onFallback {
		return f
	}
	got = r.call(ctx, s.fallback, gate.Request{Step: s.id, Attempt: 1, Confirm: confirm})
	return r.settle(s.id, s.fallback.action, got)
}

// forget drops the results of a step that does not run, and of the steps inside it.
func (r *run) forget(s *step) {
	r.state.forget(s.id)
	if s.block != nil {
		for _, inner := range s.block.steps {
			r.forget(inner)
		}
	}
}

// expected applies expect_error, under which the right failure is the step's result.
func (r *run) expected(s *step, got answer) answer {
	switch f := got.failure; {
	case s.expect == "":
	case f == nil:
		err := &catalog.Error{Class: catalog.Business, Message: "expect_error: the step should have failed, but it succeeded"}
		r.gate.Note(s.id, "", map[string]any{"expect_error": string(s.expect)}, err)
		got.failure = &failure{step: s.id, err: err, assertion: true}
	case s.expects(f):
		r.gate.Note(s.id, "", map[string]any{"expect_error": string(s.expect), "actual": f.fields()}, nil)
		got.result, got.failure = json.RawMessage(jsonText(map[string]any{errorName: f.fields()})), nil
	case !f.final && !f.own:
		err := catalog.Errorf(catalog.Business, "expect_error: the step failed with the class %s", f.err.Class)
		r.gate.Note(s.id, "", map[string]any{"expect_error": string(s.expect), "actual": f.fields()}, err)
	}
	return got
}

func (s *step) expects(f *failure) bool {
	return !f.final && !f.own && (s.expect == f.err.Class || s.expect == anyClass && f.err.Class != catalog.Unknown)
}

// fields returns the failure as the variable error.
func (f *failure) fields() map[string]any {
	return map[string]any{"step": f.step, "class": string(f.err.Class), "message": f.err.Message}
}

// settle puts an answer into the state and the run's result.
func (r *run) settle(id, action string, got answer) *failure {
	if got.failure == nil {
		if err := r.state.store(id, got.result); err != nil {
			// The action was done, so a fallback would do its work twice.
			got.failure = r.mistake(id, action, err)
			got.failure.final = true
		} else if r.doubted == "" && unproven(action, got.result) {
			r.doubted = id
		}
	}
	report := StepResult{StepID: id, Action: action, OK: true, Outcome: journal.OK, Attempts: got.attempts, Healed: got.healed}
	switch f := got.failure; {
	case f != nil:
		r.state.forget(id)
		r.state.merge("", errorName, f.fields())
		report.OK, report.Outcome, report.Error = false, journal.Failed, f.err
		if f.err.Class == catalog.Unknown {
			report.Outcome = journal.Unknown
		}
	case r.reported+len(got.result) > maxReported:
		report.Omitted = true
	default:
		report.Output = got.result
		r.reported += len(got.result)
	}
	r.steps = append(r.steps, report)
	return got.failure
}

// mistake journals a failure of the skill's own, such as a template with no value.
func (r *run) mistake(id, action string, err error) *failure {
	classed := &catalog.Error{Class: catalog.Invalid, Message: err.Error()}
	if own, ok := errors.AsType[*catalog.Error](err); ok {
		classed = own
	}
	r.gate.Note(id, action, nil, classed)
	return &failure{step: id, err: classed, own: true}
}
