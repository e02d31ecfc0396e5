package skill

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/dataflow/graph"
	"agentkit/internal/expr"
	"agentkit/internal/schema"
)

// Claim is what a model says when it has finished. All but its checks serve only to learn a skill.
type Claim struct {
	Checks    []json.RawMessage `json:"checks" required:"true" doc:"Success criteria, which may read earlier steps by id."`
	Decisions []Decision        `json:"decisions" doc:"Which steps were taken because of what was read."`
	Inputs    map[string]any    `json:"inputs" doc:"Values from the goal, by name."`
	Unneeded  []string          `json:"unneeded" doc:"Steps that were dead ends."`
}

// Decision says that some steps were taken because a condition held.
type Decision struct {
	If    string   `json:"if" required:"true"`
	Steps []string `json:"steps"`
}

// Finding is the engine's word on a [Claim].
type Finding struct {
	Verdict gate.Verdict `json:"verdict"`
	Reason  string       `json:"reason"`
	Claim   Claim        `json:"-"`
	// Evidence holds what each check read, or nil.
	Evidence []json.RawMessage `json:"-"`
}

// A task is a model's trail, as the state of a skill that had taken the same steps.
type task struct {
	entries []gate.Entry
	actions []catalog.Action
	state   *state
}

func newTask(entries []gate.Entry, actions []catalog.Action) *task {
	reserved := map[string]bool{secretName: true, stateName: true}
	for _, e := range entries {
		reserved[e.Step] = true
	}
	t := &task{entries, actions, newState(reserved, map[string]any{})}
	for _, e := range entries {
		if e.Step != "" && e.Result != nil {
			_ = t.state.store(e.Step, e.Result) // what does not fit is missing evidence
		}
	}
	return t
}

func (e *Engine) serveVerify(ctx context.Context, claim Claim) (Finding, error) {
	trail, runner := gate.TaskOf(ctx)
	if trail == nil {
		return Finding{}, catalog.Errorf(catalog.Invalid, "only a planner has a task to verify; in a skill, write success_criteria")
	}
	known := e.host.Known()
	t := newTask(trail.Entries(), known.Actions)
	trail.Judge(len(t.entries), nil)
	finding, err := t.verify(ctx, e.host, runner, claim, known)
	if err == nil {
		trail.Judge(len(t.entries), finding)
	}
	return finding, err
}

func (t *task) verify(ctx context.Context, host Host, runner gate.Runner, claim Claim, known Known) (Finding, error) {
	checks, err := t.load(claim, known)
	if err != nil {
		return Finding{}, catalog.Errorf(catalog.Invalid, "%v", err)
	}
	reads := &witness{Runner: runner, seen: map[string]json.RawMessage{}}
	r := &run{host: host, skill: checks, gate: reads, state: t.state}
	result := r.judge(ctx).worse(t.unmended()).worse(t.unchecked(checks.criteria))
	finding := Finding{Verdict: result.verdict, Reason: result.reason, Claim: claim}
	for i := range checks.criteria {
		finding.Evidence = append(finding.Evidence, reads.seen[criterionLabel(i)])
	}
	return finding, nil
}

// witness keeps what the checks read.
type witness struct {
	gate.Runner
	seen map[string]json.RawMessage
}

func (w *witness) Call(ctx context.Context, request gate.Request) (json.RawMessage, error) {
	result, err := w.Runner.Call(ctx, request)
	w.seen[request.Step] = result
	return result, err
}

// load reads a claim's checks as the criteria of a skill, and tests its decisions.
func (t *task) load(claim Claim, known Known) (*Skill, error) {
	l := &loader{
		report: report{wrong: map[string]bool{}}, known: known, skill: &Skill{reserved: maps.Clone(t.state.reserved)},
		names: names{types: map[string]*schema.Schema{}}, schemas: map[reflect.Type]*schema.Schema{},
	}
	types := map[string]*schema.Schema{}
	for _, e := range t.entries {
		if e.Step == "" || e.Err != nil {
			continue
		}
		if types[e.Action] == nil {
			action, _ := findAction(t.actions, e.Action)
			types[e.Action] = parseSchema(action.Result)
		}
		l.names.types[e.Step] = types[e.Action]
		l.mergeFields(types[e.Action])
	}
	var trees []any
	for i, check := range claim.Checks {
		tree, err := view(check)
		if keys, _ := tree.(map[string]any); err != nil || keys["if"] != nil || strings.Contains(jsonText(keys["params"]), "{{") {
			return nil, fmt.Errorf("check %d: write its values out, with no if and no {{ }}", i+1)
		}
		if action, _ := tree.(map[string]any); nodeOf(fmt.Sprint(action["action"])) == graph.Core && action["action"] != waitAction && action["action"] != latestAction {
			return nil, fmt.Errorf("check %d: a check reads a node, and %s does not", i+1, action["action"])
		}
		trees = append(trees, tree)
	}
	if l.readCriteria(trees); len(trees) == 0 {
		return nil, errors.New("name at least one check")
	}
	for i, d := range claim.Decisions {
		t.weighDecision(l, place{"decisions"}.item(i), d, claim.Unneeded)
	}
	if i := slices.IndexFunc(l.problems, func(p Problem) bool { return !p.Warning }); i >= 0 {
		return nil, errors.New(strings.Replace(l.problems[i].Message, "success_criteria", "checks", 1))
	}
	for i, c := range l.skill.criteria {
		if c.kind == byMedia {
			return nil, fmt.Errorf("check %d: write it as {action: %s, condition: result.playing}", i+1, c.call.action)
		}
		if !c.readsEvidence() {
			return nil, fmt.Errorf("check %d reads nothing, so it proves nothing: test a step's result, or that of the check's own action", i+1)
		}
	}
	return l.skill, nil
}

func (t *task) weighDecision(l *loader, at place, d Decision, unneeded []string) {
	program := l.compile(at.in("if"), d.If, expr.CompileCondition)
	if program == nil {
		return
	}
	if holds, err := program.Test(t.state.vars()); err != nil || !holds || len(program.Uses()) == 0 {
		l.errorf(at.in("if"), "it must read a step's result, and be true of what was read")
	}
	for _, id := range d.Steps {
		switch taken := t.index(id); {
		case taken < 0:
			l.errorf(at.in("steps"), "there is no step %s", quoteID(id))
		case t.entries[taken].Err != nil || t.entries[taken].Changes && slices.Contains(unneeded, id):
			l.errorf(at.in("steps"), "step %s failed or is called unneeded: name the step that did the work", quoteID(id))
		case slices.ContainsFunc(program.Uses(), func(name string) bool { return t.index(t.stepOf(name)) >= taken }):
			l.errorf(at.in("steps"), "step %s does not come after what the condition reads", quoteID(id))
		}
	}
}

func (c *criterion) readsEvidence() bool {
	switch c.kind {
	case byElement, byPerson:
		return true
	case byAction:
		return slices.ContainsFunc(c.condition.Uses(), func(name string) bool { return name == resultName || slices.Contains(c.fields, name) })
	}
	return len(c.condition.Uses()) > 0
}

func (t *task) index(step string) int {
	return slices.IndexFunc(t.entries, func(e gate.Entry) bool { return e.Step == step && step != "" })
}

// stepOf returns the step that a variable is, or is a field of.
func (t *task) stepOf(name string) string {
	if step, merged := t.state.from[name]; merged {
		return step
	}
	return name
}

func nodeOf(action string) string {
	id, _, _ := strings.Cut(action, ".")
	return id
}

// Recount returns the steps and state of a model's trail, as a skill's run would report them.
func Recount(entries []gate.Entry) Result {
	result := Result{Steps: []StepResult{}, State: newTask(entries, nil).state.values}
	for _, e := range entries {
		if e.Step == "" {
			continue // the planner's own housekeeping
		}
		step := StepResult{StepID: e.Step, Action: e.Action, OK: e.Err == nil, Outcome: journal.OK, Attempts: 1, Output: e.Result, Error: e.Err}
		if e.Err != nil {
			if step.Outcome = journal.Failed; e.Err.Class == catalog.Unknown {
				step.Outcome = journal.Unknown
			}
		}
		result.Steps = append(result.Steps, step)
	}
	return result
}
