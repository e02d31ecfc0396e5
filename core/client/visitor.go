package client

import (
	"context"
	"encoding/json"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/core/task"
)

// These carry every question of a guest, so that a core which knows no guests cannot take one for the owner's.
const (
	methodGuest     = "guest"
	methodGuestHalt = "guest_halt"
)

// visit is the body of such a question.
type visit struct {
	As     Identity        `json:"as"`
	Method string          `json:"method"`
	Body   json.RawMessage `json:"body,omitempty"`
}

type awaited struct {
	ID       string `json:"id"`
	Revision int    `json:"revision"`
}

type artifactOf struct {
	Call   string `json:"call"`
	SHA256 string `json:"sha256"`
}

// visitor is a [Guest] over the bus.
type visitor struct {
	client *Client
	as     Identity
}

// Guest implements [API].
func (c *Client) Guest(as Identity) Guest { return visitor{c, as} }

func (v visitor) body(method string, body any) any {
	return struct {
		visit
		Body any `json:"body"`
	}{visit{As: v.as, Method: method}, body}
}

func (v visitor) Offer(ctx context.Context, revision string) (Offer, error) {
	return exchange[Offer](ctx, v.client, methodGuest, v.body("offer", revision), nil)
}

func (v visitor) Inspect(ctx context.Context) (Inspection, error) {
	return ask[Inspection](ctx, v.client, methodGuest, v.body("inspect", nil))
}

func (v visitor) Start(ctx context.Context, request task.Request) (task.Task, error) {
	return exchange[task.Task](ctx, v.client, methodGuest, v.body("start", request), func(gate.Event) {})
}

func (v visitor) Task(ctx context.Context, id string) (task.Task, error) {
	return ask[task.Task](ctx, v.client, methodGuest, v.body("task", id))
}

func (v visitor) Await(ctx context.Context, id string, revision int) (task.Task, error) {
	return exchange[task.Task](ctx, v.client, methodGuest, v.body("await", awaited{id, revision}), nil)
}

func (v visitor) Tasks(ctx context.Context, filter task.Filter) (task.Page, error) {
	return ask[task.Page](ctx, v.client, methodGuest, v.body("tasks", filter))
}

func (v visitor) Reply(ctx context.Context, reply task.Reply) (task.Task, error) {
	return ask[task.Task](ctx, v.client, methodGuest, v.body("reply", reply))
}

func (v visitor) Cancel(ctx context.Context, id string) (task.Task, error) {
	return exchange[task.Task](ctx, v.client, methodGuest, v.body("cancel", id), nil)
}

func (v visitor) Artifact(ctx context.Context, call, sha256 string) ([]byte, error) {
	return ask[[]byte](ctx, v.client, methodGuest, v.body("artifact", artifactOf{call, sha256}))
}

func (v visitor) Halt(ctx context.Context) error {
	return tell(ctx, v.client, methodGuestHalt, v.as)
}

// Attend also ends, in the core, when this process dies or is frozen, and then begins again. It returns an error if the flow ends first.
func (v visitor) Attend(ctx context.Context) error {
	for {
		if _, err := exchange[any](ctx, v.client, methodGuest, v.body("attend", nil), func(gate.Event) {}); err != nil || ctx.Err() != nil {
			return err
		}
	}
}

func serveGuest(ctx context.Context, g Guest, v visit) (any, error) {
	q := question{Method: v.Method, Body: v.Body}
	switch v.Method {
	case "offer":
		return with(q, func(revision string) (any, error) { return g.Offer(ctx, revision) })
	case "inspect":
		return g.Inspect(ctx)
	case "start":
		return with(q, func(request task.Request) (any, error) { return g.Start(ctx, request) })
	case "task":
		return with(q, func(id string) (any, error) { return g.Task(ctx, id) })
	case "await":
		return with(q, func(a awaited) (any, error) { return g.Await(ctx, a.ID, a.Revision) })
	case "tasks":
		return with(q, func(filter task.Filter) (any, error) { return g.Tasks(ctx, filter) })
	case "reply":
		return with(q, func(reply task.Reply) (any, error) { return g.Reply(ctx, reply) })
	case "cancel":
		return with(q, func(id string) (any, error) { return g.Cancel(ctx, id) })
	case "artifact":
		return with(q, func(a artifactOf) (any, error) { return g.Artifact(ctx, a.Call, a.SHA256) })
	case "attend":
		return nil, g.Attend(ctx)
	}
	return nil, catalog.Errorf(catalog.Invalid, "the running flow is from an older release, which lacks %q; restart it", v.Method)
}
