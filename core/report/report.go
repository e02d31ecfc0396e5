// Package report tells what a skill's run showed, and how two runs differ. All of it is
// drawn from the journal, but for a model's hypotheses, which are kept apart and decide nothing.
package report

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"agentkit/core/evidence"
	"agentkit/core/journal"
)

// Format is the version of the JSON of a [Report] and of a [Comparison]. Fields may be added within one.
const Format = 1

// NotRun is the verdict in the report of a run that did not begin.
const NotRun = "not_run"

// maxAssertions bounds a report's list. Those that passed are left out first.
const maxAssertions = 2000

var observationLimits = evidence.Limits{Calls: 2000, Value: 16 << 10, Values: 4 << 20}

// Report is one run of a case.
type Report struct {
	Format int `json:"format"`
	// Skill is its id or, if no run began, what was asked for.
	Skill   string `json:"skill"`
	Run     string `json:"run,omitempty"`
	Flow    string `json:"flow,omitempty"`
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitempty"`
	// Error is a failure around the run, such as of a node in a flow that was started for it.
	Error       string          `json:"error,omitempty"`
	Start       time.Time       `json:"start"`
	DurationMS  float64         `json:"duration_ms"`
	Inputs      json.RawMessage `json:"inputs,omitempty"`
	Environment *Environment    `json:"environment,omitempty"`

	Observations []evidence.Call `json:"observations"`
	Assertions   []Assertion     `json:"assertions"`
	Limits       []Limit         `json:"limits"`
	// Analysis is nil, and there are no Hypotheses, unless a model was asked for.
	Analysis    *Analysis    `json:"analysis,omitempty"`
	Hypotheses  []Hypothesis `json:"hypotheses"`
	Suggestions []Suggestion `json:"suggestions"`
}

// Environment is what the run took place in. After is nil if the run was cut short before that was seen.
type Environment struct {
	Skill  string            `json:"skill_sha256"`
	Before journal.Snapshot  `json:"before"`
	After  *journal.Snapshot `json:"after,omitempty"`
}

// Ending is what the command that asked for a run has heard of it. It holds no secret.
type Ending struct {
	Skill string
	Start time.Time
	// Run is "" if no run is known to have begun, and Verdict if the run's end was not heard of.
	Run, Verdict, Reason string
	Error                string
}

// Bare returns a report of no more than the ending, which is all that there is without a run or a journal.
func Bare(end Ending) *Report {
	r := bare(end)
	if r.Verdict == NotRun {
		r.Reason, r.Error = end.Error, ""
		r.limit(limitNotRun, nil, "The run did not begin, so it shows nothing about the device.")
	} else {
		r.limit(limitMissing, nil, "Nothing of this run could be read from the journal.")
	}
	r.suggest()
	return r
}

func bare(end Ending) *Report {
	r := &Report{
		Format: Format, Skill: end.Skill, Run: end.Run, Verdict: end.Verdict, Reason: end.Reason, Error: end.Error, Start: end.Start,
		Observations: []evidence.Call{}, Assertions: []Assertion{}, Limits: []Limit{}, Hypotheses: []Hypothesis{}, Suggestions: []Suggestion{},
	}
	if end.Run == "" {
		r.Verdict = cmp.Or(r.Verdict, NotRun)
	} else if r.Verdict == "" {
		r.Verdict, r.Reason = journal.Inconclusive, "the end of the run was not heard of"
	}
	return r
}

// Make reads a run from the journal. It never fails: what cannot be read is among the limits.
func Make(view journal.View, end Ending) *Report {
	t, err := readTrace(view, end.Run)
	if err != nil {
		return Bare(end)
	}
	if end.Verdict == "" {
		end.Verdict, end.Reason = t.Verdict, t.Reason
	}
	r := bare(end)
	r.Skill, r.Flow, r.Start, r.DurationMS = t.Skill, t.Flow, t.Start, t.milliseconds()
	r.Inputs, _ = t.inputs()
	if e := t.Environment; e != nil {
		r.Environment = &Environment{Skill: e.Skill, Before: e.Before, After: e.After}
	}
	seen := evidence.Gather(view, t.ID, observationLimits)
	r.Observations = slices.DeleteFunc(seen.Calls, func(c evidence.Call) bool { return c.Action == assertAction })
	for i, c := range r.Observations {
		node, _, _ := strings.Cut(c.Action, ".")
		r.Observations[i].ByModel = t.Environment != nil && slices.Contains(t.Environment.Models, node)
	}
	r.Assertions = append(r.Assertions, slices.Concat(
		buildAssertions(t.Environment, "before"), t.assertions("", false), buildAssertions(t.Environment, "after"))...)
	r.findLimits(t, seen)
	r.suggest()
	return r
}

// inputs is false if they were lost.
func (t *trace) inputs() (json.RawMessage, bool) {
	return t.whole(journal.Step{Artifacts: t.Artifacts}, t.Inputs)
}

func (t *trace) milliseconds() float64 {
	if t.End.IsZero() {
		return 0
	}
	return milliseconds(max(t.End.Sub(t.Start), 0))
}

// thin returns at most so many items, in their order. It leaves out the oldest that can be spared, and then the oldest.
func thin[T any](items []T, most int, spare func(T) bool) []T {
	excess := len(items) - most
	items = slices.DeleteFunc(slices.Clone(items), func(item T) bool {
		drop := excess > 0 && spare(item)
		if drop {
			excess--
		}
		return drop
	})
	return items[max(excess, 0):]
}
