package skill

import (
	"encoding/json"
	"time"

	"agentkit/internal/schema"
)

// fileSpec and the types below it are the keys of a skill file. A key of type
// [apart] is read by code of its own.
type fileSpec struct {
	SchemaVersion string `json:"schema_version" doc:"The version of this format. The default is 1.1."`
	SkillID       string `json:"skill_id" doc:"Names the skill. Defaults to the file's name."`
	Name          string `json:"name" doc:"A name for people."`
	Description   string `json:"description" doc:"What the skill does."`
	Accepted      *bool  `json:"accepted" doc:"False marks a learned skill that the owner has not accepted."`
	Heal          bool   `json:"heal" doc:"Lets the planner look for an element that a step has lost."`
	Trigger       apart  `json:"trigger" doc:"What starts the skill."`
	Inputs        apart  `json:"inputs" doc:"The inputs by name: each is its settings, or just its default."`
	Workflow      apart  `json:"workflow" required:"true" doc:"The steps, run in order."`
	Criteria      apart  `json:"success_criteria" doc:"What must hold afterwards."`
	Finally       apart  `json:"finally" doc:"Steps that run last, also after a failure or a cancel."`
}

type inputSpec struct {
	Type        string `json:"type" enum:"string,number,integer,boolean,duration,list,array,object,any" doc:"Defaults to the type of the default."`
	Default     apart  `json:"default" doc:"The value when none is given."`
	Description string `json:"description" doc:"What the input is for."`
	Required    *bool  `json:"required" doc:"False lets an input with no default be left out."`
}

type callSpec struct {
	Action    string    `json:"action" doc:"The action to call, as node.action."`
	Params    apart     `json:"params" doc:"The action's parameters. Text may hold {{expression}}."`
	Timeout   *duration `json:"timeout" doc:"How long one attempt may take."`
	TimeoutMS *int      `json:"timeout_ms" min:"1" max:"2147483647" doc:"The timeout in milliseconds."`
	Chain     apart     `json:"fallback_chain" doc:"How a screen looks for the target: by tree, ocr and vision, or some of them."`
}

type stepSpec struct {
	StepID      string `json:"step_id" required:"true" doc:"An identifier, under which the result is stored."`
	Name        string `json:"name" doc:"A name for people."`
	Description string `json:"description" doc:"What the step is for."`
	If          string `json:"if" doc:"An expression. When it is false the step is skipped."`
	callSpec
	Confirm     bool       `json:"confirm" doc:"Asks the owner first, whatever the policy allows."`
	RetryPolicy *retrySpec `json:"retry_policy" doc:"How a transient error is retried."`
	OnError     string     `json:"on_error" enum:"abort,continue,fallback" doc:"What follows a failure. The default is abort."`
	Fallback    apart      `json:"fallback_action" doc:"The call to try once, under on_error: fallback."`
	ExpectError apart      `json:"expect_error" doc:"An error class, or true for any but unknown. The step succeeds only by failing so."`

	Steps   apart  `json:"steps" doc:"Makes the step a block of these steps."`
	ForEach apart  `json:"for_each" doc:"Runs the block for each item of a list or an expression."`
	As      string `json:"as" doc:"Names the item of for_each. The default is item."`
	Until   string `json:"until" doc:"Repeats the block until this expression holds."`
	Max     int    `json:"max" min:"1" max:"10000" doc:"The most rounds under until."`
	Results string `json:"results" doc:"An expression for what to keep of each round."`
}

// The values of on_error.
const (
	onAbort    = "abort"
	onContinue = "continue"
	onFallback = "fallback"
)

type retrySpec struct {
	MaxAttempts int       `json:"max_attempts" default:"3" min:"1" max:"100" doc:"The most attempts, the first included."`
	Delay       *duration `json:"delay" doc:"The wait before the second attempt. The default is 1s."`
	DelayMS     *int      `json:"delay_ms" min:"0" max:"2147483647" doc:"The delay in milliseconds."`
	Multiplier  float64   `json:"backoff_multiplier" default:"2" min:"1" max:"10" doc:"What each wait is multiplied by."`
	MaxDelay    duration  `json:"max_delay" default:"1m" doc:"The longest wait."`
}

type criterionSpec struct {
	Type        string `json:"type" doc:"The default is expr, or action if there is one."`
	Description string `json:"description" doc:"What is checked."`
	If          string `json:"if" doc:"An expression. When it is false the criterion is left out."`
	Condition   apart  `json:"condition" doc:"What must hold. Its form depends on the type."`
	callSpec
}

type extractedSpec struct {
	Field    string `json:"field" required:"true" doc:"An expression that gives the data."`
	MinCount int    `json:"min_count" default:"1" min:"1" doc:"The fewest entries that it must have."`
}

type elementSpec struct {
	Node   string `json:"node" doc:"The screen. It may be left out if the flow has one."`
	Target apart  `json:"target" required:"true" doc:"A locator for the element."`
	Chain  apart  `json:"fallback_chain" doc:"How it is looked for: by tree, ocr and vision, or some of them."`
}

type playingSpec struct {
	Node   string `json:"node" doc:"A browser or a media node. It may be left out if the flow has only one of these."`
	Target apart  `json:"target" doc:"In a browser, a locator for the player or for what holds it. The default is the page."`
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
