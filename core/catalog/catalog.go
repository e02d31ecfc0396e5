// Package catalog knows what a flow's nodes can do, and carries calls to them.
package catalog

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/suggest"
	pb "agentkit/proto/agentkit/v1"
)

// Action is one entry of the catalogue.
type Action struct {
	// Name is "node.action".
	Name        string `json:"name"`
	Description string `json:"description"`
	Risk        string `json:"risk"`
	Repeatable  bool   `json:"repeatable"`
	// Params and Result are JSON Schemas.
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
}

// Describe returns the entry for a declared action, under the given name.
func Describe(name string, action *pb.Action) Action {
	return Action{
		Name: name, Description: action.GetSummary(), Repeatable: action.GetRepeatable(),
		Risk:   strings.ToLower(strings.TrimPrefix(action.GetRisk().String(), "RISK_")),
		Params: RawSchema(action.GetParamsSchema()), Result: RawSchema(action.GetResultSchema()),
	}
}

// RawSchema returns a declared schema for embedding in JSON. A missing one allows anything.
func RawSchema(text string) json.RawMessage {
	if !json.Valid([]byte(text)) || text == "true" {
		text = "{}"
	}
	return json.RawMessage(text)
}

// Catalog is built from the nodes' own declarations, and keeps no list of its own.
type Catalog struct {
	flow  *graph.Flow
	nodes *supervisor.Supervisor
	conn  *bus.Conn

	mu      sync.Mutex
	waiting map[callKey]chan *pb.ActionResult
}

// New starts listening for results. The connection has the rights of the core.
func New(flow *graph.Flow, nodes *supervisor.Supervisor, conn *bus.Conn) (*Catalog, error) {
	c := &Catalog{flow: flow, nodes: nodes, conn: conn, waiting: map[callKey]chan *pb.ActionResult{}}
	return c, bus.Listen(conn, conn.Result(bus.Any), c.onResult)
}

// Actions lists every action, in the order of the file.
func (c *Catalog) Actions() []Action {
	actions := []Action{}
	for _, node := range c.flow.Nodes {
		contact, _ := c.nodes.Contact(node.ID)
		for _, action := range contact.Description.GetActions() {
			actions = append(actions, Describe(node.ID+"."+action.GetName(), action))
		}
	}
	return actions
}

// find waits for a node that is starting for the first time, since only then are
// a program's actions known.
func (c *Catalog) find(ctx context.Context, name string) (id string, _ *pb.Action, _ error) {
	id, short, _ := strings.Cut(name, ".")
	c.nodes.AwaitFirstStart(ctx, id)
	contact, known := c.nodes.Contact(id)
	for _, action := range contact.Description.GetActions() {
		if action.GetName() == short {
			return id, action, nil
		}
	}
	if known && contact.Description == nil {
		return "", nil, notRunning(id, contact)
	}
	var names []string
	for _, action := range c.Actions() {
		names = append(names, action.Name)
	}
	return "", nil, Errorf(Invalid, "there is no action %q%s", name, suggest.Hint(name, names))
}

func notRunning(id string, contact supervisor.Contact) error {
	switch contact.State {
	case supervisor.Finished:
		return Errorf(Fatal, "node %q has finished", id)
	case supervisor.Failed:
		return Errorf(Fatal, "node %q failed: %s", id, contact.Problem)
	}
	return Errorf(Transient, "node %q is %s, and takes no calls yet", id, contact.State)
}
