package core

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/skill"
	"agentkit/core/task"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
	"agentkit/internal/value"
)

// remembered is how many earlier tasks of its context a planner is told of.
const remembered = 8

// work carries a task out.
type work = func(context.Context, *task.Job) task.Outcome

func (g guest) Start(ctx context.Context, request task.Request) (task.Task, error) {
	if err := request.Check(); err != nil {
		return task.Task{}, err
	}
	params, err := objectOf(request.Params)
	if err != nil {
		return task.Task{}, err
	}
	var do work
	switch {
	case request.Action != "":
		do = g.call(request, params)
	case request.Skill != "":
		do, err = g.skill(request, params)
	default:
		do, err = g.goal(request)
	}
	if err != nil {
		return task.Task{}, err
	}
	return g.owner.desk.Start(ctx, g.caller, request, do)
}

func objectOf(text json.RawMessage) (map[string]any, error) {
	if len(text) == 0 || string(text) == "null" {
		return map[string]any{}, nil
	}
	tree, err := value.FromJSON(text).View()
	object, ok := tree.(map[string]any)
	if err != nil || !ok {
		return nil, catalog.Errorf(catalog.Invalid, `parameters and inputs are a JSON object, such as {"state":true}`)
	}
	return object, nil
}

func (g guest) spec(job *task.Job) gate.RunSpec {
	return gate.RunSpec{ID: job.ID(), Trigger: g.via, Caller: g.caller, Progress: job.Progress}
}

func refused(err error) task.Outcome { return task.Outcome{Error: catalog.Classify(err)} }

// call leaves every check to the gate, so that a refusal is on record.
func (g guest) call(request task.Request, params map[string]any) work {
	return func(ctx context.Context, job *task.Job) task.Outcome {
		outcome, verdict, err := g.owner.call(ctx, g.spec(job), gate.Request{Action: request.Action, Params: params, Timeout: request.Timeout})
		if err != nil {
			return refused(err)
		}
		return task.Outcome{Verdict: verdict, Error: outcome.Error, Result: outcome.Result}
	}
}

// findSkill treats a skill that the owner has not accepted as absent.
func (g guest) findSkill(id string) (*skill.Skill, error) {
	if s, err := g.owner.library.Find(id); err == nil && !s.Unaccepted {
		return s, g.owner.permitSkill(g.caller, s, g.owner.catalog.Actions())
	}
	var ids []string
	for _, s := range g.owner.offerTo(g.caller).Skills {
		ids = append(ids, s.ID)
	}
	return nil, catalog.Errorf(catalog.Invalid, "there is no skill %q%s", id, suggest.Hint(id, ids))
}

func (g guest) skill(request task.Request, inputs map[string]any) (work, error) {
	_, err := g.findSkill(request.Skill)
	return func(ctx context.Context, job *task.Job) task.Outcome {
		s, err := g.findSkill(request.Skill) // it may have been edited while the task waited
		if err == nil && request.AskForInputs {
			err = askForInputs(ctx, job, s, inputs)
		}
		if err != nil {
			return refused(err)
		}
		result, err := g.owner.engine.Run(ctx, s, skill.Start{Run: job.ID(), Trigger: g.via, Caller: g.caller, Inputs: inputs, Progress: job.Progress})
		if err != nil {
			return refused(err)
		}
		outcome := concluded(result)
		if state, err := value.Of(result.State); err == nil {
			outcome.Result = g.owner.gate.Secrets.MaskJSON(state.Data)
		}
		return outcome
	}, err
}

// concluded takes the class of a failure from the last step that failed.
func concluded(result skill.Result) task.Outcome {
	outcome := task.Outcome{Verdict: result.Verdict}
	if result.Verdict == gate.Pass {
		return outcome
	}
	outcome.Error = &catalog.Error{Class: catalog.Unknown, Message: result.Reason}
	if result.Verdict == gate.Fail {
		outcome.Error.Class = catalog.Business
		for _, step := range result.Steps {
			if step.Error != nil && strings.Contains(result.Reason, step.Error.Message) {
				outcome.Error.Class = step.Error.Class
			}
		}
	}
	return outcome
}

func askForInputs(ctx context.Context, job *task.Job, s *skill.Skill, inputs map[string]any) error {
	for {
		missing := slices.DeleteFunc(slices.Clone(s.InputSchema().Required), func(name string) bool { return inputs[name] != nil })
		if len(missing) == 0 {
			return nil
		}
		text := fmt.Sprintf("Skill %s needs these inputs, as a JSON object: %s.", s.ID, strings.Join(missing, ", "))
		if len(missing) == 1 {
			text = strings.TrimSpace(fmt.Sprintf("Skill %s needs the input %s. %s", s.ID, missing[0], s.InputSchema().Properties[missing[0]].Description))
		}
		reply, err := job.Ask(ctx, task.Question{Text: text, Inputs: missing})
		if err != nil {
			return err
		}
		if len(reply.Params) == 0 && len(missing) == 1 {
			inputs[missing[0]] = schema.Plain(reply.Text)
			continue
		}
		given, _ := objectOf(json.RawMessage(cmp.Or(string(reply.Params), reply.Text))) // anything else is asked for again
		maps.Copy(inputs, given)
	}
}

func (g guest) goal(request task.Request) (work, error) {
	action, err := g.plannerAction(request.Planner)
	return func(ctx context.Context, job *task.Job) task.Outcome {
		params := map[string]any{"goal": request.Goal}
		if earlier := recall(job.Earlier(remembered)); len(earlier) > 0 {
			params["earlier"] = earlier
		}
		trail := &gate.Trail{Ask: func(ctx context.Context, question string, choices []string) (string, error) {
			reply, err := job.Ask(ctx, task.Question{Text: question, Choices: choices})
			return reply.Text, err
		}}
		var outcome client.TaskOutcome
		result, err := g.owner.plan(ctx, g.spec(job), gate.Request{Action: action, Params: params, Trail: trail}, &outcome)
		if err != nil && result.Run == "" {
			return refused(err)
		}
		ended := concluded(result)
		if err != nil {
			ended.Error = catalog.Classify(err)
		} else if result.Verdict == gate.Pass {
			ended.Answer = outcome.Answer
		}
		return ended
	}, err
}

// plannerAction chooses among the planners within the guest's scope.
func (g guest) plannerAction(id string) (string, error) {
	if id == "" {
		switch within := g.owner.offerTo(g.caller).Planners; len(within) {
		case 0:
			for each, kind := range kindsOf(g.owner.nodes.Flow()) {
				if kind == PlannerKind {
					return "", g.caller.Permit(each+".do", false)
				}
			}
			return "", catalog.Errorf(catalog.Invalid, "the flow has no planner, so it takes no goal; its owner can add {id: planner, kind: planner} to its nodes")
		case 1:
			id = within[0]
		default:
			return "", catalog.Errorf(catalog.Invalid, "the flow has several planners; name %s", strings.Join(within, " or "))
		}
	}
	action, err := g.owner.plannerAction(id)
	return action, cmp.Or(g.caller.Permit(id+".do", false), err)
}

// recall words earlier tasks for the parameter earlier of a planner's do.
func recall(tasks []task.Task) (earlier []any) {
	for _, t := range tasks {
		earlier = append(earlier, map[string]any{
			"goal": cmp.Or(t.Goal, "Run "+t.Skill+t.Action), "outcome": strings.TrimSpace(t.Summary + " " + t.Answer),
		})
	}
	return earlier
}
