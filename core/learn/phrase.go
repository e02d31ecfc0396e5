package learn

import (
	"slices"
	"strconv"
	"strings"

	"agentkit/internal/expr"
	"agentkit/internal/schema"
)

// A formula is an expression. It points to its variables, which are named last.
type formula []term

// A term is a step, an input, or else code. Text from outside enters code only through [quote].
type term struct {
	code  string
	step  *step
	input *input
}

func code(text string) formula { return formula{{code: text}} }

func (f formula) within(before, after string) formula {
	return slices.Concat(code(before), f, code(after))
}

func (f formula) String() string {
	var source strings.Builder
	for _, t := range f {
		switch {
		case t.step != nil:
			source.WriteString(t.step.id)
		case t.input != nil:
			source.WriteString(t.input.name)
		default:
			source.WriteString(t.code)
		}
	}
	return source.String()
}

func (f formula) steps() (steps []*step) {
	for _, t := range f {
		if t.step != nil {
			steps = append(steps, t.step)
		}
	}
	return steps
}

// record adds to vars what the variables of f were when the task was done.
func (f formula) record(vars map[string]any) map[string]any {
	for _, t := range f {
		if t.step != nil {
			vars[t.step.id] = t.step.Result
		} else if t.input != nil {
			vars[t.input.name] = t.input.value
		}
	}
	return vars
}

// recorded returns the value that f had when the task was done, or nil.
func (f formula) recorded() any {
	v, _ := evaluate(f.String(), f.record(map[string]any{}))
	return v
}

func evaluate(source string, vars map[string]any) (any, error) {
	program, err := expr.Compile(source, untyped(vars))
	if err != nil {
		return nil, err
	}
	return program.Eval(vars)
}

func untyped(vars map[string]any) map[string]*schema.Schema {
	types := make(map[string]*schema.Schema, len(vars))
	for name := range vars {
		types[name] = nil
	}
	return types
}

// quote writes text as a literal, in escapes that both expressions and YAML know.
func quote(text string) string {
	var quoted strings.Builder
	for _, r := range text {
		if escaped := strconv.Quote(string(r)); strings.HasPrefix(escaped, `"\x`) {
			quoted.WriteString(`\u00` + escaped[3:5])
		} else {
			quoted.WriteString(escaped[1 : len(escaped)-1])
		}
	}
	return `"` + quoted.String() + `"`
}

// A phrase is a parameter's value: text with fields in it, or one field alone.
type phrase []piece

// A piece is a field, a secret, or else text. text is always what was sent in its place.
type piece struct {
	text   string
	field  formula
	secret string
}

func (p piece) literal() bool { return p.field == nil && p.secret == "" }

// String returns the phrase as a template, in which no text can open a field.
func (p phrase) String() string {
	var text strings.Builder
	for i, part := range p {
		switch {
		case part.secret != "":
			text.WriteString("{{secret." + part.secret + "}}")
		case part.field != nil:
			text.WriteString("{{" + part.field.String() + "}}")
		default:
			escaped := strings.ReplaceAll(part.text, "{{", `{{"{{"}}`)
			if open, ok := strings.CutSuffix(escaped, "{"); ok && i < len(p)-1 {
				escaped = open + `{{"{"}}`
			}
			text.WriteString(escaped)
		}
	}
	return text.String()
}

// formula returns an expression that gives the same text. The phrase has no secrets.
func (p phrase) formula() (sum formula) {
	for i, part := range p {
		if i > 0 {
			sum = append(sum, term{code: " + "})
		}
		if part.field == nil {
			sum = append(sum, term{code: quote(part.text)})
		} else if _, isText := part.field.recorded().(string); isText {
			sum = append(sum, part.field...)
		} else {
			sum = append(sum, part.field.within("string(", ")")...)
		}
	}
	if len(p) > 1 {
		return sum.within("(", ")")
	}
	return sum
}

func formulasIn(tree any) (all []formula) {
	switch tree := tree.(type) {
	case formula:
		return []formula{tree}
	case phrase:
		for _, part := range tree {
			if part.field != nil {
				all = append(all, part.field)
			}
		}
	case map[string]any:
		for _, key := range sortedKeys(tree) {
			all = append(all, formulasIn(tree[key])...)
		}
	case []any:
		for _, item := range tree {
			all = append(all, formulasIn(item)...)
		}
	}
	return all
}

// varies reports whether f has any variable.
func (f formula) varies() bool {
	return slices.ContainsFunc(f, func(t term) bool { return t.step != nil || t.input != nil })
}

// sent returns the text that the phrase stands for.
func (p phrase) sent() string {
	var text strings.Builder
	for _, part := range p {
		text.WriteString(part.text)
	}
	return text.String()
}
