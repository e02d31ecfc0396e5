// Package skill reads skill files and runs them.
//
// [Load] checks a file against the actions of a flow, and reports every mistake
// that can be known before a run. An [Engine] runs what it returns. Each action
// goes through the gate, so this package decides only what to ask for next.
package skill

import (
	"time"

	"agentkit/core/catalog"
	"agentkit/core/trigger"
	"agentkit/internal/expr"
	"agentkit/internal/schema"
)

// The limits, which docs/skills.md states.
const (
	maxSteps      = 1000
	maxNesting    = 8
	maxCriteria   = 100
	maxIterations = 10_000
	// maxExecuted counts a step each time that a block repeats it.
	maxExecuted = 50_000
	// maxResult, maxState and maxReported are in bytes of JSON.
	maxResult   = 8 << 20
	maxState    = 32 << 20
	maxReported = 8 << 20
	// cleanupTime is how long finally may go on once its run is cancelled.
	cleanupTime = 30 * time.Second
)

// Skill is a checked skill file. It never changes, and any number of runs may share it.
type Skill struct {
	ID, Name, Description string
	// File is the path that was given to [Load].
	File string
	// SHA256 is that of the file's text, with no variable filled in.
	SHA256  string
	Trigger trigger.Spec
	// Unaccepted marks a skill that a model wrote, which has the planner's rights and no triggers.
	Unaccepted bool
	// Heal lets the planner look for an element that a step cannot find.
	Heal bool

	// text is the file as it was loaded, to which repairs are made.
	text            string
	hasAlternatives bool

	inputs            *schema.Schema
	workflow, finally []*step
	criteria          []*criterion
	// reserved holds the names that the fields of a result never replace.
	reserved map[string]bool
	// actions are those that the skill may call, and children the skills that it names.
	actions  []string
	children []child
}

// InputSchema describes the inputs, with their defaults. The caller must not change it.
func (s *Skill) InputSchema() *schema.Schema { return s.inputs }

// A step is a call or a block, with what to do around it.
type step struct {
	id string
	// about is the step's name and description.
	about string
	// at is its place in the file, and order grows with that.
	at        place
	order     int
	condition *condition
	call      *call
	block     *block
	confirm   bool
	retry     retrySpec
	onError   string
	fallback  *call
	// expect is the class of error that the step must end in, anyClass, or "".
	expect catalog.Class
	// waits are the later calls of core.wait that listen from this step on.
	waits []*call
}

const anyClass catalog.Class = "any"

// action names what the step does, for reports. A block has no action.
func (s *step) action() string {
	if s.call == nil {
		return ""
	}
	return s.call.action
}

// A block repeats its steps: for each of items, until a condition holds, or else once.
type block struct {
	steps []*step
	// items is an *expr.Program, or a list that may hold templates.
	items any
	as    string
	until *condition
	max   int
	// collect gives a round's entry in results. If it is nil, the steps' results do.
	collect *expr.Program
}

// A call is an action with its parameters.
type call struct {
	action string
	// params is a JSON-like tree with a *template.Template for each text that has any.
	params map[string]any
	// paramSchema is nil if the action was not known when the skill was loaded.
	paramSchema *schema.Schema
	timeout     time.Duration
	// conditions holds the parameters of a core action that are expressions.
	conditions map[string]*condition
	// source is the output that a core.wait with since listens to.
	source string
}

// A condition is an expression that gives true or false.
type condition struct {
	*expr.Program
	text string
}
