// Package catalog knows what a flow's nodes can do, and carries calls to them.
package catalog

import (
	"encoding/json"
	"strings"
	"sync"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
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
		Risk:   RiskName(action.GetRisk()),
		Params: RawSchema(action.GetParamsSchema()), Result: RawSchema(action.GetResultSchema()),
	}
}

// RiskName returns "read", "act" or "critical".
func RiskName(risk pb.Risk) string {
	return strings.ToLower(strings.TrimPrefix(risk.String(), "RISK_"))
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
	// MakeSafeLater, which is set before any call, takes over [Catalog.MakeSafe] for a node on another machine that does not answer.
	MakeSafeLater func(machine, node string)

	nodes    *supervisor.Supervisor
	conn     *bus.Conn
	builtins []Builtin
	schemas  sync.Map // text to *schema.Schema

	mu        sync.Mutex
	waiting   map[callKey]chan *pb.ActionResult
	published map[string]publication
}

// New starts listening for results. The connection has the rights of the core.
func New(nodes *supervisor.Supervisor, conn *bus.Conn) (*Catalog, error) {
	c := &Catalog{nodes: nodes, conn: conn, waiting: map[callKey]chan *pb.ActionResult{}, published: map[string]publication{}}
	return c, bus.Listen(conn, conn.Result(bus.Any), c.onResult)
}

// Register adds the actions of the node core. It is called before any call.
func (c *Catalog) Register(builtins ...Builtin) { c.builtins = append(c.builtins, builtins...) }

func (c *Catalog) listing() listing {
	return listing{flow: c.nodes.Flow(), builtins: c.builtins, describe: func(node *graph.Node) *pb.Description {
		contact, _ := c.nodes.Contact(node.ID)
		return contact.Description
	}}
}

// Actions lists every action: the nodes' in the order of the file, and then the core's.
func (c *Catalog) Actions() []Action { return c.listing().actions() }

// Undeclared lists the programs that have yet to say what they offer.
func (c *Catalog) Undeclared() []string { return c.listing().undeclared() }

// Outputs lists every "node/output" that is known so far.
func (c *Catalog) Outputs() []string { return c.listing().outputs() }

func notRunning(id string, contact supervisor.Contact) error {
	switch contact.State {
	case supervisor.Finished:
		return Errorf(Fatal, "node %q has finished", id)
	case supervisor.Unreachable:
		return Errorf(Transient, "node %q is on machine %q, which is unreachable; see `agentkit status`", id, contact.Machine)
	case supervisor.Failed:
		return Errorf(Fatal, "node %q failed: %s", id, contact.Problem)
	}
	return Errorf(Transient, "node %q is %s, and takes no calls yet", id, contact.State)
}
