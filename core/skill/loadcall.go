package skill

import (
	"maps"
	"slices"
	"strings"
	"time"

	"agentkit/core/catalog"
	"agentkit/dataflow/graph"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

// readCall returns a call and the type of its result.
func (l *loader) readCall(at place, keys map[string]any, spec callSpec) (*call, *schema.Schema) {
	c, result := l.beginCall(at, keys, spec)
	params, ok := keys["params"].(map[string]any)
	if !ok && keys["params"] != nil {
		l.errorf(at.in("params"), "expected keys and values, as in {state: true}")
		return c, result
	}
	l.readParams(at.in("params"), c, params, c.paramSchema != nil && (ok || !l.misspelt(at, keys, "params")))
	l.readChain(at, keys, c)
	return c, result
}

// beginCall is [loader.readCall] without the parameters.
func (l *loader) beginCall(at place, keys map[string]any, spec callSpec) (*call, *schema.Schema) {
	name, ok := l.realAction(at.in("action"), spec.Action)
	c := &call{action: name, conditions: map[string]*condition{}}
	if timeout := l.inEitherUnit(at, "timeout", spec.Timeout, spec.TimeoutMS); timeout != nil {
		if c.timeout = time.Duration(*timeout); c.timeout == 0 {
			l.errorf(at.in("timeout"), "must be more than 0")
		}
	}
	var result *schema.Schema
	if ok {
		c.paramSchema, result = l.readAction(at, keys, c.action)
	}
	l.skill.actions = append(l.skill.actions, c.action)
	return c, result
}

func (l *loader) readParams(at place, c *call, params map[string]any, check bool) {
	noSecrets := ""
	if strings.HasPrefix(c.action, graph.Core+".") {
		noSecrets = "the actions of core take no secrets"
	}
	c.params = l.readCoreParams(at, c, params)
	for _, key := range slices.Sorted(maps.Keys(params)) {
		if _, done := c.params[key]; !done {
			c.params[key] = l.parseTemplates(at.in(key), params[key], fieldOf(c.paramSchema, key), noSecrets)
		}
	}
	if check {
		l.checkParams(at, c, params)
	}
}

// readAction returns the types of an action's parameters and result, or nil for
// what is not known.
func (l *loader) readAction(entry place, keys map[string]any, name string) (params, result *schema.Schema) {
	at := entry.in("action")
	node, _, dotted := strings.Cut(name, ".")
	action, found := findAction(l.known.Actions, name)
	switch {
	case found:
		return parseSchema(action.Params), parseSchema(action.Result)
	case name == "":
		if !l.misspelt(entry, keys, "action") && !l.misspelt(entry, keys, "steps") {
			l.errorf(at, "required but not set")
		}
	case dotted && !strings.HasSuffix(name, ".") && slices.Contains(l.known.Unchecked, node):
		return nil, nil
	default:
		var all, ofNode []string
		for _, known := range l.known.Actions {
			if all = append(all, known.Name); strings.HasPrefix(known.Name, node+".") {
				ofNode = append(ofNode, known.Name)
			}
		}
		if ofNode != nil {
			all = ofNode
		}
		l.errorf(at, "unknown action %s%s", quoteID(name), suggest.Hint(name, all))
		if meant, near := suggest.Nearest(name, all); near {
			action, _ = findAction(l.known.Actions, meant)
			return nil, parseSchema(action.Result)
		}
	}
	// Any field of the step passes, but a mistake in a later step's variable is still found.
	return nil, &schema.Schema{Type: "object", AdditionalProperties: &schema.Schema{Not: &schema.Schema{}}}
}

func findAction(actions []catalog.Action, name string) (catalog.Action, bool) {
	if i := slices.IndexFunc(actions, func(a catalog.Action) bool { return a.Name == name }); i >= 0 {
		return actions[i], true
	}
	return catalog.Action{}, false
}

// parseSchema leaves a schema that cannot be read to the gate, which refuses the call.
func parseSchema(text []byte) *schema.Schema {
	s, err := schema.Parse(string(text))
	if err != nil {
		return &schema.Schema{}
	}
	return s
}

// readCoreParams checks what the schemas of core's actions cannot say. It returns
// the parameters that are not templates: filling in an expression would let a value run as code.
func (l *loader) readCoreParams(at place, c *call, params map[string]any) map[string]any {
	literal := map[string]any{}
	conditions := func(keys ...string) {
		for _, key := range keys {
			if source, isText := textOf(params[key]); isText {
				c.conditions[key] = l.condition(at.in(key), source)
				literal[key] = c.conditions[key].text
			}
		}
	}
	switch c.action {
	case assertAction:
		conditions("that")
	case waitAction:
		outer := l.names
		l.names = outer.clone()
		l.names.types[valueName] = nil
		conditions("until", "fail_on")
		l.names = outer
		l.readWait(at, c, params)
	case latestAction:
		if source, isText := textOf(params["source"]); isText && !hasTemplate(source) {
			l.checkSource(at.in("source"), source)
		}
	case skillAction:
		l.readChild(at, params)
	}
	return literal
}

func (l *loader) readWait(at place, c *call, params map[string]any) {
	source, isText := textOf(params["source"])
	if isText && !hasTemplate(source) {
		l.checkSource(at.in("source"), source)
	}
	since, isText := textOf(params["since"])
	switch earlier := l.begun[since]; {
	case !isText:
	case hasTemplate(source):
		l.errorf(at.in("source"), "with since, listening starts before this step, so the source cannot be a template")
	case earlier != nil:
		c.source, earlier.waits = source, append(earlier.waits, c)
	case l.stepIDs[since] != nil:
		l.errorf(at.in("since"), "step %s does not come before this one", quoteID(since))
	default:
		l.errorf(at.in("since"), "unknown step %s%s", quoteID(since), suggest.Hint(since, slices.Sorted(maps.Keys(l.begun))))
	}
}

// checkParams checks all but the values that only a run can know.
func (l *loader) checkParams(at place, c *call, written map[string]any) {
	_, problems := schema.Check(c.paramSchema, written)
	l.errors(at, slices.DeleteFunc(problems, func(p schema.Problem) bool {
		if strings.HasPrefix(p.Message, "unknown key") {
			return false
		}
		// A problem with no path comes from a keyword that looks at the whole.
		part := descend(c.params, p.Path)
		return isTemplate(part) || len(p.Path) == 0 && holdsTemplate(part)
	}))
}
