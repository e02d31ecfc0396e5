package core

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/evidence"
	"agentkit/core/gate"
	"agentkit/core/learn"
	"agentkit/core/library"
	"agentkit/core/skill"
	"agentkit/internal/value"
)

// PlannerKind is the kind of node that takes a goal.
const PlannerKind = "planner"

// roomForOutcome is what a task's report leaves for its answer and its skill.
const roomForOutcome = 4 << 20

// Do has the planner work a goal out. Whatever the planner says, the verdict comes from its trail.
func (o *owner) Do(ctx context.Context, task client.Task, progress func(gate.Event)) (outcome client.TaskOutcome, err error) {
	action, err := o.plannerAction(task.Planner)
	if err == nil && task.Save != "" {
		err = skill.CheckID(task.Save)
	}
	if err != nil {
		return outcome, catalog.Errorf(catalog.Invalid, "%v", err)
	}
	trail := new(gate.Trail)
	params := map[string]any{"goal": task.Goal, "learn": task.Save != ""}
	result, err := o.plan(ctx, ownerRun(progress), gate.Request{Action: action, Params: params, Trail: trail}, &outcome)
	if err != nil {
		return outcome, err
	}
	if task.Save != "" && result.Verdict == gate.Pass {
		finding, _ := trail.Finding().(skill.Finding)
		proposal, err := o.Save(ctx, lessonOf(task, trail.Entries(), finding))
		if outcome.Skill = &proposal; err != nil {
			outcome.Skill, outcome.NotSaved = nil, err.Error()
		}
	}
	outcome.Report, err = result.Report(o.gate.Secrets, maxReport-roomForOutcome)
	return outcome, err
}

// plan gives a planner its goal as a run of its own, and fills in the outcome's answer and usage.
// Its error is for a task that did not begin, which may have had a run all the same.
func (o *owner) plan(ctx context.Context, spec gate.RunSpec, request gate.Request, outcome *client.TaskOutcome) (skill.Result, error) {
	var spent sync.Mutex
	progress := spec.Progress
	params, _ := request.Params.(map[string]any)
	spec.Action, spec.Inputs = request.Action, map[string]any{"goal": params["goal"]}
	spec.Progress = func(event gate.Event) {
		if event.Thought != nil {
			spent.Lock()
			outcome.Usage.Tokens += event.Thought.Tokens
			spent.Unlock()
		}
		progress(event)
	}
	run, err := o.gate.Begin(ctx, spec)
	if err != nil {
		return skill.Result{}, err
	}
	request.Step, request.Vouched = evidence.GoalStep, true
	answer, callErr := run.Call(run.Context(), request)
	_ = json.Unmarshal(o.gate.Secrets.MaskJSON(answer), outcome) // there is none after an error

	finding, judged := request.Trail.Finding().(skill.Finding)
	result := skill.Recount(request.Trail.Entries())
	result.Run = run.ID()
	result.Verdict, result.Reason = run.End(verdictOf(finding, judged, callErr))
	if failure := catalog.Classify(callErr); failure != nil && failure.Class == catalog.Invalid && outcome.Usage.Tokens == 0 {
		return result, callErr // nothing began, as when no model is set
	}
	return result, nil
}

func verdictOf(finding skill.Finding, judged bool, err error) (gate.Verdict, string) {
	switch {
	case judged && finding.Verdict != gate.Pass:
		return finding.Verdict, finding.Reason
	case err != nil:
		return gate.Fail, err.Error()
	case !judged:
		return gate.Inconclusive, "no checks were run after the last change"
	}
	return gate.Pass, ""
}

func (o *owner) plannerAction(id string) (string, error) {
	var ids []string
	kinds := kindsOf(o.nodes.Flow())
	for _, each := range slices.Sorted(maps.Keys(kinds)) {
		if kinds[each] == PlannerKind && cmp.Or(id, each) == each {
			ids = append(ids, each)
		}
	}
	switch {
	case len(ids) > 1:
		return "", catalog.Errorf(catalog.Invalid, "the flow has several planners; pick %s with --planner", strings.Join(ids, " or "))
	case len(ids) == 1:
		return ids[0] + ".do", nil
	case id != "":
		return "", catalog.Errorf(catalog.Invalid, "the flow has no planner %q", id)
	}
	return "", catalog.Errorf(catalog.Invalid, "the running flow has no planner; add {id: planner, kind: planner} to its nodes, or stop it and use -f FILE")
}

func lessonOf(task client.Task, entries []gate.Entry, finding skill.Finding) learn.Lesson {
	view := func(text json.RawMessage) any {
		tree, _ := value.FromJSON(text).View() // nil where there is none
		return tree
	}
	claim := finding.Claim
	lesson := learn.Lesson{ID: task.Save, Goal: task.Goal, Inputs: claim.Inputs, Unneeded: claim.Unneeded}
	for _, e := range entries {
		if params, _ := e.Params.(map[string]any); e.Step != "" {
			lesson.Steps = append(lesson.Steps, learn.Step{
				ID: e.Step, Action: e.Action, Params: params, Secrets: e.Secrets, Result: view(e.Result), Failed: e.Err != nil, Changes: e.Changes,
			})
		}
	}
	for i, check := range claim.Checks {
		keys, _ := view(check).(map[string]any)
		lesson.Checks = append(lesson.Checks, learn.Check{Keys: keys, Result: view(finding.Evidence[i])})
	}
	for _, d := range claim.Decisions {
		lesson.Decisions = append(lesson.Decisions, learn.Decision(d))
	}
	return lesson
}

// Save turns a lesson into a skill, for the owner to accept.
func (o *owner) Save(_ context.Context, lesson learn.Lesson) (library.Proposal, error) {
	lesson.Goal = o.gate.Secrets.Mask(lesson.Goal)
	lesson.Inputs, _ = o.gate.Secrets.MaskTree(lesson.Inputs).(map[string]any)
	text, warnings, err := learn.Write(lesson, o.known())
	if err != nil {
		return library.Proposal{}, err
	}
	proposal, err := o.library.Propose(lesson.ID, text, "learned from: "+lesson.Goal)
	proposal.Warnings = append(warnings, proposal.Warnings...)
	return proposal, err
}
