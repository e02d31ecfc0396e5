package skill

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"agentkit/core/catalog"
	"agentkit/internal/expr"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

const defaultDelay = time.Second

var errorClasses = []string{"invalid", "denied", "transient", "business", "perception", "fatal", "unknown"}

func (l *loader) readSteps(at place, tree any, depth int) []*step {
	entries, _ := tree.([]any)
	switch {
	case len(entries) == 0:
		l.errorf(at, `expected a list of at least one step, each starting with "- step_id:"`)
	case depth > maxNesting:
		l.errorf(at, "blocks are nested more than %d deep", maxNesting)
		return nil
	}
	var steps []*step
	for i, entry := range entries {
		if keys, ok := entry.(map[string]any); !ok {
			l.errorf(at.item(i), "expected a step, such as {step_id: read, action: sensor.read}")
		} else if !l.isFull() {
			steps = append(steps, l.readStep(at.item(i), keys, depth))
		}
	}
	return steps
}

func (l *loader) readStep(at place, keys map[string]any, depth int) *step {
	spec := decode[stepSpec](l, at, keys)
	s := &step{id: spec.StepID, confirm: spec.Confirm, retry: l.readRetry(at.in("retry_policy"), spec.RetryPolicy)}
	s.about, s.at, s.order = strings.TrimSpace(spec.Name+" "+spec.Description), at, len(l.begun)
	l.checkStepID(at, keys, s.id)
	if keys["if"] != nil {
		s.condition = l.condition(at.in("if"), spec.If)
	}
	var result *schema.Schema
	if _, isBlock := keys["steps"]; isBlock {
		l.refuse(at, keys, "a block has only steps: move this to one of them", "action", "params", "timeout", "timeout_ms", "retry_policy", chainKey)
		l.begun[s.id] = s
		s.block, result = l.readBlock(at, keys, spec, depth)
	} else {
		l.refuse(at, keys, `this belongs to a block, which lists what it repeats under "steps:"`, "for_each", "as", "until", "max", "results")
		s.call, result = l.readCall(at, keys, spec.callSpec)
		l.begun[s.id] = s
		l.skill.hasAlternatives = l.skill.hasAlternatives || s.call.hasAlternatives()
	}
	if s.expect = l.readExpected(at.in("expect_error"), keys["expect_error"]); s.expect != "" {
		result = objectOf(map[string]*schema.Schema{errorName: errorSchema()})
	}
	if s.onError = cmp.Or(spec.OnError, onAbort); s.onError != onAbort || keys["fallback_action"] != nil {
		l.merge(errorName, errorSchema())
	}
	results := append([]*schema.Schema{result}, l.readFallback(at, keys, s)...)
	for _, one := range results {
		l.mergeFields(one)
		result = either(result, one)
	}
	if s.id != "" {
		l.names.types[s.id] = result
	}
	return s
}

func (l *loader) checkStepID(entry place, keys map[string]any, id string) {
	at := entry.in("step_id")
	if _, isText := textOf(keys["step_id"]); !isText {
		return
	}
	l.checkName(at, id)
	if first := l.stepIDs[id]; first != nil && !slices.Equal(first, entry) {
		l.errorf(at, "the step on line %d has this id too: give each its own", l.doc.Line(first...))
	} else if l.skill.inputs.Properties[id] != nil {
		l.errorf(at, "an input has this name too: rename one of the two")
	}
}

func (l *loader) refuse(at place, keys map[string]any, reason string, refused ...string) {
	for _, key := range refused {
		if keys[key] != nil {
			l.errorf(at.in(key), "%s", reason)
		}
	}
}

// misspelt reports whether a key that was refused seems to mean the given one.
func (l *loader) misspelt(at place, keys map[string]any, meant string) bool {
	for key := range keys {
		word, _, _ := strings.Cut(key, ":")
		if _, near := suggest.Nearest(word, []string{meant}); near && l.wrong[at.in(key).key()] {
			return true
		}
	}
	return false
}

// readRetry returns a policy whose Delay is set.
func (l *loader) readRetry(at place, spec *retrySpec) retrySpec {
	if spec == nil {
		spec = &retrySpec{MaxAttempts: 1}
	}
	spec.Delay = cmp.Or(l.inEitherUnit(at, "delay", spec.Delay, spec.DelayMS), new(duration(defaultDelay)))
	return *spec
}

// inEitherUnit reads a duration that may be given under key or under key_ms.
func (l *loader) inEitherUnit(at place, key string, given *duration, milliseconds *int) *duration {
	if milliseconds == nil {
		return given
	}
	if given != nil {
		l.errorf(at.in(key+"_ms"), "%s is set too: keep one of the two", key)
	}
	return new(duration(time.Duration(*milliseconds) * time.Millisecond))
}

func (l *loader) readExpected(at place, tree any) catalog.Class {
	if tree == nil {
		return ""
	}
	if expected, problems := schema.Check(&schema.Schema{Type: "boolean"}, tree); problems == nil {
		if expected == true {
			return anyClass
		}
		return ""
	}
	class, _ := textOf(tree)
	if !slices.Contains(errorClasses, class) {
		l.errorf(at, "expected true or an error class%s", suggest.Hint(class, append([]string{"true"}, errorClasses...)))
	}
	return catalog.Class(cmp.Or(class, string(anyClass)))
}

// readFallback returns the type of the fallback's result, if the step has one.
func (l *loader) readFallback(entry place, keys map[string]any, s *step) []*schema.Schema {
	at, tree := entry.in("fallback_action"), keys["fallback_action"]
	if tree == nil {
		if s.onError == onFallback && !l.misspelt(entry, keys, "fallback_action") {
			l.errorf(entry.in("on_error"), "fallback needs a fallback_action, as in {action: notify.send, params: {text: failed}}")
		}
		return nil
	}
	if s.onError != onFallback && !l.misspelt(entry, keys, "on_error") {
		l.errorf(at, `this would never run: add "on_error: fallback"`)
	}
	if action, isText := textOf(tree); isText {
		tree = map[string]any{"action": action}
	}
	spec := decode[callSpec](l, at, tree)
	fallback, ok := tree.(map[string]any)
	if !ok {
		return nil
	}
	var result *schema.Schema
	s.fallback, result = l.readCall(at, fallback, spec)
	return []*schema.Schema{result}
}

func (l *loader) readBlock(at place, keys map[string]any, spec stepSpec, depth int) (*block, *schema.Schema) {
	b := &block{max: spec.Max}
	switch {
	case keys["for_each"] != nil:
		l.refuse(at, keys, "a block has either for_each, or until with max", "until", "max")
		defer l.readForEach(at, keys["for_each"], cmp.Or(spec.As, "item"), b)()
	case !l.misspelt(at, keys, "for_each"):
		l.refuse(at, keys, "this names the item of a for_each, and the block has none", "as")
	case spec.As != "":
		l.names.types[spec.As] = nil
	}
	if keys["until"] != nil {
		l.carryOver(keys["steps"])
	}
	b.steps = l.readSteps(at.in("steps"), keys["steps"], depth+1)
	if keys["until"] != nil {
		b.until = l.condition(at.in("until"), spec.Until)
		if keys["max"] == nil && !l.misspelt(at, keys, "max") {
			l.errorf(at.in("until"), "needs max, the most times that the block may run")
		}
	} else if !l.misspelt(at, keys, "until") {
		l.refuse(at, keys, "this bounds an until, and the block has none", "max")
	}
	if keys["results"] != nil {
		b.collect = l.compile(at.in("results"), spec.Results, expr.Compile)
	}
	return b, objectOf(map[string]*schema.Schema{resultsName: {Type: "array"}, truncatedName: {Type: "boolean"}})
}

// carryOver lets a round read the results of the round before, as paging must.
func (l *loader) carryOver(steps any) {
	entries, _ := steps.([]any)
	for _, entry := range entries {
		if id, _ := textOf(descend(entry, place{"step_id"})); id != "" {
			l.names.types[id] = nil
		}
	}
}

// readForEach brings the item's variable into scope, until leave is called.
func (l *loader) readForEach(entry place, tree any, as string, b *block) (leave func()) {
	at := entry.in("for_each")
	var item *schema.Schema
	if source, isText := textOf(tree); isText {
		program := l.compile(at, source, expr.Compile)
		if program != nil && !schema.Untyped(program.Schema()) {
			l.errorf(at, "expected a list, but this gives a %s", schema.Name(program.Schema()))
		}
		if list := l.typeOfPath(unbrace(source)); list != nil && list.Type == "array" {
			item = list.Items
		} else if list != nil && list.Type == "object" {
			l.errorf(at, "expected a list, but this gives an object%s", suggest.Hint("", schema.Fields(list)))
		}
		b.items = program
	} else if _, isList := tree.([]any); isList {
		b.items = l.parseTemplates(at, tree, nil, "a secret cannot be kept in the run's state")
	} else {
		l.errorf(at, "expected a list, or an expression that gives one")
	}

	b.as = as
	l.checkName(entry.in("as"), as)
	taken := l.skill.reserved[as]
	if taken {
		l.errorf(entry.in("as"), "an input, a step or an outer block's item is called %s: choose another name", quoteID(as))
	}
	hidden, wasSet := l.names.types[as]
	l.skill.reserved[as], l.names.types[as] = true, item
	return func() {
		l.skill.reserved[as], l.names.types[as] = taken, hidden
		if !wasSet {
			delete(l.names.types, as)
		}
	}
}

// typeOfPath returns the type of an expression such as a.b, and nil for any other.
func (l *loader) typeOfPath(source string) *schema.Schema {
	s := objectOf(l.names.types)
	for name := range strings.SplitSeq(strings.TrimPrefix(source, stateName+"."), ".") {
		if s = s.Properties[name]; s == nil {
			return nil
		}
	}
	return s
}
