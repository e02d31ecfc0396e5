package skill

import (
	"cmp"

	"agentkit/internal/expr"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

// The types of criteria.
const (
	byExpr    = "expr"
	byAction  = "action"
	byData    = "data_extracted"
	byElement = "element_exists"
	byMedia   = "media_playing"
	byPerson  = "manual_review"
)

var criterionTypes = []string{byExpr, byAction, byData, byElement, byMedia, byPerson}

// A criterion is one thing that must hold for a run to pass.
type criterion struct {
	kind, description string
	// applies is nil for a criterion that always does.
	applies *condition
	// call is the read whose result condition may use.
	call *call
	// fields are those of call's result, for which an earlier step's must not stand in.
	fields []string
	// condition is a test, except that for data_extracted it gives the data.
	condition *condition
	minCount  int
}

func (l *loader) readCriteria(tree any) {
	at := place{"success_criteria"}
	entries, ok := tree.([]any)
	if !ok && tree != nil {
		l.errorf(at, "expected a list, as in [{type: expr, condition: read.celsius < 30}]")
	}
	if len(entries) > maxCriteria {
		l.errorf(at, "the skill has %d criteria, and the limit is %d", len(entries), maxCriteria)
		return
	}
	for i, entry := range entries {
		if keys, ok := entry.(map[string]any); ok {
			l.skill.criteria = append(l.skill.criteria, l.readCriterion(at.item(i), keys))
		} else {
			l.errorf(at.item(i), "expected a criterion, such as {type: expr, condition: read.celsius < 30}")
		}
	}
}

func (l *loader) readCriterion(entry place, keys map[string]any) *criterion {
	spec := decode[criterionSpec](l, entry, keys)
	c := &criterion{kind: cmp.Or(spec.Type, byExpr), description: spec.Description}
	if c.kind == byExpr && keys["action"] != nil {
		c.kind = byAction
	}
	if spec.If != "" {
		c.applies = l.condition(entry.in("if"), spec.If)
	}
	at := entry.in("condition")
	source, isText := textOf(keys["condition"])
	switch c.kind {
	case byAction:
		outer := l.names
		l.names = outer.clone()
		defer func() { l.names = outer }()
		l.readEvidence(entry, keys, spec, c)
		fallthrough
	case byExpr:
		if isText {
			c.condition = l.condition(at, source)
		} else if !l.misspelt(entry, keys, "condition") {
			l.errorf(at, "expected an expression that is true if the run passed")
		}
	case byData:
		data := extractedSpec{Field: source, MinCount: 1}
		if !isText {
			data, at = decode[extractedSpec](l, at, keys["condition"]), at.in("field")
		}
		c.condition, c.minCount = &condition{l.compile(at, data.Field, expr.Compile), unbrace(data.Field)}, data.MinCount
	case byPerson:
		c.description = cmp.Or(c.description, source, "the skill leaves the verdict to a person")
	case byElement:
		c.call = l.readElement(entry, keys, spec.callSpec)
		l.refuse(entry, keys, "element_exists takes its node and target under condition", "action", "params")
		return c
	case byMedia:
		c.call = l.readPlaying(entry, keys, spec.callSpec)
		l.refuse(entry, keys, "media_playing takes its node and target under condition", "action", "params")
		l.refuse(entry, keys, "media_playing goes by the tree alone", chainKey)
		return c
	default:
		l.errorf(entry.in("type"), "unknown type %s%s", quoteID(c.kind), suggest.Hint(c.kind, criterionTypes))
		return c
	}
	if c.kind != byAction {
		l.refuse(entry, keys, "this belongs to a criterion that reads with an action", "action", "params", "timeout", "timeout_ms", chainKey)
	}
	return c
}

// readEvidence reads a criterion's call, and brings its result into scope.
func (l *loader) readEvidence(at place, keys map[string]any, spec criterionSpec, c *criterion) {
	read, result := l.readCall(at, keys, spec.callSpec)
	if action, found := findAction(l.known.Actions, read.action); found && action.Risk != "read" {
		l.errorf(at.in("action"), "a criterion may only read, but the risk of %s is %s", read.action, action.Risk)
	} else if read.action == skillAction {
		l.errorf(at.in("action"), "a criterion may only read, but %s can act: run it as a step", skillAction)
	}
	for _, name := range schema.Fields(result) {
		if !l.skill.reserved[name] {
			c.fields = append(c.fields, name)
			delete(l.names.types, name)
		}
	}
	l.mergeFields(result)
	c.call, l.names.types[resultName] = read, result
}
