package skill

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/internal/secret"
)

// maxConsulted is how many steps of one run the planner may be asked about.
const maxConsulted = 3

// The values of [StepResult.Healed].
const (
	byAlternatives = "alternatives"
	byPlanner      = "planner"
)

// healing is what a run has done about elements that were not where its skill says.
type healing struct {
	// repairs holds at most one for each step, in the order of the run.
	repairs   []*repair
	consulted []*step
	// shielded is set inside a block that deals with a failure itself.
	shielded bool
	// needsPerson is the failure that nothing could heal, or "".
	needsPerson string
}

// A repair is what made a step work.
type repair struct {
	step *step
	how  string
	// targets holds the new value of the parameters "target" and "to".
	targets map[string]map[string]any
	// dismiss is the target of a control that had to be clicked first, or nil.
	dismiss map[string]any
}

// sighting is what a screen's result says of an element.
type sighting struct {
	Locator      map[string]any `json:"locator"`
	Alternatives []any          `json:"alternatives"`
	Recovered    bool           `json:"recovered"`
}

// sightingsIn returns the elements of a result, by the parameter that named each.
func sightingsIn(result json.RawMessage) map[string]sighting {
	var parts struct {
		sighting
		Element *sighting `json:"element"`
		To      sighting  `json:"to"`
	}
	_ = json.Unmarshal(result, &parts) // A result of another shape shows no element.
	return map[string]sighting{"target": *cmp.Or(parts.Element, &parts.sighting), "to": parts.To}
}

// target returns nil if there is no locator.
func (s sighting) target() map[string]any {
	target := maps.Clone(s.Locator)
	if target != nil && len(s.Alternatives) > 0 {
		target["alternatives"] = s.Alternatives
	}
	return target
}

func (c *call) hasAlternatives() bool {
	return descend(c.params, place{"target", "alternatives"}) != nil || descend(c.params, place{"to", "alternatives"}) != nil
}

// seeksElement leaves out a call that is there to find certain words, as a wait is.
// Any other element in their place would turn a failure into a pass.
func (c *call) seeksElement() bool {
	worded := descend(c.params, place{"target", "text"}) != nil || descend(c.params, place{"target", "contains"}) != nil
	return c.params["target"] != nil && !strings.HasSuffix(c.action, ".wait") && (!worded || !strings.HasSuffix(c.action, ".read"))
}

func (s *step) handlesFailure() bool { return s.expect != "" || s.onError != onAbort }

// heal takes the answer of a step's call. It notes a recovery by alternatives, and after
// a failure on perception it may repeat the call on an element that the planner picks.
func (r *run) heal(ctx context.Context, s *step, confirm bool, got answer) answer {
	f := got.failure
	if f == nil && s.call.hasAlternatives() {
		return r.noteRepair(&repair{step: s, how: byAlternatives}, got)
	}
	if f == nil || f.final || f.own || f.err.Class != catalog.Perception || !s.call.seeksElement() ||
		s.handlesFailure() || r.healing.shielded || !r.skill.Heal && !r.skill.hasAlternatives {
		return got
	}
	again, err := r.repeatRepaired(ctx, s, gate.Request{Step: s.id, Attempt: got.attempts + 1, Confirm: confirm, Untrusted: true}, f)
	switch {
	case ctx.Err() != nil && err != nil:
		got.failure = cancelled(ctx, s.id)
		return got
	case err != nil:
		f.err = &catalog.Error{Class: catalog.Perception, Message: fmt.Sprintf("%s; not healed: %v", f.err.Message, err)}
	default:
		got = again
	}
	if got.failure != nil && ctx.Err() == nil && r.healing.needsPerson == "" {
		r.healing.needsPerson = got.failure.String()
	}
	return got
}

// repeatRepaired returns an error if the step is still not done, and nothing is in doubt.
func (r *run) repeatRepaired(ctx context.Context, s *step, request gate.Request, f *failure) (answer, error) {
	advice, err := r.advise(ctx, s, f)
	if err != nil {
		return answer{}, err
	}
	fix := &repair{step: s, how: byPlanner}
	if advice.Dismiss != nil {
		first := request
		first.Step, first.Attempt = s.id+"/dismiss", 1
		got := r.call(ctx, &call{action: screenOf(s.call) + ".click", params: map[string]any{"target": advice.Dismiss}}, first)
		if got.failure != nil && got.failure.final {
			return got, nil
		} else if got.failure != nil {
			return got, fmt.Errorf("the planner's click on what is in the way failed: %s", got.failure.err.Message)
		}
		fix.dismiss = sightingsIn(got.result)["target"].target()
	}
	repaired := *s.call
	repaired.params = maps.Clone(repaired.params)
	repaired.params["target"] = advice.Target
	got := r.call(ctx, &repaired, request)
	switch f := got.failure; {
	case f == nil:
		return r.noteRepair(fix, got), nil
	case f.final, f.err.Class == catalog.Business, f.err.Class == catalog.Unknown:
		return got, nil // It may have been done, which an error of perception would deny.
	}
	return got, fmt.Errorf("the planner's choice failed too: %s", got.failure.err.Message)
}

// advice is the result of the planner's repair.
type advice struct {
	Target  map[string]any `json:"target"`
	Dismiss map[string]any `json:"dismiss"`
}

// advise asks the planner about a step once. Later rounds of a block use what came of that.
func (r *run) advise(ctx context.Context, s *step, f *failure) (advice, error) {
	if !r.skill.Heal {
		return advice{}, errors.New(`the planner is asked only for a skill with "heal: true"`)
	}
	if slices.Contains(r.healing.consulted, s) {
		if fix := r.healing.repairOf(s); fix != nil && fix.targets["target"] != nil && !holdsTemplate(s.call.params["target"]) {
			return advice{Target: fix.targets["target"]}, nil
		}
		return advice{}, errors.New("the planner was asked about this step already")
	}
	planner := r.host.planner()
	if planner == "" {
		return advice{}, errors.New("the flow has no node of kind planner")
	} else if len(r.healing.consulted) == maxConsulted {
		return advice{}, fmt.Errorf("the planner is asked about at most %d steps of a run", maxConsulted)
	}
	r.healing.consulted = append(r.healing.consulted, s)

	params, err := render(place{"params"}, s.call.params, s.call.paramSchema, r.state.vars())
	if err == nil {
		shown, _ := secret.Show(params) // which leaves a secret as its name
		params, err = plain(shown)
	}
	if err != nil {
		return advice{}, err
	}
	question := map[string]any{
		"purpose": strings.TrimSpace(cmp.Or(r.skill.Description, r.skill.Name) + "\n" + s.about),
		"step":    s.id, "action": s.call.action, "params": params, "error": f.err.Message,
	}
	result, err := r.gate.Call(ctx, gate.Request{
		Step: s.id + "/repair", Action: planner + ".repair", Params: r.host.maskTree(question), Attempt: 1, ReadOnly: true,
	})
	if err != nil {
		return advice{}, fmt.Errorf("%s.repair: %s", planner, catalog.Classify(err).Message)
	}
	var given advice
	if json.Unmarshal(result, &given) != nil || len(given.Target) == 0 {
		return advice{}, fmt.Errorf("%s.repair gave no target", planner)
	}
	return given, nil
}

// planner returns the first node of that kind, or "".
func (h Host) planner() string {
	if h.Known == nil {
		return ""
	}
	kinds := h.Known().Kinds
	for _, id := range slices.Sorted(maps.Keys(kinds)) {
		if kinds[id] == "planner" {
			return id
		}
	}
	return ""
}

func screenOf(c *call) string {
	node, _, _ := strings.Cut(c.action, ".")
	return node
}

// noteRepair completes a repair from the result of its call, unless that needed none.
func (r *run) noteRepair(fix *repair, got answer) answer {
	fix.targets = map[string]map[string]any{}
	for key, seen := range sightingsIn(got.result) {
		if seen.Recovered || key == "target" && fix.how == byPlanner {
			fix.targets[key] = seen.target()
		}
	}
	if len(fix.targets) == 0 {
		return got
	}
	got.healed = fix.how
	r.gate.Note(fix.step.id+"/healed", "", map[string]any{"by": fix.how}, nil)
	if earlier := r.healing.repairOf(fix.step); earlier == nil {
		r.healing.repairs = append(r.healing.repairs, fix)
	} else if earlier.how != fix.how && fix.how == byPlanner {
		*earlier = *fix
	}
	return got
}

func (h *healing) repairOf(s *step) *repair {
	if i := slices.IndexFunc(h.repairs, func(fix *repair) bool { return fix.step == s }); i >= 0 {
		return h.repairs[i]
	}
	return nil
}

// tellHost passes on what healing came to, once the run has its verdict.
func (r *run) tellHost(verdict gate.Verdict) {
	passed, needsPerson := verdict == gate.Pass, ""
	if !passed {
		needsPerson = r.host.mask(r.healing.needsPerson)
	}
	if r.host.Ended != nil {
		r.host.Ended(r.skill, passed, needsPerson)
	}
	if passed && len(r.healing.repairs) > 0 && r.host.Repaired != nil && r.host.Known != nil {
		if text, why := r.repairedText(); text != "" {
			r.host.Repaired(r.skill, []byte(text), why)
		}
	}
}
