package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"agentkit/core/journal"
)

// The actions that a report or a comparison treats specially.
const (
	assertAction = "core.assert"
	waitAction   = "core.wait"
	skillAction  = "core.skill"
)

// A trace is a run as its skill's author thinks of it: retries are folded into
// their step, and the run of a child skill hangs from the step that started it.
type trace struct {
	journal.Story
	view    journal.View
	entries []*entry
	// unread says why a child's run is not among the entries.
	unread []string
}

// An entry is the last attempt of one step, with the duration of all its attempts.
type entry struct {
	journal.Step
	note note
	// child is the run that the step started, if any.
	child *trace
	// foreseen marks a step whose outcome an expect_error judges.
	foreseen bool
}

// A note is the input of a step that is no call. The skill engine writes these.
type note struct {
	If          string          `json:"if"`
	Type        string          `json:"type"`
	Condition   string          `json:"condition"`
	Description string          `json:"description"`
	MinCount    int             `json:"min_count"`
	Verdict     string          `json:"verdict"`
	ExpectError string          `json:"expect_error"`
	Actual      json.RawMessage `json:"actual"`
	HealedBy    string          `json:"by"`
	Thought     string          `json:"thought"`
}

func readTrace(view journal.View, run string) (*trace, error) {
	story, err := view.Get(run)
	if err != nil {
		return nil, err
	}
	t := &trace{Story: story, view: view}
	latest := map[stepKey]*entry{}
	var starters []*entry // every attempt, since each may have had a child
	for _, step := range story.Steps {
		e := &entry{Step: step}
		if step.Action == "" || step.Outcome == journal.Skipped {
			input, _ := t.whole(step, step.Input)
			_ = json.Unmarshal(input, &e.note) // one that is lost says nothing
		}
		if e.Action == skillAction && e.Outcome != journal.Skipped {
			starters = append(starters, e)
		}
		if e.note.Thought != "" {
			continue
		}
		if e.note.ExpectError != "" {
			t.foresee(e)
		}
		if earlier := latest[e.key()]; earlier != nil && e.Attempts > earlier.Attempts {
			earlier.Outcome = superseded
			e.Duration += earlier.Duration
		}
		latest[e.key()], t.entries = e, append(t.entries, e)
	}
	t.adopt(starters)
	t.entries = slices.DeleteFunc(t.entries, func(e *entry) bool { return e.Outcome == superseded })
	return t, nil
}

// superseded is the outcome of an attempt that another followed, while a trace is read.
const superseded = "superseded"

// foresee marks what an expect_error judges: its own call, or the step that ended its block.
func (t *trace) foresee(judge *entry) {
	for _, e := range slices.Backward(t.entries) {
		if e.note.HealedBy != "" || strings.HasPrefix(e.ID, judge.ID+"/") {
			continue
		}
		e.foreseen = e.ID == judge.ID || e.Error != nil && judge.note.Actual != nil
		return
	}
}

// adopt gives each child run to the last core.skill that began before it.
func (t *trace) adopt(starters []*entry) {
	for _, run := range t.Children {
		child, err := readTrace(t.view, run.ID)
		if err != nil {
			t.unread = append(t.unread, err.Error())
			continue
		}
		for len(starters) > 1 && !starters[1].Start.After(run.Start) {
			starters = starters[1:]
		}
		if len(starters) > 0 {
			starters[0].child, starters = child, starters[1:]
			continue
		}
		// Its step was not recorded.
		standIn := journal.Step{Run: t.ID, ID: run.Skill, Action: skillAction, Outcome: journal.Unknown, Attempts: 1}
		t.entries = append(t.entries, &entry{Step: standIn, child: child})
	}
}

// whole returns a step's input or output, also if that was moved to an artifact. It is false if the value is lost.
func (t *trace) whole(step journal.Step, value json.RawMessage) (json.RawMessage, bool) {
	if shelved, ok := step.Shelved(value); ok {
		data, err := t.view.Load(shelved.SHA256)
		return data, err == nil
	}
	return value, !journal.Lost(value)
}

// walk visits the run and then those that it started. prefix leads to their steps, as in "boot/".
func (t *trace) walk(prefix string, visit func(t *trace, prefix string)) {
	visit(t, prefix)
	for _, e := range t.entries {
		if e.child != nil {
			e.child.walk(prefix+e.ID+"/", visit)
		}
	}
}

// stepKey tells the steps of one run apart. A fallback has its step's id, and another action.
type stepKey struct{ id, what string }

func (e *entry) key() stepKey { return stepKey{e.ID, cmp.Or(e.Action, e.kind())} }

func (e *entry) ref() string { return fmt.Sprintf("%s/%d", e.Run, e.N) }

// ofCriterion is true of a criterion and of its read. No step of a skill can have such an id.
func (e *entry) ofCriterion() bool {
	return strings.HasPrefix(e.ID[strings.LastIndex(e.ID, "/")+1:], "criterion ")
}

// healedStep returns the id of the step that a note of healing is about.
func (e *entry) healedStep() string { return strings.TrimSuffix(e.ID, "/healed") }
