package learn

// A Lesson is a task that was done once: by the planner, or by a person who was recorded.
// Its values are JSON-like: maps, lists, text, numbers, booleans and nil.
type Lesson struct {
	// ID is the id of the skill to write.
	ID   string `json:"skill_id"`
	Goal string `json:"goal"`
	// Steps holds every call in the order made, dead ends included.
	Steps     []Step     `json:"steps"`
	Checks    []Check    `json:"checks,omitempty"`
	Decisions []Decision `json:"decisions,omitempty"`
	// Inputs names values of the goal that another run may want to change.
	Inputs map[string]any `json:"inputs,omitempty"`
	// Unneeded holds the ids of steps that led nowhere.
	Unneeded []string `json:"unneeded,omitempty"`
}

// A Step is one call, as it was sent and answered.
type Step struct {
	// ID is how checks and decisions name the step. It may be empty if none does.
	ID     string         `json:"step_id,omitempty"`
	Action string         `json:"action"`
	Params map[string]any `json:"params,omitempty"`
	Result any            `json:"result,omitempty"`
	Failed bool           `json:"failed,omitempty"`
	// Changes is true unless the action only reads.
	Changes bool `json:"changes,omitempty"`
	// Secrets names the secrets that Params uses as {{secret.NAME}}. Any other braces are text.
	Secrets []string `json:"secrets,omitempty"`
}

// A Check is a success criterion as it was written, and what its read gave.
type Check struct {
	Keys   map[string]any `json:"keys"`
	Result any            `json:"result,omitempty"`
}

// A Decision says that some steps were done because an expression held. With no
// steps, it says that the goal wants something else done otherwise.
type Decision struct {
	If    string   `json:"if"`
	Steps []string `json:"steps"`
}
