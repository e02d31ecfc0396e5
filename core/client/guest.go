package client

import (
	"context"
	"encoding/json"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/task"
	"agentkit/dataflow/supervisor"
)

// Identity is who a protocol caller is. The front end vouches for it.
type Identity struct {
	// Name is the caller in the policy and the journal, such as "token:ci". A guest sees only the tasks of its own name.
	Name  string     `json:"name"`
	Scope gate.Scope `json:"scope"`
	// Credential, if not "", tells a token from any other that has had its Name. They share no tasks.
	Credential string `json:"credential,omitempty"`
	// Via is the protocol, which the journal shows as the trigger: "mcp", "a2a" or "api".
	Via string `json:"via"`
	// Connection, if not "", is a name that no other connection has had. See [Guest.Attend].
	Connection string `json:"connection,omitempty"`
}

type identityKey struct{}

// WithIdentity marks the context of an HTTP request with the Name and Scope of its token.
func WithIdentity(ctx context.Context, as Identity) context.Context {
	return context.WithValue(ctx, identityKey{}, as)
}

// IdentityOf returns false for a request that showed no token.
func IdentityOf(ctx context.Context) (Identity, bool) {
	as, ok := ctx.Value(identityKey{}).(Identity)
	return as, ok
}

// Host is all that a protocol's front end gets of a flow.
type Host interface {
	// Guest returns the flow as one protocol caller works it. It costs nothing.
	Guest(Identity) Guest
}

// Guest is what a flow offers to a protocol caller. It has no way to approve or resume.
// Its errors are of type *catalog.Error.
type Guest interface {
	// Offer returns what is within the guest's scope, as soon as its revision is not the one given.
	Offer(ctx context.Context, revision string) (Offer, error)
	Inspect(context.Context) (Inspection, error)
	// Start's error is for a request that became no task.
	Start(context.Context, task.Request) (task.Task, error)
	// Task returns a task with its evidence so far.
	Task(ctx context.Context, id string) (task.Task, error)
	// Await returns a task once it has ended or is past a revision. The end of ctx does not cancel it.
	Await(ctx context.Context, id string, revision int) (task.Task, error)
	Tasks(context.Context, task.Filter) (task.Page, error)
	Reply(context.Context, task.Reply) (task.Task, error)
	// Cancel returns the task once it has ended.
	Cancel(ctx context.Context, id string) (task.Task, error)
	// Artifact returns a file that a call of the guest's own made. The call is an [evidence.Call.ID].
	Artifact(ctx context.Context, call, sha256 string) ([]byte, error)
	// Halt is refused to a read-only guest. It fails if the flow was halted but not confirmed safe.
	Halt(context.Context) error
	// Attend lasts until ctx ends. It then cancels the open tasks of the guest's connection, and ends what
	// the owner approved for that. For a guest with no connection, it cancels all those of its name.
	Attend(ctx context.Context) error
}

// Offer is what a guest can use.
type Offer struct {
	Flow string `json:"flow"`
	// Revision changes when the rest may have.
	Revision string `json:"revision"`
	// Kinds has the kind of each node with an action or an output here. It is "" for a program.
	Kinds   map[string]string `json:"kinds"`
	Actions []catalog.Action  `json:"actions"`
	Outputs []string          `json:"outputs"`
	Skills  []OfferedSkill    `json:"skills"`
	// Planners are the ids of the nodes that take a goal.
	Planners []string `json:"planners"`
	MayHalt  bool     `json:"may_halt"`
}

// OfferedSkill is a skill that the owner wrote or accepted.
type OfferedSkill struct {
	ID          string          `json:"skill_id"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Keywords    []string        `json:"keywords"`
	Inputs      json.RawMessage `json:"inputs" doc:"A JSON Schema."`
	Trigger     string          `json:"trigger" doc:"The type of its trigger."`
}

// Inspection is the state of a flow. Its nodes are those of the guest's [Offer], unless the scope has no globs.
type Inspection struct {
	supervisor.Status
	Builds []Build    `json:"builds"`
	Caller string     `json:"caller"`
	Scope  gate.Scope `json:"scope"`
}
