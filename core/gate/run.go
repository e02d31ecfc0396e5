package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/journal"
	"agentkit/internal/schema"
	"agentkit/internal/secret"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

const (
	runIDLength = 12
	maxRuns     = 1024
	// maxDepth bounds runs within runs, and calls that nodes make while serving calls.
	maxDepth = 16
	// safeWait is how long an ending run waits for its actuators to confirm that they are safe.
	safeWait = 5 * time.Second
)

var (
	// ErrSkipped marks a step whose condition did not hold. See [Runner].
	ErrSkipped = errors.New("skipped")

	errHalted   = catalog.Errorf(catalog.Denied, "the flow is halted; run `agentkit resume`")
	errStopping = catalog.Errorf(catalog.Denied, "the flow is stopping")
)

// Verdict is how a run ended, drawn from its recorded results alone.
type Verdict string

// The verdicts.
const (
	Pass         Verdict = journal.Pass
	Fail         Verdict = journal.Fail
	Inconclusive Verdict = journal.Inconclusive
	ManualReview Verdict = journal.ManualReview
)

// RunSpec describes a run: a skill or, with Action, a single call.
type RunSpec struct {
	// ID, if not "", is from [NewRunID].
	ID                     string
	Skill, Action, Trigger string
	Caller                 Caller
	Inputs                 any
	// Untrusted gives the run no more than the planner's rights, and refuses it to a guest.
	Untrusted bool
	// Uses names actions. Begin refuses a run that could not finish within its caller's
	// scope, and waits until the run holds those of their nodes that are exclusive.
	Uses []string
	// Progress, if not nil, is told of each step and approval. It must not block.
	Progress func(Event)
}

// Event is news of a run, for whoever started it. One of its pointers is set.
type Event struct {
	// Step has the outcome "running" when it begins.
	Step *journal.Step `json:"step,omitempty"`
	// Waiting is an approval that the run waits for, and Settled one that it no longer does.
	Waiting *Approval `json:"waiting,omitempty"`
	Settled *Approval `json:"settled,omitempty"`
	Thought *Thought  `json:"thought,omitempty"`
}

// Thought is what a model said between its calls, and what that reply cost.
type Thought struct {
	Text   string `json:"text"`
	Tokens int64  `json:"tokens"`
}

// Runner is a run in progress. It is safe for concurrent use.
type Runner interface {
	ID() string
	// Context ends when the run is cancelled, halted or stopped, and its cause says which.
	Context() context.Context
	// Call makes one attempt at an action. Its errors are of type *catalog.Error, with
	// secrets masked. Its result is as the node gave it, and must be masked before it is shown.
	Call(ctx context.Context, request Request) (json.RawMessage, error)
	// Note records what was no call: a check that held (nil), a failure, or ErrSkipped.
	Note(step, action string, input any, err error)
	// End must be called once. It returns the verdict that stands: ManualReview if
	// an action that is not harmless to repeat has an unknown outcome. If the run
	// failed or was cut short, the actuators that it changed are made safe.
	End(verdict Verdict, reason string) (Verdict, string)
}

// family is what a run shares with the runs that it starts.
type family struct {
	mu sync.Mutex
	// uncertain holds the actions that must not be repeated, with the reason.
	uncertain map[string]string
	// approved holds the actions that the owner allowed for the rest of the run, and who did.
	approved map[string]string
	waits    waits
	// changes counts the calls that were no reads and left the gate.
	changes atomic.Int64
}

type run struct {
	*family
	gate   *Gate
	record journal.Run
	spec   RunSpec
	parent *run
	ctx    context.Context
	cancel context.CancelCauseFunc
	steps  atomic.Int64
	tokens atomic.Int64
	// loneRead is set on a single call once it is known to change nothing.
	loneRead atomic.Bool

	// The family's lock guards these.
	recorded bool
	changed  map[string]bool
	// cutShort is set when a child leaves its verdict to a person, which ends this run where it is.
	cutShort bool
}

// scope is in the context of an action that is being served.
type scope struct {
	run   *run
	call  *call
	step  string
	depth int
	// caller makes this call, and inner those that are part of it.
	caller, inner Caller
	// trail is set if a model chooses those.
	trail *Trail
	// outer is the call that this one is part of, if any.
	outer *scope
}

type scopeKey struct{}

// scopeOf returns nil outside a call.
func scopeOf(ctx context.Context) *scope {
	s, _ := ctx.Value(scopeKey{}).(*scope)
	return s
}

// Begin starts a run, which ctx cancels. While an action is being served, it starts
// a child of that action's run, with the same caller.
func (g *Gate) Begin(ctx context.Context, spec RunSpec) (Runner, error) {
	r := &run{gate: g, changed: map[string]bool{}}
	within := scopeOf(ctx)
	if within != nil {
		r.parent = within.run
	}
	r.record = journal.Run{ID: cmp.Or(spec.ID, NewRunID()), Flow: g.Flow, Skill: spec.Skill, Action: spec.Action, Trigger: spec.Trigger, Build: g.build}
	if r.parent == nil {
		r.family = &family{uncertain: map[string]string{}, approved: map[string]string{}}
	} else {
		r.family, r.record.Parent = r.parent.family, r.parent.ID()
		spec.Caller, spec.Progress = within.inner, r.parent.spec.Progress
	}
	if spec.Untrusted && spec.Caller.Guest {
		// Its steps may hold what the owner told the planner.
		return nil, catalog.Errorf(catalog.Denied, "skill %s is not for guests until the owner has accepted it", spec.Skill)
	} else if spec.Untrusted {
		spec.Caller = spec.Caller.limited()
	}
	r.spec, r.record.Caller = spec, spec.Caller.Name
	r.ctx, r.cancel = context.WithCancelCause(ctx)
	if err := g.admit(r); err != nil {
		r.cancel(err)
		return nil, err
	}
	if err := r.holdExclusive(spec.Uses); err != nil {
		r.leave()
		return nil, err
	}
	r.record.Start, r.record.Inputs = time.Now(), g.encode(spec.Inputs)
	if err := r.ensureRecorded(); err != nil {
		g.noteJournal(err)
	}
	return r, nil
}

func (g *Gate) admit(r *run) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	switch {
	case g.closed && r.parent == nil:
		return catalog.Errorf(catalog.Transient, "%v", errStopping)
	case len(g.runs) >= maxRuns:
		return catalog.Errorf(catalog.Transient, "%d runs are in progress, which is the limit", maxRuns)
	}
	g.runs[r] = true
	g.running.Add(1)
	return nil
}

func (r *run) leave() {
	r.cancel(errors.New("the run has ended"))
	if r.parent == nil {
		r.gate.locks.release(r.family)
	}
	r.gate.mu.Lock()
	defer r.gate.mu.Unlock()
	delete(r.gate.runs, r)
	r.gate.running.Done()
}

// ensureRecorded tries again for a run that began while the journal could not be written.
func (r *run) ensureRecorded() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.recorded {
		return nil
	}
	err := r.gate.Journal.BeginRun(r.record)
	r.recorded = err == nil
	return err
}

func (r *run) ID() string { return r.record.ID }

func (r *run) Context() context.Context { return r.ctx }

func (r *run) Note(id, action string, input any, err error) {
	step := r.newStep(id, action)
	step.Input = r.gate.encode(input)
	if errors.Is(err, ErrSkipped) {
		step.Outcome = journal.Skipped
	} else {
		_ = r.settle(step, nil, err)
	}
	r.report(step)
}

func (r *run) think(id string, t Thought) {
	t.Text, t.Tokens = r.gate.Secrets.Mask(t.Text), max(t.Tokens, 0)
	r.tokens.Add(t.Tokens)
	if t.Text != "" {
		step := r.newStep(id, "")
		step.Input, step.Outcome = r.gate.encode(map[string]any{"thought": t.Text}), journal.OK
		if err := r.put(step, false); err != nil {
			r.gate.noteJournal(err)
		}
	}
	r.tell(Event{Thought: &t})
}

func (r *run) newStep(id, action string) *journal.Step {
	return &journal.Step{Run: r.ID(), N: int(r.steps.Add(1)), ID: id, Action: action, Attempts: 1, Start: time.Now()}
}

// settle gives a step its outcome, with every secret masked, and returns its error.
func (r *run) settle(step *journal.Step, output json.RawMessage, err error) error {
	step.Outcome, step.Duration, step.Output = journal.OK, time.Since(step.Start), r.gate.Secrets.MaskJSON(output)
	if err == nil {
		return nil
	}
	failure := catalog.Classify(err)
	failure.Message = r.gate.Secrets.Mask(failure.Message)
	step.Outcome, step.Error = journal.Failed, &journal.Error{Class: string(failure.Class), Message: failure.Message}
	if failure.Class == catalog.Unknown {
		step.Outcome = journal.Unknown
	}
	return failure
}

// report records a step's outcome. What has happened cannot be refused, so a failure is only logged.
func (r *run) report(step *journal.Step) {
	if err := r.put(step, false); err != nil {
		r.gate.noteJournal(err)
	}
	r.tell(Event{Step: new(*step)})
}

func (r *run) put(step *journal.Step, durable bool) error {
	// The journal keeps what it can of the rest until it has room again.
	if err := r.ensureRecorded(); err != nil && durable {
		return err
	}
	return r.gate.Journal.PutStep(*step, durable)
}

func (r *run) tell(event Event) {
	if r.spec.Progress != nil {
		r.spec.Progress(event)
	}
}

func (r *run) End(verdict Verdict, reason string) (Verdict, string) {
	defer r.leave()
	r.mu.Lock()
	record, changed := r.record, slices.Sorted(maps.Keys(r.changed))
	doubts := slices.Sorted(maps.Values(r.uncertain))
	if r.parent != nil {
		maps.Copy(r.parent.changed, r.changed)
		r.parent.cutShort = r.parent.cutShort || verdict == ManualReview
	}
	// A finished run that is left to a person stays as it is, for that person to see.
	finished := verdict == Pass || verdict == ManualReview && !r.cutShort && r.ctx.Err() == nil
	r.mu.Unlock()

	if len(doubts) > 0 {
		verdict, reason = ManualReview, doubts[0]
	}
	if !finished || len(doubts) > 0 {
		for _, err := range r.makeSafe(changed) {
			reason += "; " + err.Error()
		}
	}
	g := r.gate
	reason = g.Secrets.Mask(reason)
	record.Tokens = int(r.tokens.Load())
	record.End, record.Verdict, record.Reason = time.Now(), string(verdict), reason
	if err := g.Journal.EndRun(record); err != nil {
		g.noteJournal(err)
	}
	g.count(verdict)
	r.announce(verdict, reason)
	return verdict, reason
}

// makeSafe returns an error for each actuator that did not confirm it.
func (r *run) makeSafe(nodes []string) []error {
	ctx, cancel := context.WithTimeout(context.Background(), safeWait)
	defer cancel()
	var working sync.WaitGroup
	failures := make([]error, len(nodes))
	for i, node := range nodes {
		working.Go(func() {
			began := time.Now()
			failures[i] = r.gate.Actions.MakeSafe(ctx, node)
			step := r.newStep("(make safe)", node)
			step.Start = began
			_ = r.settle(step, nil, failures[i])
			r.report(step)
		})
	}
	working.Wait()
	return slices.DeleteFunc(failures, func(err error) bool { return err == nil })
}

func (r *run) announce(verdict Verdict, reason string) {
	message, level := fmt.Sprintf("%s: %s (run %s)", r.title(), verdict, r.ID()), "info"
	if verdict != Pass {
		message, level = message+": "+reason, "warn"
	}
	r.gate.Emit(&pb.Event{Type: "run_ended", Run: r.ID(), Skill: r.spec.Skill, Verdict: string(verdict), Message: printable(message)})
	if r.spec.Skill != "" && r.spec.Progress == nil {
		r.gate.Log(level, message)
	}
}

func (r *run) title() string {
	if r.spec.Skill != "" {
		return "skill " + r.spec.Skill
	}
	return "call " + r.spec.Action
}

// encode returns a tree for the journal: secrets by name, and anything that looks like one masked.
func (g *Gate) encode(tree any) json.RawMessage {
	if tree == nil {
		return nil
	}
	shown, _ := secret.Show(tree)
	if resolved, problems := schema.Check(new(schema.Schema), shown); len(problems) == 0 {
		shown = resolved
	}
	v, err := value.Of(shown)
	if err != nil {
		v, _ = value.Of(fmt.Sprint(shown))
	}
	return g.Secrets.MaskJSON(v.Data)
}
