package planner

import (
	"context"
	"slices"
	"strings"
	"time"

	"agentkit/dataflow/node"
)

// A repair is a small task, whatever the config allows a goal.
const (
	repairSteps = 8
	repairTime  = 5 * time.Minute
)

type repairParams struct {
	Purpose string         `json:"purpose" doc:"What the skill is for"`
	Step    string         `json:"step" doc:"The step's id or name"`
	Action  string         `json:"action" required:"true" doc:"The screen's action that failed, such as browser.click"`
	Params  map[string]any `json:"params" doc:"Its parameters"`
	Error   string         `json:"error" doc:"Why it failed"`
}

type repairResult struct {
	Target  byRef  `json:"target" doc:"The element that the step means"`
	Dismiss *byRef `json:"dismiss,omitempty" doc:"A control to click first, such as a banner's close button"`
}

type byRef struct {
	Ref string `json:"ref"`
}

const repairInstructions = `A saved step no longer finds its element, since the screen has changed. Find the element that now serves the same purpose.
Elements have refs such as [e7]. Call choose with its ref. If none clearly serves, call give_up: a wrong element is worse than none.
` + dataRule

func (p *planner) repair(ctx context.Context, params repairParams) (result repairResult, _ error) {
	c := p.config
	c.MaxSteps, c.MaxTime = min(c.MaxSteps, repairSteps), min(c.MaxTime, repairTime)
	t, listed, err := p.begin(ctx, c)
	if err != nil {
		return result, err
	}
	screen, _, _ := strings.Cut(params.Action, ".")
	looks := slices.DeleteFunc(listed.tools(node.ID(ctx), c.Screenshots), func(t *tool) bool {
		return t.screen != screen || t.screen == "" || t.changes || !slices.Contains([]string{".snapshot", ".find", ".read", ".screenshot"}, t.Name[len(screen):])
	})
	choose := ownTool("choose", "Names the element that the step means.",
		`{"type":"object","properties":{"ref":{"type":"string"},"dismiss":{"type":"string",`+
			`"description":"Only if a banner or dialog covers it: the ref of the control that closes that"}},"required":["ref"]}`,
		func(ctx context.Context, args map[string]any) outcome { return result.choose(ctx, screen, args) })
	t.box = newToolbox(looks, "", choose, giveUpTool(node.Perception))
	t.instructions, t.ending = repairInstructions, choose.Name
	t.box.arrange(c.MaxPrompt)

	snapshot := t.box.lookup(screen + ".snapshot")
	if snapshot == nil {
		return result, node.Errorf(node.Invalid, "action: %q is not an action of a screen", params.Action)
	}
	value, err := node.Call[node.Value](ctx, snapshot.action, nil)
	if err != nil {
		return result, err
	}
	seen, _ := value.View() // it came as JSON
	declutter(seen)
	each := c.MaxPrompt / 40
	t.history.opening = joinLines(
		"The step:",
		wrap(joinLines("purpose: "+clip(params.Purpose, each), "step: "+clip(params.Step, each), "action: "+clip(params.Action, each),
			"params: "+clip(encode(params.Params), each), "error: "+clip(params.Error, each))),
		t.present(ctx, outcome{step: t.steps.name("screen"), head: "step screen: the screen now", body: render(seen)}, t.pageSize()))

	err = t.run(ctx)
	if node.ClassOf(err) == node.Business {
		err = node.Errorf(node.Perception, "no element was found: %v", err)
	}
	return result, err
}

// choose takes only refs that are on the screen.
func (r *repairResult) choose(ctx context.Context, screen string, args map[string]any) outcome {
	target, dismiss := refIn(args["ref"]), refIn(args["dismiss"])
	if target == dismiss && isRef(target) {
		return mistake("ref is the step's own element, and dismiss another that closes what covers it. Leave dismiss out if nothing does")
	}
	refs := []string{target}
	if dismiss != "" {
		refs = append(refs, dismiss)
	}
	for _, ref := range refs {
		if !isRef(ref) {
			return mistake("give a ref as the screen shows it, such as e7")
		}
		if _, err := node.Call[node.Value](ctx, screen+".read", map[string]any{"target": byRef{ref}}); err != nil {
			return outcome{failed: true, head: "that element cannot be chosen", body: err.Error()}
		}
	}
	if r.Target.Ref = target; dismiss != "" {
		r.Dismiss = &byRef{dismiss}
	}
	return outcome{done: true}
}

func refIn(v any) string {
	if target, ok := v.(map[string]any); ok {
		v = target["ref"]
	}
	return strings.Trim(textOf(v), "[] ")
}
