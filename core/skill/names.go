package skill

import (
	"fmt"
	"maps"
	"strings"
	"unicode"

	"agentkit/core/trigger"
	"agentkit/internal/expr"
	"agentkit/internal/schema"
)

// The variables that the engine itself gives.
const (
	secretName  = "secret"
	stateName   = "StateBag"
	eventName   = "event"
	errorName   = "error"
	valueName   = "value"
	resultName  = "result"
	resultsName = "results"
	// truncatedName is the field by which a result says that it is not whole.
	truncatedName = "truncated"
)

// names holds the types of the variables at one point of a file. It mirrors [state].
type names struct {
	types map[string]*schema.Schema
	// open records that a result with unknown fields was merged, so any name may exist.
	open bool
}

func (n names) clone() names { return names{maps.Clone(n.types), n.open} }

// checkName reports a name that cannot be a new variable.
func (l *loader) checkName(at place, name string) {
	if err := expr.CheckName(name); err != nil {
		l.errorf(at, "%v", err)
	} else if name == secretName || name == stateName || name == eventName && l.skill.Trigger.Type == trigger.Event {
		l.errorf(at, "the name %q is reserved: choose another", name)
	}
}

// merge adds a field of a result. Its step may be skipped, so where an earlier
// field of the name has another type, the type is left to the run.
func (l *loader) merge(name string, field *schema.Schema) {
	if l.skill.reserved[name] {
		return
	}
	if earlier, ok := l.names.types[name]; ok {
		field = either(earlier, field)
	}
	l.names.types[name] = field
}

func (l *loader) mergeFields(result *schema.Schema) {
	l.names.open = l.names.open || hasUnknownFields(result)
	for _, name := range schema.Fields(result) {
		l.merge(name, result.Properties[name])
	}
}

func hasUnknownFields(s *schema.Schema) bool {
	if s == nil || s.Type == "" {
		return true
	}
	rest := s.AdditionalProperties
	return s.Type == "object" && (rest == nil && len(s.Properties) == 0 || rest != nil && rest.Not == nil)
}

// either returns the type of a value that has one of two types.
func either(a, b *schema.Schema) *schema.Schema {
	switch {
	case a == nil || b == nil || a.Type != b.Type:
		return nil
	case a == b || a.Type != "object" && a.Type != "array":
		return a
	case a.Type == "array":
		return &schema.Schema{Type: "array", Items: either(a.Items, b.Items)}
	case hasUnknownFields(a) || hasUnknownFields(b):
		return &schema.Schema{Type: "object"}
	}
	fields := maps.Collect(maps.All(a.Properties))
	for name, field := range b.Properties {
		if other, ok := fields[name]; ok {
			field = either(other, field)
		}
		fields[name] = field
	}
	return objectOf(fields)
}

func objectOf(fields map[string]*schema.Schema) *schema.Schema {
	return &schema.Schema{Type: "object", Properties: fields, AdditionalProperties: &schema.Schema{Not: &schema.Schema{}}}
}

func errorSchema() *schema.Schema {
	text := &schema.Schema{Type: "string"}
	return objectOf(map[string]*schema.Schema{"step": text, "class": text, "message": text})
}

// visible returns the variables that source may read here.
func (l *loader) visible(source string) map[string]*schema.Schema {
	vars := maps.Clone(l.names.types)
	if !l.names.open {
		vars[stateName] = objectOf(l.names.types)
		return vars
	}
	vars[stateName] = &schema.Schema{Type: "object"}
	for _, word := range words(source) {
		if _, known := vars[word]; !known && !l.skill.reserved[word] {
			vars[word] = nil
		}
	}
	return vars
}

// words returns every part of source that might be a variable.
func words(source string) []string {
	return strings.FieldsFunc(source, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// explain reports an error in an expression, with the reason why a variable that
// the file does have cannot be read here.
func (l *loader) explain(at place, err error) {
	message := err.Error()
	before, rest, _ := strings.Cut(message, `unknown variable "`)
	name, _, _ := strings.Cut(rest, `"`)
	if name == secretName {
		message = before + "a secret can only be written as {{secret.NAME}} in params"
	} else if later := l.stepIDs[name]; later != nil {
		message = before + fmt.Sprintf("step %q (line %d) has no result yet at this point", name, l.doc.Line(later...))
	}
	l.errorf(at, "%s", message)
}

// compile returns nil after a mistake. Braces around the whole expression are allowed.
func (l *loader) compile(at place, source string, compiler func(string, map[string]*schema.Schema) (*expr.Program, error)) *expr.Program {
	source = unbrace(source)
	program, err := compiler(source, l.visible(source))
	switch {
	case err == nil:
	case strings.Contains(source, "{{"):
		l.errorf(at, "this is an expression, so write its variables without {{ and }}")
	default:
		l.explain(at, err)
	}
	return program
}

func (l *loader) condition(at place, source string) *condition {
	return &condition{l.compile(at, source, expr.CompileCondition), unbrace(source)}
}

func unbrace(source string) string {
	source = strings.TrimSpace(source)
	inner, opens := strings.CutPrefix(source, "{{")
	inner, closes := strings.CutSuffix(inner, "}}")
	if opens && closes && !strings.Contains(inner, "{{") {
		return strings.TrimSpace(inner)
	}
	return source
}
