package skill

import (
	"encoding/json"
	"time"

	"agentkit/internal/schema"
)

// fileSpec and the types below it are the keys of a skill file. A key of type
// [apart] is read by code of its own.
type fileSpec struct {
	SchemaVersion string `json:"schema_version"`
	SkillID       string `json:"skill_id"`
	Name          string `json:"name"`
	Description   string `json:"description"`
	Accepted      *bool  `json:"accepted"`
	Heal          bool   `json:"heal"`
	Trigger       apart  `json:"trigger"`
	Inputs        apart  `json:"inputs"`
	Workflow      apart  `json:"workflow" required:"true"`
	Criteria      apart  `json:"success_criteria"`
	Finally       apart  `json:"finally"`
}

type inputSpec struct {
	Type        string `json:"type" enum:"string,number,integer,boolean,duration,list,array,object,any"`
	Default     apart  `json:"default"`
	Description string `json:"description"`
	Required    *bool  `json:"required"`
}

type callSpec struct {
	Action    string    `json:"action"`
	Params    apart     `json:"params"`
	Timeout   *duration `json:"timeout"`
	TimeoutMS *int      `json:"timeout_ms" min:"1" max:"2147483647"`
}

type stepSpec struct {
	StepID      string `json:"step_id" required:"true"`
	Name        string `json:"name"`
	Description string `json:"description"`
	If          string `json:"if"`
	callSpec
	Confirm     bool       `json:"confirm"`
	RetryPolicy *retrySpec `json:"retry_policy"`
	OnError     string     `json:"on_error" enum:"abort,continue,fallback"`
	Fallback    apart      `json:"fallback_action"`
	ExpectError apart      `json:"expect_error"`

	Steps   apart  `json:"steps"`
	ForEach apart  `json:"for_each"`
	As      string `json:"as"`
	Until   string `json:"until"`
	Max     int    `json:"max" min:"1" max:"10000"`
	Results string `json:"results"`
}

// The values of on_error.
const (
	onAbort    = "abort"
	onContinue = "continue"
	onFallback = "fallback"
)

type retrySpec struct {
	MaxAttempts int       `json:"max_attempts" default:"3" min:"1" max:"100"`
	Delay       *duration `json:"delay"`
	DelayMS     *int      `json:"delay_ms" min:"0" max:"2147483647"`
	Multiplier  float64   `json:"backoff_multiplier" default:"2" min:"1" max:"10"`
	MaxDelay    duration  `json:"max_delay" default:"1m"`
}

type criterionSpec struct {
	Type        string `json:"type"`
	Description string `json:"description"`
	If          string `json:"if"`
	Condition   apart  `json:"condition"`
	callSpec
}

type extractedSpec struct {
	Field    string `json:"field" required:"true"`
	MinCount int    `json:"min_count" default:"1" min:"1"`
}

type elementSpec struct {
	Node   string `json:"node"`
	Target apart  `json:"target" required:"true"`
}

// apart is a value that the schema of its mapping lets through and drops.
type apart struct{ schema.Anything }

func (*apart) UnmarshalJSON([]byte) error { return nil }

// A duration is read from the text that [schema.Check] leaves.
type duration time.Duration

func (duration) IsDuration() {}

func (d *duration) UnmarshalJSON(data []byte) error {
	var text string
	if err := json.Unmarshal(data, &text); err != nil {
		return err
	}
	parsed, err := schema.ParseDuration(text)
	*d = duration(parsed)
	return err
}
