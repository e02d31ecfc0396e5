package skill

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

// judge gives the verdict of a workflow that reached its end.
func (r *run) judge(ctx context.Context) outcome {
	result := outcome{verdict: gate.Pass}
	switch {
	case r.refuted != nil:
		result = r.refuted.outcome()
	case len(r.skill.criteria) > 0:
	case r.continued != nil:
		result = outcome{verdict: gate.Inconclusive, reason: fmt.Sprintf("%v (the run went on, and has no success_criteria to judge it by)", r.continued)}
	case r.doubted != "":
		result = undecided("step %s: that a picture does not show something is no proof that it is gone (add success_criteria for what should be there)", quoteID(r.doubted))
	}
	for i, c := range r.skill.criteria {
		if ctx.Err() != nil {
			return result.worse(cancelled(ctx, "").outcome())
		}
		label := criterionLabel(i)
		var found outcome
		if applies, err := c.appliesTo(r.state); err != nil {
			found = undecided("if: %v", err)
		} else if applies {
			found = r.weigh(ctx, label, c)
		} else {
			r.gate.Note(label, "", map[string]any{"if": c.applies.text}, gate.ErrSkipped)
			continue
		}
		input := map[string]any{"type": c.kind}
		if c.condition != nil {
			input["condition"] = c.condition.text
		}
		c.explain(input, found)
		if found.verdict == gate.Pass {
			r.gate.Note(label, "", input, nil)
			continue
		}
		if c.description != "" && c.kind != byPerson {
			found.reason = c.description + ": " + found.reason
		}
		r.gate.Note(label, "", input, catalog.Errorf(catalog.Business, "%s", found.reason))
		found.reason = label + ": " + found.reason
		result = result.worse(found)
	}
	return result
}

// explain adds to a criterion's record what a report needs.
func (c *criterion) explain(record map[string]any, found outcome) {
	record["verdict"] = string(found.verdict)
	if c.description != "" {
		record["description"] = c.description
	}
	if c.kind == byData {
		record["min_count"] = c.minCount
	}
	if len(found.actual) > 0 {
		record["actual"] = found.actual
	}
}

func criterionLabel(i int) string { return "criterion " + strconv.Itoa(i+1) }

func (c *criterion) appliesTo(s *state) (bool, error) {
	if c.applies == nil {
		return true, nil
	}
	return c.applies.prove(s.vars())
}

// weigh finds a criterion inconclusive if its evidence is missing or not whole.
func (r *run) weigh(ctx context.Context, label string, c *criterion) outcome {
	if c.kind == byPerson {
		return outcome{verdict: gate.ManualReview, reason: c.description}
	}
	request := gate.Request{Step: label, Attempt: 1, ReadOnly: true}
	if c.kind == byElement || c.kind == byMedia {
		got := r.call(ctx, c.call, request)
		if got.failure != nil {
			return undecided("%s", got.failure.err.Message)
		} else if c.kind == byMedia {
			return weighPlaying(c.call.action, got.result)
		}
		return weighElements(c.call.action, got.result)
	}
	vars := r.state.vars()
	cut := r.state.truncatedFor(c.condition.Uses(), c.condition.text)
	if c.call != nil {
		got := r.call(ctx, c.call, request)
		if f := got.failure; f != nil && f.assertion && f.err.Class == catalog.Business {
			return outcome{verdict: gate.Fail, reason: f.err.Message}
		} else if f != nil {
			return undecided("%s", f.err.Message)
		}
		result, err := view(got.result)
		if err != nil {
			return undecided("%v", err)
		}
		for _, name := range c.fields {
			delete(vars, name)
		}
		fields, _ := result.(map[string]any)
		for name, field := range fields {
			if !r.state.reserved[name] {
				vars[name] = field
			}
		}
		if vars[resultName] = result; isTruncated(result, c.condition.text) {
			cut = cmp.Or(cut, c.call.action)
		}
	}
	found := c.test(vars, r.host)
	if found.verdict == gate.Pass && cut != "" {
		found = undecided("the result of %s is truncated", cut)
	}
	found.actual = c.condition.actual(vars)
	return found
}

func (c *criterion) test(vars map[string]any, host Host) outcome {
	if c.kind == byData {
		strict, err := c.condition.Strict()
		if err != nil {
			return undecided("%s: %v", c.condition.text, err)
		}
		data, err := strict.Eval(vars)
		if err != nil {
			return undecided("%s: %v", c.condition.text, err)
		}
		if found := count(data); found < c.minCount {
			return outcome{verdict: gate.Fail, reason: fmt.Sprintf("%s holds %d values, and needs at least %d", c.condition.text, found, c.minCount)}
		}
		return outcome{verdict: gate.Pass}
	}
	holds, err := c.condition.prove(vars)
	switch {
	case err != nil:
		return undecided("%v", err)
	case !holds:
		return outcome{verdict: gate.Fail, reason: c.condition.refutation(vars, host)}
	}
	return outcome{verdict: gate.Pass}
}

func undecided(format string, args ...any) outcome {
	return outcome{verdict: gate.Inconclusive, reason: fmt.Sprintf(format, args...)}
}

// count returns how many values data holds. Blank text holds none.
func count(data any) int {
	switch data := data.(type) {
	case nil:
		return 0
	case []any:
		return len(data)
	case map[string]any:
		return len(data)
	case string:
		return min(len(strings.TrimSpace(data)), 1)
	}
	return 1
}

// prove tests a condition that is evidence, and so must not hold merely because a
// field is missing, as `status != 500` would. That there is no error is evidence, though.
func (c *condition) prove(vars map[string]any) (bool, error) {
	for _, name := range c.Uses() {
		if _, set := vars[name]; !set && name != errorName {
			return false, fmt.Errorf("%s: no step gave a value to %s", c.text, name)
		}
	}
	strict, err := c.Strict()
	if err != nil {
		return false, fmt.Errorf("%s: %w", c.text, err)
	}
	holds, err := strict.Test(vars)
	if err != nil {
		return false, fmt.Errorf("%s: %w", c.text, err)
	}
	return holds, nil
}

// refutation says that the condition is false, and for which values.
func (c *condition) refutation(vars map[string]any, host Host) string {
	var values []string
	for _, name := range c.Uses() {
		values = append(values, name+" = "+host.show(vars[name]))
	}
	if values == nil {
		return c.text + " is false"
	}
	return fmt.Sprintf("%s is false (%s)", c.text, strings.Join(values, ", "))
}
