// Package client is the one way in which a front end works a running flow.
// It holds both ends: [Client] asks, and [Serve] answers from the core.
package client

import (
	"context"
	"encoding/json"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/learn"
	"agentkit/core/library"
	"agentkit/core/metrics"
	"agentkit/core/report"
	"agentkit/core/skill"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/supervisor"
)

// Basics is what each machine of a flow offers to its owner, with or without the hub.
// An outcome comes with an error too.
type Basics interface {
	Status(context.Context) (supervisor.Status, error)
	// Load measures the machines that answer at once. It costs nothing until it is asked.
	Load(context.Context) (metrics.Load, error)
	Outputs(context.Context) ([]string, error)
	// CheckOutput says what is wrong with a "node/output", if anything.
	CheckOutput(ctx context.Context, name string) error
	// Inspect says which build each machine in reach runs, beginning with this one.
	Inspect(context.Context) ([]Build, error)
	// Halt fails if the flow was halted but could not be confirmed safe, or the halt not saved.
	Halt(context.Context) (fleet.Outcome, error)
	Resume(context.Context) (fleet.Outcome, error)
	// Stop returns when no node is left. It fails if an actuator could not be made safe, or a machine not be reached.
	Stop(context.Context) (fleet.Outcome, error)
}

// API is what a flow offers to its owner where it was started.
type API interface {
	Basics
	Machines
	Host
	// AwaitEnd returns the last status, once no node is left. The answer follows every output's last frame.
	AwaitEnd(context.Context) (supervisor.Status, error)
	Actions(context.Context) ([]catalog.Action, error)
	// Call's error is for a call that got no run. How a run went is in its Outcome.
	Call(ctx context.Context, call Call, progress func(gate.Event)) (Outcome, error)
	// RunSkill returns a [skill.Result] as JSON. Its error is for a skill that got no run.
	RunSkill(ctx context.Context, request SkillRun, progress func(gate.Event)) (json.RawMessage, error)
	// Do's error is for a task that did not begin.
	Do(ctx context.Context, task Task, progress func(gate.Event)) (TaskOutcome, error)
	// Save turns what a person did into a skill, for the owner to accept.
	Save(context.Context, learn.Lesson) (library.Proposal, error)
	Skills(context.Context) ([]library.Entry, error)
	// Offered returns what a skill can use.
	Offered(context.Context) (skill.Known, error)
	Approvals(context.Context) ([]gate.Approval, error)
	Decide(context.Context, gate.Decision) error
	Publish(context.Context, Publication) error
	// Reload applies the flow's edited file. After an error nothing has changed.
	Reload(context.Context) (Reloaded, error)
	// ResumeMachine lifts the halt that was given on another machine, and not the flow's.
	ResumeMachine(ctx context.Context, name string) error
}

// Call asks for one action.
type Call struct {
	// Action is "node.action".
	Action string `json:"action"`
	Arguments
	// Timeout is 0 for the gate's default.
	Timeout time.Duration `json:"timeout"`
}

// Arguments are a call's parameters or a skill's inputs, as a command line gives them.
type Arguments struct {
	// Params is a JSON object, or empty.
	Params json.RawMessage `json:"params,omitempty"`
	// Fields add to Params. Each is "key=value" or "key.inner=value", and a
	// schema says what type the value is.
	Fields []string `json:"fields,omitempty"`
}

// SkillRun asks for one run of the skill in File or, if that is empty, with this ID.
type SkillRun struct {
	ID   string `json:"id,omitempty"`
	File string `json:"file,omitempty"`
	Arguments
	// Builds must be what the machines run, before the first step and after the last.
	Builds []report.Expectation `json:"builds,omitempty"`
	// ForReport has the machines' builds recorded, whether or not any is expected.
	ForReport bool `json:"for_report,omitempty"`
}

// AsksMachines reports whether the run waits for every machine to say what it runs, which can take seconds.
func (r SkillRun) AsksMachines() bool { return r.ForReport || len(r.Builds) > 0 }

// Task is a goal for the planner.
type Task struct {
	Goal string `json:"goal"`
	// Save is the id of the skill to learn, if any.
	Save string `json:"save,omitempty"`
	// Planner is needed only where the flow has several.
	Planner string `json:"planner,omitempty"`
}

// TaskOutcome is how a task went.
type TaskOutcome struct {
	// Report is a [skill.Result] as JSON.
	Report json.RawMessage `json:"report,omitempty"`
	// Answer is the model's, and is given only with a pass.
	Answer string `json:"answer"`
	Usage  Usage  `json:"usage"`
	// Skill is what was learned, and NotSaved why nothing was although the task passed.
	Skill    *library.Proposal `json:"skill,omitempty"`
	NotSaved string            `json:"not_saved,omitempty"`
}

// Usage is what a task cost. Tokens counts every model of the run. The rest is the
// planner's own account, which it gives only with a pass.
type Usage struct {
	Tokens    int64 `json:"tokens"`
	Input     int64 `json:"input_tokens,omitempty"`
	Output    int64 `json:"output_tokens,omitempty"`
	Requests  int   `json:"requests,omitempty"`
	Estimated bool  `json:"estimated,omitempty"`
}

// Outcome is how a call went, as `agentkit call` prints it.
type Outcome struct {
	OK     bool            `json:"ok"`
	Run    string          `json:"run,omitempty"`
	Result json.RawMessage `json:"result,omitempty"`
	Error  *catalog.Error  `json:"error,omitempty"`
}

// Publication is a value to send on an output, as if its node had.
type Publication struct {
	// Output is "node/output".
	Output string `json:"output"`
	// Text is JSON, or a bare word whose type the output decides.
	Text string `json:"text"`
}

// The methods, as they are named on the bus.
const (
	methodStatus      = "status"
	methodAwaitEnd    = "await_end"
	methodLoad        = "load"
	methodActions     = "actions"
	methodOutputs     = "outputs"
	methodCheckOutput = "check_output"
	methodCall        = "call"
	methodRunSkill    = "run_skill"
	methodDo          = "do"
	methodSave        = "save"
	methodSkills      = "skills"
	methodOffered     = "offered"
	methodApprovals   = "approvals"
	methodDecide      = "decide"
	methodPublish     = "publish"
	methodHalt        = "halt"
	methodResume      = "resume"
	methodLift        = "resume_machine"
	methodStop        = "stop"
	methodStillHere   = "still_here"
	methodCancel      = "cancel"
	// methodRunOnBuilds is methodRunSkill under a name that is refused by a core which would overlook the builds.
	methodRunOnBuilds = "run_skill_on_builds"
)

const (
	// stillHereInterval is how often a client that waits for a run shows that it lives.
	stillHereInterval = time.Second
	// abandonedAfter is the silence after which its run is cancelled. Whoever killed
	// the command meant the run to end, and no one is left to watch it.
	abandonedAfter = 5 * time.Second
)

type question struct {
	ID     uint64          `json:"id"`
	Method string          `json:"method"`
	Sent   time.Duration   `json:"sent"`
	Body   json.RawMessage `json:"body,omitempty"`
	// Quiet says that progress is not wanted.
	Quiet bool `json:"quiet,omitempty"`
}

type answer struct {
	ID uint64 `json:"id"`
	// Progress is set on the messages that come before the answer itself.
	Progress *gate.Event     `json:"progress,omitempty"`
	Body     json.RawMessage `json:"body,omitempty"`
	Error    *catalog.Error  `json:"error,omitempty"`
}
