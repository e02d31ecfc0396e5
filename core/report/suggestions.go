package report

import (
	"slices"

	"agentkit/core/journal"
)

// Where a suggestion comes from.
const (
	byRule  = "rule"
	byModel = "model"
)

// Suggestion is something to do next. Nothing acts on it.
type Suggestion struct {
	Text string `json:"text"`
	// By is "rule" for one that follows from a limit or an assertion, and "model" for one that came with a hypothesis.
	By       string   `json:"by"`
	Evidence []string `json:"evidence"`
}

// remedy returns what would lift a kind of limit, or "".
func remedy(kind string) string {
	switch kind {
	case limitSimulated:
		return "Run the case on real hardware before relying on it."
	case limitUnreachable:
		return "See why with `agentkit status`, and run the case again once every machine is connected."
	case limitDirty:
		return "Commit the changes and build again, so that the run can be repeated."
	case limitBuildChanged, limitFlowChanged:
		return "Run the case again, with no deploy or reload in progress."
	case limitMissing:
		return "Look at the device before running the case again: a call with no result may have been carried out."
	case limitHealed:
		return "Check that the right element was taken, and see any proposed repair with `agentkit skill list`."
	case limitNoAssertions:
		return "Add a core.assert step or success_criteria that read the device's state."
	case limitManualReview:
		return "Ask the owner to judge the run."
	}
	return ""
}

func (r *Report) suggest() {
	for _, a := range r.Assertions {
		if a.Kind == kindBuild && a.Outcome == journal.Fail {
			r.advise("Put the expected binary on the machine: `agentkit deploy` for a board, or a restart for the hub. `agentkit inspect` shows what each runs.", a.ID)
		}
	}
	for _, l := range r.Limits {
		if text := remedy(l.Kind); text != "" {
			r.advise(text, l.ID)
		}
	}
}

func (r *Report) advise(text, id string) {
	if i := slices.IndexFunc(r.Suggestions, func(s Suggestion) bool { return s.Text == text }); i >= 0 {
		r.Suggestions[i].Evidence = append(r.Suggestions[i].Evidence, id)
		return
	}
	r.Suggestions = append(r.Suggestions, Suggestion{Text: text, By: byRule, Evidence: []string{id}})
}
