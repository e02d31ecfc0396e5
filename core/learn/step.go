package learn

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/internal/schema"
	"agentkit/internal/value"
)

// A step is a call of the skill in the making, or a check, which may have no call.
// Its Params are what the skill must send for the recorded results.
type step struct {
	Step
	// id is its name in the skill, which is provisional until the dead ends are gone.
	id, title  string
	node, verb string
	screen     bool
	schema     *schema.Schema
	// written is Params with a [phrase] or a [formula] for each value that is not a literal.
	written map[string]any
	// conditions must all hold for the step to run.
	conditions []*decision
	// keys are those of a check, without its call.
	keys map[string]any

	// before and after are the screen's addresses around the step, where they are known.
	before, after string
	// ref is that of the element that it worked on, and derived says that the target was made from it.
	ref     string
	derived bool

	// A dead step goes, and a read too, unless a step that stays needs it.
	dead, kept bool
	needs      []*step
	// sources caches what [step.offers] returns, news those that the task had not itself
	// put there, and glimpses what [draft.shows] returns.
	sources, news []source
	glimpses      []*step
	warnings      []string
	// lost says why it cannot be written.
	lost string
}

func (s *step) warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(s.warnings, warning) {
		s.warnings = append(s.warnings, warning)
	}
}

func (s *step) is(verbs ...string) bool { return s.screen && slices.Contains(verbs, s.verb) }

// acts reports whether a step is there for what it does, and not for its result.
func (s *step) acts() bool { return s.Changes || s.node == "core" }

// at returns the part of a JSON-like tree at a path, or nil.
func at(tree any, path ...string) any {
	for _, key := range path {
		object, _ := tree.(map[string]any)
		tree = object[key]
	}
	return tree
}

func textAt(tree any, path ...string) string {
	text, _ := at(tree, path...).(string)
	return text
}

func sortedKeys(object map[string]any) []string { return slices.Sorted(maps.Keys(object)) }

// plain returns a copy of a tree, with the types that expressions work on.
func plain(tree any) (any, error) {
	data, err := json.Marshal(tree)
	if err != nil {
		return nil, err
	}
	return value.FromJSON(data).View()
}

func plainObject(tree map[string]any) (map[string]any, error) {
	copied, err := plain(tree)
	if object, ok := copied.(map[string]any); ok {
		return object, nil
	}
	return map[string]any{}, err
}

// read copies the lesson, which is the caller's, without its failures and the planner's housekeeping.
func (d *draft) read() (err error) {
	d.Goal = strings.ToValidUTF8(d.Goal, "\ufffd")
	if d.Inputs, err = plainObject(d.Inputs); err != nil {
		return fmt.Errorf("inputs: %w", err)
	}
	address := map[string]string{}
	for i, taken := range d.Steps {
		if taken.Failed || taken.Action == "core.verify" || taken.Action == "core.catalog" {
			continue
		}
		if taken.Params, err = plainObject(taken.Params); err == nil {
			taken.Result, err = plain(taken.Result)
		}
		if err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
		s := d.newStep(taken)
		s.before = address[s.node]
		if s.screen && (s.Changes || s.verb == "snapshot") {
			address[s.node] = textAt(s.Result, "url")
		}
		s.after = address[s.node]
		d.steps = append(d.steps, s)
	}
	for i, check := range d.Checks {
		keys, err := plainObject(check.Keys)
		if err == nil {
			check.Result, err = plain(check.Result)
		}
		if err != nil {
			return fmt.Errorf("check %d: %w", i+1, err)
		}
		d.checks = append(d.checks, d.newCheck(keys, check.Result))
	}
	return nil
}

func (d *draft) newStep(taken Step) *step {
	s := &step{Step: taken}
	s.id = fmt.Sprintf("step_%p", s)
	s.node, s.verb, _ = strings.Cut(s.Action, ".")
	// A node that has not declared itself is told by how it is called.
	s.screen = d.action(s.node+".snapshot") != nil || d.known.Kinds[s.node] == "browser" || at(s.Result, "perception") != nil
	if action := d.action(s.Action); action != nil {
		s.schema, _ = schema.Parse(string(action.Params)) // The loader reports what this hides.
	}
	return s
}

// newCheck takes element_exists for the find that it is short for.
func (d *draft) newCheck(keys map[string]any, result any) *step {
	call := Step{Action: textAt(keys, "action"), Result: result, Params: map[string]any{}}
	if params, ok := keys["params"].(map[string]any); ok {
		call.Params = params
	}
	if keys["type"] == "element_exists" {
		node := textAt(keys, "condition", "node")
		for _, action := range d.known.Actions {
			if screen, ok := strings.CutSuffix(action.Name, ".snapshot"); ok && node == "" {
				node = screen
			}
		}
		call.Action, call.Params = node+".find", map[string]any{"target": at(keys, "condition", "target")}
		if condition, _ := keys["condition"].(map[string]any); condition[chainKey] != nil {
			keys[chainKey] = condition[chainKey]
			delete(condition, chainKey)
		}
	}
	if keys[chainKey] != nil {
		call.Params[chainKey] = keys[chainKey]
		delete(keys, chainKey)
	}
	c := d.newStep(call)
	c.keys = keys
	delete(keys, "params")
	return c
}

func (d *draft) action(name string) *catalog.Action {
	if i := slices.IndexFunc(d.known.Actions, func(a catalog.Action) bool { return a.Name == name }); i >= 0 {
		return &d.known.Actions[i]
	}
	return nil
}

// stepNamed finds a step by its id in the lesson.
func (d *draft) stepNamed(id string) *step {
	for _, s := range d.steps {
		if s.ID == id && id != "" {
			return s
		}
	}
	return nil
}

// uses returns the steps whose results s reads.
func (s *step) uses() (steps []*step) {
	for _, f := range s.formulas() {
		steps = append(steps, f.steps()...)
	}
	return steps
}

// formulas returns every expression of a step, with its conditions.
func (s *step) formulas() []formula {
	all := slices.Concat(formulasIn(s.written), formulasIn(s.keys))
	for _, c := range s.conditions {
		all = append(all, c.test)
	}
	return all
}
