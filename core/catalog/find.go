package catalog

import (
	"context"
	"encoding/json"
	"strings"

	"agentkit/dataflow/graph"
	"agentkit/internal/schema"
	"agentkit/internal/suggest"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// Found is an action that exists.
type Found struct {
	Node     string
	Declared *pb.Action
	Params   *schema.Schema
	// Actuator and Exclusive are what its node declared.
	Actuator, Exclusive bool
	// entry is the node as the file had it then.
	entry *graph.Node
	serve func(ctx context.Context, params string) (json.RawMessage, error)
}

// Find waits for a node that is starting for the first time, since only then are
// a program's actions known.
func (c *Catalog) Find(ctx context.Context, name string) (Found, error) {
	id, short, _ := strings.Cut(name, ".")
	c.nodes.AwaitFirstStart(ctx, id)
	entry := c.nodes.Flow().Node(id)
	contact, known := c.nodes.Contact(id)
	found := Found{Node: id, entry: entry, Actuator: contact.Description.GetActuator(), Exclusive: contact.Description.GetExclusive()}
	for _, action := range contact.Description.GetActions() {
		if action.GetName() == short {
			found.Declared = action
		}
	}
	for _, builtin := range c.builtins {
		if id == graph.Core && builtin.declared.GetName() == short {
			found.Declared, found.serve = builtin.declared, builtin.serve
		}
	}
	switch {
	case found.Declared != nil:
		return found, c.parseParams(&found)
	case known && contact.Description == nil:
		return Found{}, notRunning(id, contact)
	}
	var names []string
	for _, action := range c.Actions() {
		names = append(names, action.Name)
	}
	return Found{}, Errorf(Invalid, "there is no action %q%s", name, suggest.Hint(name, names))
}

// replaced reports whether a reload has removed or changed the action's node since it was found.
// What was checked and approved for the one node does not hold for the other.
func (c *Catalog) replaced(action Found) bool {
	now := c.nodes.Flow().Node(action.Node)
	return now != action.entry && (now == nil || action.entry == nil || !now.Same(action.entry))
}

func (c *Catalog) parseParams(found *Found) (err error) {
	text := found.Declared.GetParamsSchema()
	if parsed, ok := c.schemas.Load(text); ok {
		found.Params = parsed.(*schema.Schema)
		return nil
	}
	if found.Params, err = schema.Parse(text); err != nil {
		return Errorf(Fatal, "node %q declares parameters that cannot be read: %v", found.Node, err)
	}
	c.schemas.Store(text, found.Params)
	return nil
}

// Check returns a JSON-like tree of parameters as the JSON that the node gets.
func (f Found) Check(params any) (json.RawMessage, error) {
	name := f.Node + "." + f.Declared.GetName()
	checked, problems := schema.Check(f.Params, params)
	if err := value.Join(problems); err != nil {
		return nil, Errorf(Invalid, "%s: %v", name, err)
	}
	if checked == nil {
		checked = map[string]any{}
	}
	v, err := value.Of(checked)
	if err != nil {
		return nil, Errorf(Invalid, "%s: %v", name, err)
	}
	return v.Data, nil
}

// Builtin is an action of the reserved node core, served within this process.
type Builtin struct {
	declared *pb.Action
	serve    func(ctx context.Context, params string) (json.RawMessage, error)
}

// NewBuiltin declares one. P is a struct with the tags that the SDK's configs have.
func NewBuiltin[P, R any](name string, risk pb.Risk, summary string, serve func(ctx context.Context, p P) (R, error)) Builtin {
	params, results := value.NewCodec[P](), value.NewCodec[R]()
	return Builtin{
		declared: &pb.Action{
			Name: name, Summary: summary, Risk: risk, Repeatable: risk == pb.Risk_RISK_READ,
			ParamsSchema: schema.Marshal(params.Schema), ResultSchema: schema.Marshal(results.Schema),
		},
		serve: func(ctx context.Context, text string) (json.RawMessage, error) {
			p, err := params.Decode(value.FromJSON([]byte(text)))
			if err != nil {
				return nil, Errorf(Invalid, "%v", err)
			}
			result, err := serve(ctx, p)
			if err != nil {
				return nil, err
			}
			encoded, err := results.Encode(result)
			if err != nil {
				return nil, err
			}
			return encoded.MarshalJSON()
		},
	}
}

// Describe returns its entry in the catalogue.
func (b Builtin) Describe() Action { return Describe(graph.Core+"."+b.declared.GetName(), b.declared) }
