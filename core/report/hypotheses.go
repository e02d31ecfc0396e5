package report

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"agentkit/core/evidence"
)

const (
	maxHypotheses = 10
	// A model is shown so many observations and assertions at most, and so many bytes of each value.
	briefedItems, briefedValue = 40, 600
)

const prompt = `The data is the record of one run of a test case on a device. Give at most 5 hypotheses, the likeliest first, ` +
	`about why it ended as it did or, if it passed, about what may still be wrong. Give none if the record supports none. ` +
	`Each must cite under "evidence" the exact "id" of every observation, assertion or limit that it rests on: ` +
	`one that cites nothing, or an id that is not in the data, is thrown away. Under "suggestion", say how to test it.`

// answerSchema lets a hypothesis go without evidence, so that it is dropped alone and the others are kept.
const answerSchema = `{"type":"object","required":["hypotheses"],"properties":{"hypotheses":{"type":"array","items":{"type":"object",` +
	`"required":["text"],"properties":{"text":{"type":"string"},"evidence":{"type":"array","items":{"type":"string"}},"suggestion":{"type":"string"}}}}}}`

// Hypothesis is a model's guess. Only the existence of what it cites has been checked.
type Hypothesis struct {
	Text     string   `json:"text"`
	Evidence []string `json:"evidence"`
}

// Analysis says how asking a model went.
type Analysis struct {
	// Run is the run in which it was asked.
	Run   string `json:"run,omitempty"`
	Model string `json:"model,omitempty"`
	// Dropped counts the hypotheses that had no text, cited nothing or what does not exist, or were too many.
	Dropped int    `json:"dropped"`
	Error   string `json:"error,omitempty"`
}

// An Analyst calls the analyze action of an ai node. It gives the call's run also with an error, if there was one.
type Analyst func(params json.RawMessage) (run string, result json.RawMessage, err error)

// briefing is what a model is shown.
type briefing struct {
	Skill        string          `json:"skill"`
	Verdict      string          `json:"verdict"`
	Reason       string          `json:"reason"`
	Inputs       json.RawMessage `json:"inputs,omitempty"`
	Observations []evidence.Call `json:"observations"`
	Assertions   []Assertion     `json:"assertions"`
	Limits       []Limit         `json:"limits"`
}

// Hypothesize asks a model, and adds what it says that cites evidence. Whatever happens, the rest of the report stays as it is.
func (r *Report) Hypothesize(ask Analyst) {
	r.Analysis = new(Analysis)
	if err := r.hypothesize(ask); err != nil {
		r.Analysis.Error = clip(err.Error(), maxText)
	}
}

func (r *Report) hypothesize(ask Analyst) error {
	if len(r.Observations)+len(r.Assertions) == 0 {
		return errors.New("no model was asked, since there is no evidence to show it")
	}
	// The gate would fill in a secret wherever the journal, or a device, has written {{secret.NAME}}.
	// In JSON, two such braces stand together only within a string.
	text := strings.ReplaceAll(string(asJSON(r.brief())), "{{", `{\u007b`)
	run, result, err := ask(asJSON(map[string]any{"prompt": prompt, "text": text, "schema": json.RawMessage(answerSchema)}))
	if r.Analysis.Run = run; err != nil {
		return err
	}
	var answer struct {
		Model string
		Value *struct{ Hypotheses []json.RawMessage }
	}
	if json.Unmarshal(result, &answer) != nil || answer.Value == nil {
		return errors.New("the answer holds no list of hypotheses")
	}
	r.Analysis.Model = clip(answer.Model, briefedValue)
	exists := r.ids()
	for _, offered := range answer.Value.Hypotheses {
		if !r.admit(offered, exists) {
			r.Analysis.Dropped++
		}
	}
	return nil
}

func (r *Report) admit(offered json.RawMessage, exists map[string]bool) bool {
	var h struct {
		Hypothesis
		Suggestion string
	}
	if json.Unmarshal(offered, &h) != nil || strings.TrimSpace(h.Text) == "" || len(h.Evidence) == 0 || len(r.Hypotheses) == maxHypotheses ||
		slices.ContainsFunc(h.Evidence, func(id string) bool { return !exists[id] }) {
		return false
	}
	h.Text, h.Evidence = clip(h.Text, maxText), h.Evidence[:min(len(h.Evidence), maxCited)]
	r.Hypotheses = append(r.Hypotheses, h.Hypothesis)
	if strings.TrimSpace(h.Suggestion) != "" {
		r.Suggestions = append(r.Suggestions, Suggestion{Text: clip(h.Suggestion, maxText), By: byModel, Evidence: h.Evidence})
	}
	return true
}

// ids holds everything in the report that can be cited.
func (r *Report) ids() map[string]bool {
	ids := map[string]bool{}
	for _, c := range r.Observations {
		ids[c.ID] = true
	}
	for _, a := range r.Assertions {
		ids[a.ID] = true
	}
	for _, l := range r.Limits {
		ids[l.ID] = true
	}
	return ids
}

func (r *Report) brief() briefing {
	b := briefing{
		Skill: r.Skill, Verdict: r.Verdict, Reason: clip(r.Reason, maxText), Inputs: shorten(r.Inputs), Limits: slices.Clone(r.Limits),
		Observations: thin(r.Observations, briefedItems, func(c evidence.Call) bool { return c.OK }),
		Assertions:   thin(r.Assertions, briefedItems, Assertion.unremarkable),
	}
	for i := range b.Observations {
		c := &b.Observations[i]
		c.Input, c.Output, c.OutputStart, c.Artifacts = shorten(c.Input), shorten(c.Output), clip(c.OutputStart, briefedValue), nil
		if c.Error != nil {
			c.Error = new(*c.Error)
			c.Error.Message = clip(c.Error.Message, briefedValue)
		}
	}
	for i := range b.Assertions {
		a := &b.Assertions[i]
		a.Actual, a.Expected, a.Message, a.Description = shorten(a.Actual), clip(a.Expected, briefedValue), clip(a.Message, briefedValue), clip(a.Description, briefedValue)
	}
	for i := range b.Limits {
		b.Limits[i].Evidence = nil // some are of steps that cannot be cited
	}
	return b
}

func shorten(value json.RawMessage) json.RawMessage {
	if len(value) <= briefedValue {
		return value
	}
	return asJSON(clip(string(value), briefedValue))
}
