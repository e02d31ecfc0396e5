package skill

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

// A run is one execution of a skill. Only one goroutine uses it.
type run struct {
	host  Host
	skill *Skill
	gate  gate.Runner
	state *state
	steps []StepResult
	// reported is the size of the results in steps.
	reported int
	executed int
	// inboxes holds the messages for each core.wait that listens since an earlier step.
	inboxes map[*call]*inbox
	// continued is the first failure that the run went on after, and refuted the
	// first such that was an assertion.
	continued, refuted *failure
	// doubted is the first step that succeeded without proof.
	doubted string
	healing healing
}

// A failure is why a step did not succeed.
type failure struct {
	step string
	err  *catalog.Error
	// final marks a failure that ends the run, whatever on_error says.
	final bool
	// unsure marks a final failure after which a change may or may not have been made.
	unsure bool
	// own marks a mistake of the skill's, as opposed to the answer of an action.
	own bool
	// assertion marks a core.assert that did not hold.
	assertion bool
}

func (f *failure) String() string {
	if f.step == "" {
		return f.err.Message
	}
	return fmt.Sprintf("step %q: %s", f.step, f.err.Message)
}

// An outcome is a verdict with its reason.
type outcome struct {
	verdict gate.Verdict
	reason  string
	// unsure marks a manual review because a change may or may not have been made.
	unsure bool
	// actual holds the values that a criterion read.
	actual map[string]any
}

// worse returns the outcome that decides a run which has both. A tie goes to o.
func (o outcome) worse(other outcome) outcome {
	if other.rank() > o.rank() {
		return other
	}
	return o
}

func (o outcome) rank() int {
	ascending := []gate.Verdict{gate.Pass, gate.Inconclusive, gate.ManualReview, gate.Fail}
	if o.unsure {
		return len(ascending)
	}
	return slices.Index(ascending, o.verdict)
}

func (f *failure) outcome() outcome {
	if f.unsure {
		return outcome{verdict: gate.ManualReview, reason: f.String(), unsure: true}
	}
	return outcome{verdict: gate.Fail, reason: f.String()}
}

// execute runs the workflow, judges it, and cleans up.
func (r *run) execute() (gate.Verdict, string) {
	defer func() {
		for _, box := range r.inboxes {
			box.close()
		}
	}()
	ctx := r.gate.Context()
	result := r.guard(func() outcome {
		if f := r.runSteps(ctx, r.skill.workflow, false); f != nil {
			return f.outcome()
		}
		return r.judge(ctx)
	})
	if len(r.skill.finally) > 0 {
		result = result.worse(r.guard(func() outcome { return r.cleanUp(ctx) }))
	}
	if ctx.Err() != nil {
		result = result.worse(cancelled(ctx, "").outcome())
	}
	return result.verdict, result.reason
}

// guard turns a panic into the failure of this run alone.
func (r *run) guard(part func() outcome) (result outcome) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a skill's run panicked", "skill", r.skill.ID, "run", r.gate.ID(), "stack", string(debug.Stack()))
			result = outcome{verdict: gate.Fail, reason: fmt.Sprintf("internal error: %v", cause)}
		}
	}()
	return part()
}

// cleanUp runs every step of finally, also after one of them fails.
func (r *run) cleanUp(runCtx context.Context) outcome {
	ctx, cancel := context.WithCancelCause(context.WithoutCancel(runCtx))
	defer cancel(nil)
	defer context.AfterFunc(runCtx, func() {
		if sleep(ctx, cleanupTime) == nil {
			cancel(fmt.Errorf("finally took more than %v after the run was cancelled", cleanupTime))
		}
	})()
	r.executed, r.refuted = 0, nil
	var first *failure
	for _, s := range r.skill.finally {
		f := r.runStep(ctx, s, false)
		if first == nil || f != nil && f.unsure {
			first = f
		}
		if f != nil && f.final {
			break
		}
	}
	if first == nil {
		first = r.refuted
	}
	if first == nil {
		return outcome{verdict: gate.Pass}
	}
	result := first.outcome()
	result.reason = "finally: " + result.reason
	return result
}

func cancelled(ctx context.Context, step string) *failure {
	message := "the run was cancelled"
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		message += ": " + cause.Error()
	}
	return &failure{step: step, err: &catalog.Error{Class: catalog.Fatal, Message: message}, final: true}
}

// sleep returns an error if ctx ends first.
func sleep(ctx context.Context, d time.Duration) error {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
