// Package offered holds the config of an action that a dataflow file describes and another program performs.
package offered

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	"agentkit/nodes/internal/scalar"
)

// Action is what the gate and the listings need to know of an action.
type Action struct {
	Description string `json:"description" doc:"One line for listings"`
	Risk        string `json:"risk" default:"act" enum:"read,act,critical" doc:"What it can do to the world"`
	Repeatable  bool   `json:"repeatable" doc:"Running it twice does no more than running it once"`
}

// Declare declares an action whose parameters have a schema from [Params].
func Declare[R any](d *node.Decl, name string, a Action, params *schema.Schema) *node.Service[map[string]json.RawMessage, R] {
	risk := map[string]node.Risk{"read": node.Read, "act": node.Act, "critical": node.Critical}[a.Risk]
	action := node.Action[map[string]json.RawMessage, R](d, name, risk, a.Description).Narrow(schema.Marshal(params))
	if a.Repeatable {
		action.Repeatable()
	}
	return action
}

// Param is one parameter of an action.
type Param struct {
	Type        string            `json:"type" default:"string" enum:"string,integer,number,boolean" doc:"The type of its values"`
	Default     json.RawMessage   `json:"default" doc:"Without one, the parameter is required"`
	Enum        []json.RawMessage `json:"enum" doc:"The values allowed"`
	Description string            `json:"description" doc:"One line for listings"`
}

// Params returns the schema of an action's parameters. P is [Param], or embeds it.
func Params[P interface {
	schema() (*schema.Schema, error)
}](params map[string]P) (*schema.Schema, error) {
	all := &schema.Schema{
		Type: "object", Properties: map[string]*schema.Schema{}, AdditionalProperties: &schema.Schema{Not: &schema.Schema{}},
	}
	for _, name := range slices.Sorted(maps.Keys(params)) {
		s, err := params[name].schema()
		if err != nil {
			return nil, fmt.Errorf("parameter %q: %w", name, err)
		}
		if all.Properties[name] = s; s.Default == nil {
			all.Required = append(all.Required, name)
		}
	}
	return all, nil
}

func (p Param) schema() (*schema.Schema, error) {
	s := &schema.Schema{Type: p.Type, Description: p.Description}
	var allowed []any
	for _, written := range p.Enum {
		v, problems := schema.Check(s, schema.Plain(scalar.Text(written)))
		if problems != nil {
			return nil, fmt.Errorf("enum: %w", problems[0])
		}
		allowed = append(allowed, v)
	}
	if s.Enum = allowed; p.Default == nil {
		return s, nil
	}
	v, problems := schema.Check(s, schema.Plain(scalar.Text(p.Default)))
	if problems != nil {
		return nil, fmt.Errorf("default: %w", problems[0])
	}
	var err error
	s.Default, err = json.Marshal(v)
	return s, err
}
