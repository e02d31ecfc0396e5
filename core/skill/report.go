package skill

import (
	"encoding/json"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/gate"
)

// maxReason is the most bytes of a reason in a report.
const maxReason = 16 << 10

// A Masker hides secrets.
type Masker interface {
	Mask(string) string
	MaskJSON(json.RawMessage) json.RawMessage
}

// summary is a [Result] as it leaves the core.
type summary struct {
	Run          string            `json:"run"`
	Verdict      gate.Verdict      `json:"verdict"`
	Reason       string            `json:"reason"`
	Steps        []json.RawMessage `json:"steps"`
	StepsOmitted int               `json:"steps_omitted,omitempty"`
	State        json.RawMessage   `json:"state,omitempty"`
	StateOmitted bool              `json:"state_omitted,omitempty"`
}

// Report returns the result as JSON of at most limit bytes, with secrets masked in
// its data and messages. To fit, it omits the steps' outputs, then the state, then
// the earliest steps. The limit must leave room for the run, verdict and reason.
//
// Sizes are those of [json.Marshal], whose escapes make the longest form that the
// report can take on its way.
func (r Result) Report(secrets Masker, limit int) (json.RawMessage, error) {
	out := summary{Run: r.Run, Verdict: r.Verdict, Reason: secrets.Mask(r.Reason), StepsOmitted: len(r.Steps), StateOmitted: true}
	if len(out.Reason) > maxReason {
		out.Reason = strings.ToValidUTF8(out.Reason[:maxReason], "") + "..."
	}
	frame, err := json.Marshal(out)
	if err != nil {
		return nil, err
	}
	room := limit - len(frame)

	out.Steps = make([]json.RawMessage, len(r.Steps))
	for i, step := range slices.Backward(r.Steps) {
		step.Omitted, step.Output = step.Omitted || len(step.Output) > 0, nil
		if out.Steps[i], err = step.masked(secrets); err != nil {
			return nil, err
		}
		if room -= len(out.Steps[i]) + len(","); room < 0 {
			break
		}
		out.StepsOmitted = i
	}

	state, err := json.Marshal(secrets.MaskJSON(json.RawMessage(jsonText(r.State))))
	if err != nil {
		return nil, err
	}
	if len(state) <= room {
		out.State, out.StateOmitted, room = state, false, room-len(state)
	}

	for i, step := range r.Steps {
		if len(step.Output) == 0 || room <= 0 {
			continue
		}
		whole, err := step.masked(secrets)
		if err != nil {
			return nil, err
		}
		if more := len(whole) - len(out.Steps[i]); more <= room {
			out.Steps[i], room = whole, room-more
		}
	}
	out.Steps = out.Steps[out.StepsOmitted:]
	return json.Marshal(out)
}

func (s StepResult) masked(secrets Masker) (json.RawMessage, error) {
	s.Output = secrets.MaskJSON(s.Output)
	if s.Error != nil {
		s.Error = &catalog.Error{Class: s.Error.Class, Message: secrets.Mask(s.Error.Message)}
	}
	return json.Marshal(s)
}
