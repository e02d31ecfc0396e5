package core

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/core/task"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
)

// guest is the [client.Guest] with the rights of one protocol caller.
type guest struct {
	owner  *owner
	caller gate.Caller
	via    string
}

func (o *owner) Guest(as client.Identity) client.Guest {
	return guest{owner: o, via: as.Via, caller: gate.Caller{Name: as.Name, Credential: as.Credential, Guest: true, Scope: as.Scope, Connection: as.Connection}}
}

// openDesk comes after the skills, so that it is closed before them.
func (c *Core) openDesk(context.Context) error {
	o := c.owner
	o.desk = task.Open(task.Config{Flow: o.gate.Flow, Journal: o.gate.Journal, Halted: o.catalog.Halted, Mask: o.gate.Secrets.Mask, Log: o.nodes.Note, ByModel: o.byModel})
	c.undo = append(c.undo, o.desk.Close)
	return nil
}

// byModel reports whether a model words the results of an action.
func (o *owner) byModel(action string) bool {
	id, _, _ := strings.Cut(action, ".")
	node := o.nodes.Flow().Node(id)
	return node != nil && (node.Kind == PlannerKind || node.Kind == "ai")
}

func (g guest) Inspect(ctx context.Context) (client.Inspection, error) {
	status, _ := g.owner.Status(ctx) // neither fails here
	builds, _ := g.owner.Inspect(ctx)
	if kinds := g.owner.offerTo(g.caller).Kinds; len(g.caller.Scope.Globs) > 0 {
		status.Nodes = slices.DeleteFunc(status.Nodes, func(n supervisor.NodeStatus) bool { _, offered := kinds[n.ID]; return !offered })
	}
	return client.Inspection{Status: status, Builds: builds, Caller: g.caller.Name, Scope: g.caller.Scope}, nil
}

func (g guest) Task(_ context.Context, id string) (task.Task, error) {
	return g.owner.desk.Get(g.caller, id)
}

func (g guest) Await(ctx context.Context, id string, revision int) (task.Task, error) {
	return g.owner.desk.Await(ctx, g.caller, id, revision)
}

func (g guest) Tasks(_ context.Context, filter task.Filter) (task.Page, error) {
	return g.owner.desk.List(g.caller, filter)
}

func (g guest) Reply(_ context.Context, reply task.Reply) (task.Task, error) {
	return g.owner.desk.Reply(g.caller, reply)
}

func (g guest) Cancel(ctx context.Context, id string) (task.Task, error) {
	return g.owner.desk.Cancel(ctx, g.caller, id)
}

func (g guest) Artifact(_ context.Context, call, sha256 string) ([]byte, error) {
	view := g.owner.gate.Journal.Own()
	run, _, _ := strings.Cut(call, "/")
	story, err := view.Get(run)
	held := func(step journal.Step) bool {
		return slices.ContainsFunc(step.Artifacts, func(a journal.Artifact) bool { return a.SHA256 == sha256 })
	}
	if err != nil || story.ID != run || story.Flow != g.owner.gate.Flow || story.Caller != g.caller.Name || !slices.ContainsFunc(story.Steps, held) {
		return nil, catalog.Errorf(task.NotFound, "no call %.80q of %s has the artifact %.80q", call, g.caller.Name, sha256)
	}
	content, err := view.Load(sha256)
	if err != nil {
		return nil, catalog.Errorf(task.NotFound, "the artifact %s is no longer in the journal", sha256)
	}
	return content, nil
}

func (g guest) Halt(ctx context.Context) error {
	if g.caller.Scope.ReadOnly {
		return g.caller.Permit("halt", false)
	}
	_, err := g.owner.Halt(ctx)
	g.owner.nodes.Note(logs.Warn, fmt.Sprintf("halted by %s; `agentkit resume` lifts it", g.caller.Name))
	if err != nil {
		return catalog.Classify(err)
	}
	return nil
}

func (g guest) Attend(ctx context.Context) error {
	<-ctx.Done()
	g.owner.desk.Dismiss(g.caller)
	g.owner.gate.Disconnect(g.caller)
	return nil
}
