package learn

import (
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser/lexer"
)

// parse reads an expression of the lesson, as it stood at a step or a check, or else at
// the end. Every variable comes to name its step, so that adding or dropping steps cannot
// change its meaning. Literals that are inputs, or among the given sources, become those.
func (d *draft) parse(source string, where *step, sources []source) formula {
	source = strings.TrimSpace(source)
	if inner, ok := strings.CutPrefix(source, "{{"); ok && strings.HasSuffix(inner, "}}") && !strings.Contains(inner, "{{") {
		source = strings.TrimSpace(strings.TrimSuffix(inner, "}}"))
	}
	tokens, err := lexer.Lex(file.NewSource(source))
	if err != nil {
		return code(source) // The loader says what is wrong with it.
	}
	word := func(i int) string {
		if i < 0 || i >= len(tokens) || tokens[i].Kind == lexer.String {
			return ""
		}
		return tokens[i].Value
	}
	parts := make([]formula, len(tokens))
	var locals []string
	var read []*step
	for i, token := range tokens {
		viaState := word(i-2) == "StateBag" && word(i-1) == "."
		isKey := word(i+1) == ":" && (word(i-1) == "{" || word(i-1) == ",")
		switch isMember := word(i-1) == "." || word(i-1) == "?."; {
		case token.Kind != lexer.Identifier || isMember && !viaState || isKey || word(i+1) == "(":
		case word(i-1) == "let":
			locals = append(locals, token.Value)
		case !slices.Contains(locals, token.Value):
			if parts[i] = d.variable(token.Value, where); parts[i] != nil && viaState {
				parts[i-2], parts[i-1] = code(""), code("")
			}
			read = append(read, parts[i].steps()...)
		}
	}
	// To compare a result with itself would prove nothing.
	t := &tracer{draft: d, step: &step{}}
	for _, src := range sources {
		if !slices.Contains(read, src.step) {
			t.sources = append(t.sources, src)
		}
	}
	for i, token := range tokens {
		if word(i-1) == "[" && word(i+1) == "]" || word(i-1) == "matches" || word(i+1) == ":" && token.Kind == lexer.String {
			continue
		}
		if negative := word(i-1) == "-" && (i == 1 || tokens[i-2].Kind == lexer.Operator || word(i-2) == "("); negative && token.Kind == lexer.Number {
			token.Value = "-" + token.Value
			if parts[i] = t.constant(token, where); parts[i] != nil {
				parts[i-1] = code("")
			}
		} else if parts[i] == nil {
			parts[i] = t.constant(token, where)
		}
		if parts[i] == nil && token.Kind == lexer.Number && (word(i-1) == "==" || word(i+1) == "==") && d.wasReading(token.Value) {
			d.warn("%.100q expects the very number that was read that day", source)
		} else if parts[i] == nil && token.Kind == lexer.Number && where != nil && where.keys != nil && !tiny(token.Value) && d.onlyObserved(read) {
			where.warn("%.100q tests a reading against a number that is not from the goal, and may fail on another day", source)
		}
	}
	var f formula
	runes, done := []rune(source), 0
	for i, part := range parts {
		if part != nil {
			f, done = slices.Concat(f, code(string(runes[done:tokens[i].From])), part), tokens[i].To
		}
	}
	return append(f, term{code: string(runes[done:])})
}

// onlyObserved reports whether there are steps, and all are of nodes that the task only read.
func (d *draft) onlyObserved(steps []*step) bool {
	return len(steps) > 0 && !slices.ContainsFunc(d.steps, func(s *step) bool {
		return s.acts() && slices.ContainsFunc(steps, func(read *step) bool { return read.node == s.node })
	})
}

// wasReading reports whether a number came from a node that the task only read.
func (d *draft) wasReading(text string) bool {
	return !tiny(text) && slices.ContainsFunc(d.steps, func(s *step) bool {
		changed := func(other *step) bool { return other.node == s.node && other.acts() }
		return slices.ContainsFunc(s.offers(), func(src source) bool { return spell(src.whole) == text }) && !slices.ContainsFunc(d.steps, changed)
	})
}

func (d *draft) variable(name string, where *step) formula {
	isCheck := where != nil && where.keys != nil && where.Action != ""
	if name == "result" && isCheck || name == "value" && where != nil && where.Action == "core.wait" {
		return nil
	}
	if s := d.stepNamed(name); s != nil {
		return formula{{step: s}}
	}
	if isCheck && at(where.Result, name) != nil {
		return code("result." + name)
	}
	earlier := d.steps
	if i := slices.Index(d.steps, where); i >= 0 {
		earlier = d.steps[:i]
	}
	for _, s := range slices.Backward(earlier) {
		if fields, _ := s.Result.(map[string]any); fields[name] != nil && s.ID != "" {
			return formula{{step: s}, {code: "." + name}}
		}
	}
	if i := slices.IndexFunc(d.inputs, func(in *input) bool { return in.named && in.given == name }); i >= 0 {
		return formula{{input: d.inputs[i]}}
	}
	return nil
}

// constant returns what a literal stands for, or nil.
func (t *tracer) constant(token lexer.Token, where *step) formula {
	switch token.Kind {
	case lexer.String:
		p, _ := t.value("", token.Value, nil).(phrase)
		if slices.ContainsFunc(formulasIn(p), formula.varies) {
			return p.formula()
		}
	case lexer.Number:
		n, err := strconv.ParseFloat(token.Value, 64)
		// In a check, 0 and 1 count things. In a decision, they may be the goal's threshold.
		if err != nil || where != nil && tiny(token.Value) {
			return nil
		}
		if f := t.whole("", n, nil); f != nil {
			return f
		}
	case lexer.Identifier:
		if token.Value != "true" && token.Value != "false" || where == nil {
			return nil
		}
		v := token.Value == "true"
		for _, s := range slices.Backward(t.steps) {
			for _, f := range formulasIn(s.written) {
				if s.node == where.node && len(f) == 1 && f[0].input != nil && f[0].input.value == any(v) {
					return f
				}
			}
		}
	}
	return nil
}

// traceChecks writes the checks in terms of the inputs, and of the values that the steps passed on.
func (d *draft) traceChecks() {
	for _, c := range d.checks {
		d.trace(c, d.sent)
		switch source, isText := c.keys["condition"].(string); {
		case c.lost != "":
			c.warn("it is left to a person, since %s", c.lost)
			note := "A check could not be learned: " + c.lost
			c.keys, c.Action, c.Params, c.written = map[string]any{"type": "manual_review", "condition": note}, "", nil, nil
		case c.keys["type"] == "manual_review":
		case isText:
			c.keys["condition"] = d.parse(source, c, d.sent)
		default:
			if data, _ := c.keys["condition"].(map[string]any); textAt(data, "field") != "" {
				data["field"] = d.parse(textAt(data, "field"), c, nil)
			}
		}
	}
}
