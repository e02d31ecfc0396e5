package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"agentkit/core/journal"
)

const (
	// maxChanges bounds a comparison's list. Those of values and durations alone are left out first.
	maxChanges = 500
	// A duration counts as changed if it did so by this many milliseconds, and by this share of the shorter one.
	notableMS, notableShare = 100, 0.5
)

// What became of a step from one run to the other.
const (
	Came    = "came"
	Went    = "went"
	Changed = "changed"
)

// Comparison is how the run B differs from the run A.
type Comparison struct {
	Format int  `json:"format"`
	A      Side `json:"a"`
	B      Side `json:"b"`
	// SameCase is false unless both are runs of one skill, or single calls of one action.
	SameCase    bool                  `json:"same_case"`
	Environment EnvironmentComparison `json:"environment"`
	Inputs      []ValueChange         `json:"inputs"`
	// Assertions and Steps hold only what differs.
	Assertions []StepChange `json:"assertions"`
	Steps      []StepChange `json:"steps"`
	// Unchanged counts the pairs of steps that are alike, and Omitted the changes that are not listed.
	Unchanged int `json:"unchanged"`
	Omitted   int `json:"omitted,omitempty"`
	// Volatile counts the values that are not listed since they differ from run to run, such as times.
	Volatile int `json:"volatile"`
	// Missing says what could not be compared.
	Missing []string `json:"missing,omitempty"`
}

// Side is one of the two runs.
type Side struct {
	Run        string    `json:"run"`
	Flow       string    `json:"flow"`
	Skill      string    `json:"skill,omitempty"`
	Action     string    `json:"action,omitempty"`
	Start      time.Time `json:"start"`
	Verdict    string    `json:"verdict"`
	Reason     string    `json:"reason,omitempty"`
	DurationMS float64   `json:"duration_ms"`
}

// StepChange is a step that only one run has, or that went differently.
type StepChange struct {
	// Step is named as in an [Assertion].
	Step string `json:"step_id"`
	// What is the step's action, or the kind of assertion.
	What   string `json:"what,omitempty"`
	Change string `json:"change"`
	// A is nil for a step that came, and B for one that went.
	A *StepSide `json:"a,omitempty"`
	B *StepSide `json:"b,omitempty"`
	// Times is how many rounds came or went alike, of which A or B is the first.
	Times  int           `json:"times,omitempty"`
	Values []ValueChange `json:"values,omitempty"`
	// ValuesOmitted counts those beyond the first 20.
	ValuesOmitted int `json:"values_omitted,omitempty"`
	// Timing is set if the duration changed notably.
	Timing bool `json:"timing,omitempty"`
}

// StepSide is a step in one of the runs.
type StepSide struct {
	ID string `json:"id"`
	// Round counts from 1, and is set if the step ran more than once in either run.
	Round int `json:"round,omitempty"`
	// Outcome is an assertion's verdict, or a call's outcome.
	Outcome    string  `json:"outcome"`
	Expected   string  `json:"expected,omitempty"`
	Error      string  `json:"error,omitempty"`
	Attempts   int     `json:"attempts"`
	DurationMS float64 `json:"duration_ms"`
}

// Compare takes the ids of two runs, or their starts. With all, it also lists volatile values.
func Compare(view journal.View, runA, runB string, all bool) (*Comparison, error) {
	a, err := readTrace(view, runA)
	if err != nil {
		return nil, err
	}
	b, err := readTrace(view, runB)
	if err != nil {
		return nil, err
	}
	c := &comparer{Comparison: &Comparison{
		Format: Format, A: a.side(), B: b.side(), SameCase: a.Skill == b.Skill && a.Action == b.Action, Environment: compareEnvironments(a, b),
	}}
	inputsA, wholeA := a.inputs()
	inputsB, wholeB := b.inputs()
	if c.Inputs = []ValueChange{}; wholeA && wholeB {
		inputs := differ{most: maxChanges}
		inputs.compare("", orEmpty(decode(inputsA)), orEmpty(decode(inputsB)))
		c.Inputs, c.Omitted = append(c.Inputs, inputs.changes...), inputs.omitted
	} else {
		c.miss("the inputs are not in the journal")
	}
	if !all {
		c.noise = newNoise(a, b)
	}
	for _, root := range []*trace{a, b} {
		root.walk("", func(t *trace, _ string) { c.noteGaps(t) })
	}
	c.compareRuns("", a, b)
	c.Assertions, c.Steps = c.bound(c.Assertions), c.bound(c.Steps)
	return c.Comparison, nil
}

func (t *trace) side() Side {
	return Side{
		Run: t.ID, Flow: t.Flow, Skill: t.Skill, Action: t.Action, Start: t.Start,
		Verdict: cmp.Or(t.Verdict, journal.Running), Reason: clip(t.Reason, maxText), DurationMS: t.milliseconds(),
	}
}

type comparer struct {
	*Comparison
	// noise is nil if everything is to be listed.
	noise *noise
}

func (c *comparer) miss(text string) {
	if len(c.Missing) < maxCited && !slices.Contains(c.Missing, text) {
		c.Missing = append(c.Missing, text)
	}
}

func (c *comparer) noteGaps(t *trace) {
	if t.Verdict == "" {
		c.miss(fmt.Sprintf("run %s has not ended", t.ID))
	} else if n := len(t.Steps); n > 0 && t.Steps[n-1].N != n {
		c.miss(fmt.Sprintf("some steps of run %s could not be recorded", t.ID))
	}
	for _, step := range t.Steps {
		var result struct{ Run string }
		if step.Action == skillAction && json.Unmarshal(step.Output, &result) == nil && result.Run != "" &&
			!slices.ContainsFunc(t.Children, func(child journal.Run) bool { return child.ID == result.Run }) {
			c.miss(fmt.Sprintf("run %s, which run %s started, is not in the journal", result.Run, t.ID))
		}
	}
	for _, why := range t.unread {
		c.miss(why)
	}
}

func (c *comparer) bound(changes []StepChange) []StepChange {
	kept := thin(changes, maxChanges, func(s StepChange) bool { return s.Change == Changed && s.A.Outcome == s.B.Outcome })
	c.Omitted += len(changes) - len(kept)
	return append([]StepChange{}, kept...)
}

// compareRuns takes nil for a child skill that only one side ran.
func (c *comparer) compareRuns(prefix string, a, b *trace) {
	for _, p := range match(a, b) {
		e := cmp.Or(p.b.entry, p.a.entry)
		change := StepChange{Step: prefix + e.ID, What: cmp.Or(e.kind(), e.Action), A: p.a.side(), B: p.b.side()}
		list := &c.Steps
		if e.kind() != "" {
			list = &c.Assertions
		}
		switch {
		case change.A == nil:
			change.Change = Came
			addLone(list, change)
		case change.B == nil:
			change.Change = Went
			addLone(list, change)
		case c.differs(&change, p):
			*list = append(*list, change)
		default:
			c.Unchanged++
		}
		if childA, childB := p.a.child(), p.b.child(); childA != nil || childB != nil {
			c.compareRuns(change.Step+"/", childA, childB)
		}
	}
}

// addLone counts a round that is like an earlier one with that.
func addLone(list *[]StepChange, change StepChange) {
	const window = 100 // the steps of one round lie close together
	outcome := func(s StepChange) string { return cmp.Or(s.A, s.B).Outcome }
	for i := len(*list) - 1; i >= max(len(*list)-window, 0); i-- {
		if earlier := &(*list)[i]; earlier.Step == change.Step && earlier.What == change.What && earlier.Change == change.Change && outcome(*earlier) == outcome(change) {
			earlier.Times++
			return
		}
	}
	change.Times = 1
	*list = append(*list, change)
}

// differs fills in how the two sides of a step differ, and reports whether they do.
func (c *comparer) differs(change *StepChange, p pair) bool {
	a, b := change.A, change.B
	change.Change = Changed
	shorter, longer := min(a.DurationMS, b.DurationMS), max(a.DurationMS, b.DurationMS)
	// The time of a child skill is that of its own steps.
	change.Timing = longer-shorter >= max(notableMS, notableShare*shorter) && p.a.timed() && p.b.timed() && p.b.child() == nil

	values := differ{most: maxValues, noise: c.noise}
	valuesA, wholeA := p.a.values()
	valuesB, wholeB := p.b.values()
	if !wholeA || !wholeB {
		c.miss(fmt.Sprintf("a value of step %s is not in the journal", change.Step))
	}
	for _, part := range []string{"expected", "actual", "input", "output", "error"} {
		// That only one side has a result, or that they failed in different ways, is told by the outcomes.
		if x, y := valuesA[part], valuesB[part]; x != nil && y != nil && (part != "error" || a.Outcome == b.Outcome) {
			values.compare(part, decode(x), decode(y))
		}
	}
	change.Values, change.ValuesOmitted = values.changes, values.omitted
	c.Volatile += values.volatile
	return a.Outcome != b.Outcome || a.Attempts != b.Attempts || change.Timing || change.Values != nil
}

// timed is false if the step was skipped, or its end was not recorded.
func (r round) timed() bool {
	return r.Outcome == journal.OK || r.Outcome == journal.Failed || r.Duration > 0
}

func (r round) child() *trace {
	if r.entry == nil {
		return nil
	}
	return r.entry.child
}

func (r round) side() *StepSide {
	if r.entry == nil {
		return nil
	}
	s := &StepSide{ID: r.ref(), Round: r.number, Outcome: r.Outcome, Attempts: r.Attempts, DurationMS: milliseconds(r.Duration)}
	if r.kind() != "" {
		a := r.trace.assertion(r.index)
		s.Outcome, s.Expected = a.Outcome, a.Expected
	}
	if r.Error != nil {
		s.Error = clip(r.Error.Class+": "+r.Error.Message, maxText)
	}
	return s
}

// values returns the parts of a step that can be compared, and is false if one is lost.
func (r round) values() (parts map[string]json.RawMessage, whole bool) {
	parts = map[string]json.RawMessage{}
	if r.Outcome == journal.Skipped {
		return parts, true
	}
	if r.kind() != "" {
		a := r.trace.assertion(r.index)
		parts["expected"] = asJSON(a.Expected)
		if string(a.Actual) != string(asJSON(a.Message)) {
			parts["actual"] = a.Actual
			return parts, true
		}
	}
	if r.Error != nil && r.child() == nil {
		parts["error"] = asJSON(r.Error)
	}
	if r.kind() != "" {
		return parts, true
	}
	input, wholeInput := r.trace.whole(r.Step, r.Input)
	if wholeInput {
		parts["input"] = input
	}
	output, wholeOutput := r.trace.whole(r.Step, r.Output)
	if wholeOutput && r.child() == nil { // a child's result repeats those of its steps
		parts["output"] = output
	}
	return parts, wholeInput && wholeOutput
}
