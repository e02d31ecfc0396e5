package skill

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/trigger"
	"agentkit/internal/schema"
	"agentkit/internal/value"
)

// ErrBusy is in the error of a run that did not begin because its skill is running.
var ErrBusy = errors.New("already running")

// Host is what an engine needs of the core.
type Host struct {
	// Begin starts a run in the gate.
	Begin func(context.Context, gate.RunSpec) (gate.Runner, error)
	// Actions lists the catalogue.
	Actions func() []catalog.Action
	// Known says what a planner's checks are checked against.
	Known func() Known
	// Began, if not nil, is told of each run's id before its first step.
	Began func(s *Skill, run string)
	// Repaired, if not nil, gets the text that a skill would have with the repairs of a run that passed.
	Repaired func(s *Skill, text []byte, why string)
	// Ended, if not nil, is told of each run's end, and why a person must look at the skill, or "".
	Ended func(s *Skill, passed bool, needsPerson string)
	// Find returns the skill that core.skill names.
	Find func(id string) (*Skill, error)
	// Watch passes on the messages of a source, from when it returns until ctx
	// ends. handle does not block.
	Watch func(ctx context.Context, source string, handle func(value.Value)) error
	// Mask hides the secrets in text. If it is nil, there are none.
	Mask func(string) string
}

// Engine runs skills, each at most once at a time. It is safe for concurrent use.
type Engine struct {
	host Host

	mu      sync.Mutex
	running map[string]*claim
}

// NewEngine returns an engine. One with an empty host can only list its [Engine.Builtins].
func NewEngine(host Host) *Engine { return &Engine{host: host, running: map[string]*claim{}} }

// Start says why a skill runs, and with what.
type Start struct {
	// Run, if not "", is the id that the run gets.
	Run     string
	Trigger string
	Caller  gate.Caller
	// Inputs may hold [schema.Plain] text. Nothing in them is expanded as a template.
	Inputs map[string]any
	// Event is the variable event of a skill with an event trigger.
	Event    any
	Progress func(gate.Event)
	// Premise may be nil.
	Premise Premise
}

// Result is how a run went. It may hold secrets, so only its [Result.Report] leaves the core.
type Result struct {
	Run     string         `json:"run"`
	Verdict gate.Verdict   `json:"verdict"`
	Reason  string         `json:"reason"`
	Steps   []StepResult   `json:"steps"`
	State   map[string]any `json:"state"`
	// truncated is set if a result in State is not whole.
	truncated bool
}

// StepResult is how one step went. A block comes after its steps, and a fallback
// after the call that failed.
type StepResult struct {
	StepID string `json:"step_id"`
	// Action is "" for a block.
	Action string `json:"action"`
	// OK is true of a step that succeeded or was skipped.
	OK bool `json:"ok"`
	// Outcome is ok, failed, skipped or unknown, as in the journal.
	Outcome  string          `json:"outcome"`
	Attempts int             `json:"attempts"`
	Output   json.RawMessage `json:"output,omitempty"`
	// Healed is "alternatives" or "planner" if that found the step's element.
	Healed string `json:"healed,omitempty"`
	// Omitted marks an output that is left to the journal, since the list is too large.
	Omitted bool           `json:"omitted,omitempty"`
	Error   *catalog.Error `json:"error,omitempty"`
}

// Run runs a skill to its verdict. It returns an error only if no run began: the
// inputs are wrong, the skill is running already ([ErrBusy]), or the gate refused.
func (e *Engine) Run(ctx context.Context, s *Skill, start Start) (Result, error) {
	inputs, err := s.checkInputs(start.Inputs, e.host)
	if err != nil {
		return Result{}, catalog.Errorf(catalog.Invalid, "skill %q: %v", s.ID, err)
	}
	values := map[string]any{}
	for _, name := range schema.Fields(s.inputs) {
		values[name] = inputs[name]
	}
	if s.Trigger.Type == trigger.Event {
		if values[eventName], err = plain(start.Event); err != nil {
			return Result{}, catalog.Errorf(catalog.Invalid, "skill %q: event: %v", s.ID, err)
		}
	}
	recorded := maps.Clone(values) // the event too, since it is why the run happened
	if !e.claim(ctx, s.ID, start) {
		return Result{}, busyError{&catalog.Error{Class: catalog.Transient, Message: fmt.Sprintf("skill %q is %v", s.ID, ErrBusy)}}
	}
	defer e.release(s.ID)
	runner, err := e.host.Begin(ctx, gate.RunSpec{
		ID: start.Run, Skill: s.ID, Trigger: start.Trigger, Caller: start.Caller, Inputs: recorded, Uses: e.Uses(s), Progress: start.Progress,
		Untrusted: s.Unaccepted,
	})
	if err != nil {
		return Result{}, err
	}
	r := &run{host: e.host, skill: s, gate: runner, state: newState(s.reserved, values), inboxes: map[*call]*inbox{}, steps: []StepResult{}}
	if e.host.Began != nil {
		e.host.Began(s, runner.ID())
	}
	verdict, reason := r.executeOn(start.Premise)
	r.tellHost(verdict)
	return Result{
		Run: runner.ID(), Verdict: verdict, Reason: reason, Steps: r.steps, State: r.state.values,
		truncated: r.state.truncated([]string{stateName}) != "",
	}, nil
}

func (s *Skill) checkInputs(given map[string]any, host Host) (map[string]any, error) {
	checked, problems := schema.Check(s.inputs, given)
	if len(problems) > 0 {
		// A problem quotes only the start of a value, which could no longer be masked.
		if _, masked := schema.Check(s.inputs, host.maskTree(given)); len(masked) > 0 {
			problems = masked
		}
	}
	for i, p := range problems {
		problems[i] = schema.Problem{Message: "input " + p.Error()}
	}
	if err := value.Join(problems); err != nil {
		return nil, err
	}
	checked, err := plain(checked)
	inputs, _ := checked.(map[string]any)
	return inputs, err
}

// Uses lists the actions that s may call. It includes the actions of the skills that s runs. If a child took its own
// exclusive nodes later, two runs could each wait for what the other holds.
func (e *Engine) Uses(s *Skill) []string {
	var actions []string
	seen := map[string]bool{s.ID: true}
	for queue := []*Skill{s}; len(queue) > 0; queue = queue[1:] {
		actions = append(actions, queue[0].actions...)
		for _, named := range queue[0].children {
			id := named.id
			if seen[id] || e.host.Find == nil {
				continue
			}
			seen[id] = true
			if child, err := e.host.Find(id); err == nil {
				queue = append(queue, child)
			}
		}
	}
	slices.Sort(actions)
	return slices.Compact(actions)
}

// busyError is both [ErrBusy] and an error with a class.
type busyError struct{ classed *catalog.Error }

func (e busyError) Error() string { return e.classed.Error() }

func (e busyError) Unwrap() []error { return []error{ErrBusy, e.classed} }
