package journal

import (
	"encoding/json"
	"time"
)

// The verdicts of a run that has ended.
const (
	Pass         = "pass"
	Fail         = "fail"
	Inconclusive = "inconclusive"
	ManualReview = "manual_review"
)

// The outcomes of a step.
const (
	Running = "running"
	OK      = "ok"
	Failed  = "failed"
	Skipped = "skipped"
	Unknown = "unknown"
)

// Run is one run of a skill, or a single call.
type Run struct {
	ID    string `json:"run"`
	Flow  string `json:"flow"`
	Skill string `json:"skill,omitempty"`
	// Action is set for a single call.
	Action  string `json:"action,omitempty"`
	Trigger string `json:"trigger,omitempty"`
	Caller  string `json:"caller,omitempty"`
	// Parent is the run that started this one.
	Parent string `json:"parent,omitempty"`
	// Build names the program that ran.
	Build  string          `json:"build,omitempty"`
	Inputs json.RawMessage `json:"inputs,omitempty"`
	Start  time.Time       `json:"start"`
	// End is zero while the run is open, and for one that a crash cut short.
	End time.Time `json:"end,omitzero"`
	// Verdict is empty while the run is open.
	Verdict string `json:"verdict"`
	Reason  string `json:"reason,omitempty"`
	Tokens  int    `json:"tokens"`
}

// Step is one attempt at one action.
type Step struct {
	Run string `json:"run"`
	// N counts from 1, and is unique in its run.
	N      int    `json:"n"`
	ID     string `json:"step_id"`
	Action string `json:"action"`
	Risk   string `json:"risk,omitempty"`
	// Input and Output are read back as an [Artifact] if they were over 16 KiB.
	Input   json.RawMessage `json:"input,omitempty"`
	Output  json.RawMessage `json:"output,omitempty"`
	Outcome string          `json:"outcome"`
	Error   *Error          `json:"error,omitempty"`
	// Attempts says which attempt this is.
	Attempts int       `json:"attempts"`
	Start    time.Time `json:"start,omitzero"`
	// Duration is duration_ms in JSON.
	Duration   time.Duration `json:"-"`
	ApprovedBy string        `json:"approved_by,omitempty"`
	Artifacts  []Artifact    `json:"artifacts,omitempty"`
	// Seen holds the values that an assertion read, by their paths.
	Seen json.RawMessage `json:"seen,omitempty"`
}

// Error is why a step failed.
type Error struct {
	Class   string `json:"class"`
	Message string `json:"message"`
}

// Artifact names a stored file.
type Artifact struct {
	SHA256 string `json:"sha256"`
	Mime   string `json:"mime"`
	Size   int64  `json:"size"`
}

type (
	stepFields Step // without the methods
	stepJSON   struct {
		stepFields
		Milliseconds float64 `json:"duration_ms"`
	}
)

// MarshalJSON adds the duration, in milliseconds.
func (s Step) MarshalJSON() ([]byte, error) {
	return json.Marshal(stepJSON{stepFields(s), milliseconds(s.Duration)})
}

// UnmarshalJSON reads what [Step.MarshalJSON] wrote.
func (s *Step) UnmarshalJSON(data []byte) error {
	var read stepJSON
	if err := json.Unmarshal(data, &read); err != nil {
		return err
	}
	*s = Step(read.stepFields)
	s.Duration = time.Duration(read.Milliseconds * float64(time.Millisecond)).Round(time.Microsecond)
	return nil
}

func milliseconds(d time.Duration) float64 { return float64(d.Microseconds()) / 1000 }

// stamp is a time as it is stored: microseconds since 1970, and 0 for none.
func stamp(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func unstamp(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros)
}
