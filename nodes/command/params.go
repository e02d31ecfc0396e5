package command

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"agentkit/internal/schema"
	"agentkit/nodes/internal/scalar"
)

type param struct {
	Type        string            `json:"type" default:"string" enum:"string,integer,number,boolean"`
	Default     json.RawMessage   `json:"default" doc:"Without one, the parameter is required"`
	Enum        []json.RawMessage `json:"enum" doc:"The values allowed"`
	Description string            `json:"description" doc:"One line for listings"`
	AllowDash   bool              `json:"allow_dash" doc:"A value may start with -, which the program may take for an option"`
}

func paramsSchema(params map[string]param) (*schema.Schema, error) {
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

func (p param) schema() (*schema.Schema, error) {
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
