// Package evidence reads what a run did from the journal, in a bounded form. Nothing
// in it is a model's account of the run.
package evidence

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/core/journal"
)

// Evidence is the calls of a run and of the runs that it started, in the order in which they began.
type Evidence struct {
	Run string `json:"run"`
	// Total counts every call. Failed and Unknown count those with that outcome, and Changes those that were no reads and succeeded.
	Total   int `json:"total"`
	Failed  int `json:"failed"`
	Unknown int `json:"unknown"`
	Changes int `json:"changes"`
	// Omitted counts the calls that are not listed. Reads that succeeded are left out first.
	Omitted int `json:"omitted,omitempty"`
	// Missing says why the journal lacks a part of the run, or all of it.
	Missing string `json:"missing,omitempty"`
	Calls   []Call `json:"calls"`
}

// Call is one attempt at one action.
type Call struct {
	// ID is "RUN/N", as `agentkit runs show RUN` numbers it.
	ID     string `json:"id"`
	Step   string `json:"step_id"`
	Action string `json:"action"`
	Risk   string `json:"risk,omitempty"`
	OK     bool   `json:"ok"`
	// Outcome is ok, failed, unknown or running.
	Outcome string         `json:"outcome"`
	Error   *journal.Error `json:"error,omitempty"`
	// Input and Output are whole if they are there. One that is too long is flagged as cut,
	// and OutputStart then holds what fits of the output's text.
	Input       json.RawMessage `json:"input,omitempty"`
	InputCut    bool            `json:"input_cut,omitempty"`
	Output      json.RawMessage `json:"output,omitempty"`
	OutputStart string          `json:"output_start,omitempty"`
	Cut         bool            `json:"cut,omitempty"`
	// Truncated is set if the node itself said that it gave only a part.
	Truncated bool `json:"truncated,omitempty"`
	// ByModel is set if the output is a model's words, which prove nothing. [Gather] cannot tell, and leaves it to its caller.
	ByModel bool `json:"by_model,omitempty"`
	// Missing is set if no result was recorded, or the record is gone.
	Missing    bool               `json:"missing,omitempty"`
	ApprovedBy string             `json:"approved_by,omitempty"`
	Artifacts  []journal.Artifact `json:"artifacts,omitempty"`
	DurationMS float64            `json:"duration_ms"`
}

// Limits bound what [Gather] returns. Value and Values are in bytes.
type Limits struct {
	Calls int
	// Value is for one input, output or error message, and Values for all of them, the latest first.
	Value, Values int
}

// ForAgents keeps evidence small enough for a model to read.
var ForAgents = Limits{Calls: 200, Value: 2 << 10, Values: 32 << 10}

// leastMessage is the part of an error's message that is kept whatever the limits.
const leastMessage = 200

// Gather never fails: what cannot be read is flagged as missing.
func Gather(view journal.View, run string, limits Limits) Evidence {
	e := Evidence{Run: run, Calls: []Call{}}
	steps := e.collect(view, run)
	slices.SortStableFunc(steps, func(a, b journal.Step) int { return a.Start.Compare(b.Start) })
	e.Total = len(steps)
	for _, step := range steps {
		switch {
		case step.Outcome == journal.Failed:
			e.Failed++
		case step.Outcome == journal.Unknown:
			e.Unknown++
		case step.Outcome == journal.OK && changes(step):
			e.Changes++
		}
	}
	steps = thin(steps, limits.Calls)
	e.Omitted = e.Total - len(steps)
	r := reader{view: view, each: limits.Value, left: limits.Values}
	for _, step := range slices.Backward(steps) {
		e.Calls = append(e.Calls, r.call(step))
	}
	slices.Reverse(e.Calls)
	return e
}

func (e *Evidence) collect(view journal.View, run string) (steps []journal.Step) {
	story, err := view.Get(run)
	if errors.Is(err, journal.ErrNoRun) {
		err = fmt.Errorf("the journal has no run %s; it was pruned, or could not be recorded", run)
	}
	if err != nil {
		e.Missing = err.Error()
		return nil
	}
	for i, step := range story.Steps {
		if step.N != i+1 && story.Verdict != "" {
			e.Missing = fmt.Sprintf("some steps of run %s could not be recorded", run)
		}
		if IsCall(step) && (story.Action == "" || step.ID != GoalStep) {
			steps = append(steps, step)
		}
	}
	for _, child := range story.Children {
		steps = append(steps, e.collect(view, child.ID)...)
	}
	return steps
}

// GoalStep is the id of the step in which a planner is given its goal, in a run that is no skill's.
// Its result is the model's answer, so it is left out.
const GoalStep = "do"

// IsCall is false for a step that was skipped, a model's thought, and a planner's reading of the catalogue.
func IsCall(step journal.Step) bool {
	housekeeping := step.Action == "core.catalog" && step.Outcome != journal.Failed && strings.Contains(step.ID, "/")
	return step.Action != "" && step.Outcome != journal.Skipped && !housekeeping
}

func changes(step journal.Step) bool { return step.Risk != "" && step.Risk != "read" }

// thin leaves out the oldest of what matters least: reads that succeeded, then changes that did, then the rest.
func thin(steps []journal.Step, most int) []journal.Step {
	for _, spare := range []func(journal.Step) bool{
		func(s journal.Step) bool { return s.Outcome == journal.OK && !changes(s) },
		func(s journal.Step) bool { return s.Outcome == journal.OK },
		func(journal.Step) bool { return true },
	} {
		excess := len(steps) - most
		steps = slices.DeleteFunc(steps, func(s journal.Step) bool {
			drop := excess > 0 && spare(s)
			if drop {
				excess--
			}
			return drop
		})
	}
	return steps
}

// Outline returns a step as a call without its values.
func Outline(step journal.Step) Call {
	c := Call{
		ID: fmt.Sprintf("%s/%d", step.Run, step.N), Step: step.ID, Action: clip(step.Action, leastMessage), Risk: step.Risk, OK: step.Outcome == journal.OK,
		Outcome: step.Outcome, Missing: step.Outcome == journal.Unknown, ApprovedBy: step.ApprovedBy,
		DurationMS: float64(step.Duration.Round(100*time.Microsecond).Microseconds()) / 1000,
	}
	if step.Error != nil {
		c.Error = &journal.Error{Class: step.Error.Class, Message: clip(step.Error.Message, leastMessage)}
	}
	return c
}

// reader shares a budget of bytes among the values of calls.
type reader struct {
	view       journal.View
	each, left int
}

func (r *reader) room() int { return max(min(r.each, r.left), 0) }

func (r *reader) call(step journal.Step) Call {
	c := Outline(step)
	if step.Error != nil {
		c.Error.Message = clip(step.Error.Message, max(r.room(), leastMessage))
		r.left -= len(c.Error.Message)
	}
	shelvedInput, inputShelved := step.Shelved(step.Input)
	shelvedOutput, outputShelved := step.Shelved(step.Output)
	c.Artifacts = slices.DeleteFunc(slices.Clone(step.Artifacts), func(a journal.Artifact) bool {
		return inputShelved && a == shelvedInput || outputShelved && a == shelvedOutput
	})

	output, err := step.Output, error(nil)
	if outputShelved && r.room() > 0 {
		output, err = r.view.Load(shelvedOutput.SHA256)
	}
	switch {
	case err != nil || journal.Lost(output):
		c.Missing = true
	case len(output) > r.room():
		c.Cut, c.OutputStart = true, strings.ToValidUTF8(string(output[:r.room()]), "")
	default:
		c.Output = output
	}
	c.Truncated = saysTruncated(output)
	r.left -= len(c.Output) + len(c.OutputStart)

	input := step.Input
	if inputShelved && shelvedInput.Size <= int64(r.room()) {
		input, err = r.view.Load(shelvedInput.SHA256)
		inputShelved = err != nil
	}
	if c.InputCut = inputShelved || journal.Lost(input) || len(input) > r.room(); !c.InputCut {
		c.Input = input
		r.left -= len(input)
	}
	return c
}

// saysTruncated knows the two ways in which a result says so: truncated, and FIELD_truncated.
func saysTruncated(output json.RawMessage) bool {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(output, &fields) // anything but an object says nothing
	for key, flag := range fields {
		if (key == "truncated" || strings.HasSuffix(key, "_truncated")) && string(flag) == "true" {
			return true
		}
	}
	return false
}

func clip(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…"
}

// String says in a sentence or two what the evidence shows, and what it lacks.
func (e Evidence) String() string {
	text := count(e.Total, "call") + " made"
	if e.Missing != "" {
		text = count(e.Total, "call") + " recorded"
	}
	var bad []string
	for _, c := range e.Calls {
		if c.Outcome == journal.Failed && len(bad) < 3 {
			bad = append(bad, c.Action+" in "+c.ID)
		}
	}
	switch {
	case e.Failed > 0:
		text += fmt.Sprintf(", of which %d FAILED (%s)", e.Failed, strings.Join(bad, ", ")+strings.Repeat(", …", min(e.Failed-len(bad), 1)))
	case e.Unknown == 0 && e.Total > 0 && e.Missing == "":
		text += ", and none failed"
	}
	if e.Unknown > 0 {
		text += fmt.Sprintf("; the outcome of %d is UNKNOWN", e.Unknown)
	}
	if e.Omitted > 0 {
		text += fmt.Sprintf("; %d not listed", e.Omitted)
	}
	if lost := slices.ContainsFunc(e.Calls, func(c Call) bool { return c.OK && c.Missing }); lost || e.Missing != "" {
		text += ". Evidence is MISSING: " + cmp.Or(e.Missing, "a result is not in the journal")
	}
	return text + "."
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun + " was"
	}
	return fmt.Sprintf("%d %ss were", n, noun)
}
