package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"agentkit/core/journal"
)

// The kinds of assertion.
const (
	kindAssert      = "assert"
	kindWait        = "wait"
	kindExpectError = "expect_error"
	kindCriterion   = "criterion"
	kindBuild       = "build"
)

// Assertion is one thing that the run was meant to show, and whether it did.
type Assertion struct {
	// ID is "RUN/N" as in the journal, or "build/N".
	ID string `json:"id"`
	// Step has the ids of the steps that started a child skill before its own, as in "boot/ready".
	// For a build, it names the machine and the moment.
	Step        string `json:"step_id"`
	Kind        string `json:"kind"`
	Description string `json:"description,omitempty"`
	Expected    string `json:"expected"`
	// Actual holds the values that an expression read, by their paths, or else a message or words.
	Actual json.RawMessage `json:"actual"`
	// Outcome is a verdict, or "skipped".
	Outcome string `json:"outcome"`
	Message string `json:"message,omitempty"`
	// Tolerated marks one that did not pass, where the skill allowed for that.
	Tolerated  bool    `json:"tolerated,omitempty"`
	DurationMS float64 `json:"duration_ms"`
}

// kind returns "" for an entry that is no assertion.
func (e *entry) kind() string {
	switch {
	case e.note.ExpectError != "":
		return kindExpectError
	case e.ofCriterion() && e.Action == "":
		return kindCriterion
	case e.ofCriterion(), e.foreseen:
		return ""
	case e.Action == assertAction:
		return kindAssert
	case e.Action == waitAction:
		return kindWait
	}
	return ""
}

// assertions lists those of the run and of its children, in the order in which they were made.
func (t *trace) assertions(prefix string, tolerated bool) (all []Assertion) {
	tolerated = tolerated || t.Verdict == journal.Pass
	for i, e := range t.entries {
		if e.child != nil {
			all = append(all, e.child.assertions(prefix+e.ID+"/", tolerated || e.foreseen)...)
		}
		if e.kind() != "" {
			a := t.assertion(i)
			a.Step, a.Tolerated = prefix+e.ID, tolerated && a.Outcome != journal.Pass && a.Outcome != journal.Skipped
			all = append(all, a)
		}
	}
	return all
}

// assertion describes the entry at index i.
func (t *trace) assertion(i int) Assertion {
	e := t.entries[i]
	a := Assertion{ID: e.ref(), Step: e.ID, Kind: e.kind(), Outcome: e.verdict(), DurationMS: milliseconds(e.Duration)}
	if e.Error != nil {
		a.Message = clip(e.Error.Message, maxText)
	}
	var previous *entry
	if i > 0 && t.entries[i-1].ID == e.ID {
		previous = t.entries[i-1]
	}
	switch {
	case e.Outcome == journal.Skipped:
		a.Message = "if: " + e.note.If + " is false"
	case a.Kind == kindAssert:
		params := t.params(e)
		a.Expected, a.Description, a.Actual = params.That, params.Message, e.Seen
	case a.Kind == kindWait:
		a.Expected, a.Actual = t.params(e).awaited(), t.field(e, "value")
	case a.Kind == kindExpectError:
		a.Expected, a.Actual = "an error of the class "+e.note.ExpectError, e.note.Actual
		if previous != nil && previous.Action == waitAction {
			a.Expected += ", and not " + t.params(previous).awaited()
		}
		if a.Actual == nil && e.Error != nil {
			a.Actual = asJSON("no error")
		}
	default:
		t.describeCriterion(&a, e, previous)
	}
	if a.Actual == nil && a.Outcome != journal.Pass && a.Outcome != journal.Skipped {
		a.Actual = asJSON(a.Message)
	}
	if len(a.Actual) > maxText {
		a.Actual = asJSON(clip(string(a.Actual), maxText))
	}
	a.Expected, a.Description = clip(a.Expected, maxText), clip(a.Description, maxText)
	return a
}

// describeCriterion takes the criterion's read too, which is nil if it made none.
func (t *trace) describeCriterion(a *Assertion, e, read *entry) {
	a.Description, a.Expected, a.Actual = e.note.Description, e.note.Condition, e.note.Actual
	switch {
	case e.note.Type == journal.ManualReview:
		a.Expected = "a person's judgement"
	case e.note.Type == "data_extracted":
		a.Expected = fmt.Sprintf("%s holds at least %s", e.note.Condition, count(max(e.note.MinCount, 1), "value"))
	case e.note.Type == "element_exists" && read != nil:
		a.Expected, a.Actual = fmt.Sprintf("%s finds %s", read.Action, t.params(read).Target), t.field(read, "elements")
	case e.note.Type == "media_playing" && read != nil:
		a.Expected, a.Actual = read.Action+" says playing", t.field(read, "playing")
	}
}

// verdict tells an assertion that was refuted from one that could not be tested.
func (e *entry) verdict() string {
	switch {
	case e.Outcome == journal.Skipped:
		return journal.Skipped
	case e.note.Verdict != "":
		return e.note.Verdict
	case e.Outcome == journal.OK:
		return journal.Pass
	case e.note.Type == journal.ManualReview:
		return journal.ManualReview
	case e.Outcome == journal.Failed && e.Error != nil && e.Error.Class == "business":
		return journal.Fail
	}
	return journal.Inconclusive
}

// params holds what is of interest in the input of a call.
type params struct {
	That, Message, Source, Until string
	FailOn                       string `json:"fail_on"`
	Timeout, Target              json.RawMessage
}

func (t *trace) params(e *entry) (p params) {
	input, _ := t.whole(e.Step, e.Input)
	_ = json.Unmarshal(input, &p) // a call that was refused may have any input
	return p
}

func (p params) awaited() string {
	text := "a message on " + p.Source
	if p.Until != "" {
		text += " where " + p.Until
	}
	if p.FailOn != "" {
		text += ", before any where " + p.FailOn
	}
	if timeout := strings.Trim(string(p.Timeout), `"`); cmp.Or(timeout, "0s") != "0s" {
		text += ", within " + timeout
	}
	return text
}

// field returns one field of a call's result, or nil.
func (t *trace) field(e *entry, name string) json.RawMessage {
	var fields map[string]json.RawMessage
	output, _ := t.whole(e.Step, e.Output)
	_ = json.Unmarshal(output, &fields) // a call that failed has none
	return fields[name]
}

// buildAssertions returns the checks of one moment.
func buildAssertions(environment *journal.Environment, when string) (all []Assertion) {
	if environment == nil {
		return nil
	}
	for i, c := range environment.Checks {
		if c.When == when {
			all = append(all, Assertion{
				ID: fmt.Sprintf("build/%d", i+1), Step: fmt.Sprintf("%s %s the run", c.Machine, when), Kind: kindBuild,
				Expected: c.Expected, Actual: asJSON(c.Actual), Outcome: c.Verdict,
			})
		}
	}
	return all
}
