package mcp

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"agentkit/internal/schema"
)

const (
	// maxDepth also ends a schema that refers to itself.
	maxDepth = 8
	// maxParts bounds the parts of one tool's schema, which references can multiply.
	maxParts     = 400
	maxParamText = 160
	// repeatedKeys is how many keys are shown of an object that an earlier tool has spelled out.
	repeatedKeys = 3
)

// portableKey matches the names of parameters that every model provider takes.
var portableKey = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`) })

// A shape is a JSON Schema in the few keywords that every client takes.
type shape struct {
	Type        string          `json:"type,omitempty"`
	Description string          `json:"description,omitempty"`
	Enum        []any           `json:"enum,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	Items       *shape          `json:"items,omitempty"`
	AnyOf       []*shape        `json:"anyOf,omitempty"`
	Properties  properties      `json:"properties,omitzero"`
	Required    []string        `json:"required,omitempty"`
}

type property struct {
	name  string
	shape *shape
}

// properties keep the order in which they were declared.
type properties []property

func (ps properties) MarshalJSON() ([]byte, error) {
	text := []byte{'{'}
	for i, p := range ps {
		pair, err := json.Marshal(map[string]*shape{p.name: p.shape})
		if err != nil {
			return nil, err
		}
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, pair[1:len(pair)-1]...)
	}
	return append(text, '}'), nil
}

func (ps properties) has(name string) bool {
	return slices.ContainsFunc(ps, func(p property) bool { return p.name == name })
}

// A pruner cuts the schemas of one list down to what a model needs in order to write a
// call. It only ever allows more, and the gate checks a call against the whole schema.
type pruner struct {
	// spelled names the tool that was the first to have some properties.
	spelled map[string]string

	root  *schema.Schema
	parts int
}

func (p pruner) clone() pruner { return pruner{spelled: maps.Clone(p.spelled)} }

// params returns an object with no alternatives at its top, or nil if the schema cannot be told that way.
func (p *pruner) params(tool string, text json.RawMessage) *shape {
	root, err := schema.Parse(string(text))
	if err != nil {
		return nil
	}
	p.root, p.parts = root, 0
	top := p.prune(root, 0, 0)
	for _, choice := range top.AnyOf {
		top.merge(&shape{Properties: choice.Properties})
	}
	kept := &shape{Type: "object", Properties: properties{}, Required: top.Required}
	for _, param := range top.Properties {
		if !portableKey().MatchString(param.name) {
			return nil
		}
		// A time limit that has a default is shown once, and then goes without saying. So is a
		// screen's chain, which the results and errors that call for it name.
		limit := param.shape.Default != nil && root.Properties[param.name] != nil && root.Properties[param.name].Format == "duration"
		if !limit && param.name != "fallback_chain" || slices.Contains(top.Required, param.name) || p.firstWith(properties{param}, tool) == "" {
			p.abridge(param.shape, tool, slices.Contains(top.Required, param.name))
			kept.Properties = append(kept.Properties, param)
		}
	}
	return kept
}

// firstWith returns the earlier tool that has these properties, or else "", and remembers this one.
func (p *pruner) firstWith(ps properties, tool string) string {
	key, _ := json.Marshal(ps) // it was read from JSON
	first := p.spelled[string(key)]
	if first == "" {
		if p.spelled == nil {
			p.spelled = map[string]string{}
		}
		p.spelled[string(key)] = tool
	}
	return first
}

// abridge shortens an object that the list has in full elsewhere, as it has a screen's target.
// What a required one is for, the tool's own description says.
func (p *pruner) abridge(s *shape, tool string, required bool) {
	if len(s.Properties) <= 2*repeatedKeys || s.Required != nil {
		return
	}
	first := p.firstWith(s.Properties, tool)
	if first == "" {
		return
	}
	if required {
		s.Description = ""
	}
	s.Description = strings.TrimPrefix(s.Description+"; more keys in "+first, "; ")
	s.Properties = s.Properties[:repeatedKeys]
	for _, key := range s.Properties {
		key.shape.Description = ""
	}
}

// prune shows the keys of two levels of objects. Depth counts every step, and level only those into an object.
func (p *pruner) prune(s *schema.Schema, depth, level int) *shape {
	out := &shape{}
	if p.parts++; s == nil || depth > maxDepth || p.parts > maxParts {
		return out
	}
	if s.Ref != "" {
		out = p.prune(p.resolve(s.Ref), depth+1, level)
	}
	if s.Type != "" {
		out.Type = s.Type
	} else if types := slices.DeleteFunc(slices.Clone(s.Types), func(t string) bool { return t == "null" }); len(types) == 1 {
		out.Type = types[0]
	}
	if out.Enum = append(out.Enum, s.Enum...); s.Const != nil {
		out.Enum = []any{*s.Const}
	}
	out.explain(s)
	if out.Type == "array" && (out.Items == nil || s.Items != nil) {
		out.Items = p.prune(s.Items, depth+1, level)
	}
	if level < 2 {
		own := &shape{Required: s.Required}
		for _, name := range schema.Fields(s) {
			own.Properties = append(own.Properties, property{name, p.prune(s.Properties[name], depth+1, level+1)})
		}
		out.merge(own)
	}
	for _, part := range s.AllOf {
		out.merge(p.prune(part, depth+1, level))
	}
	for _, choice := range slices.Concat(s.AnyOf, s.OneOf) {
		if kept := p.prune(choice, depth+1, level); kept.AnyOf != nil {
			out.AnyOf = append(out.AnyOf, kept.AnyOf...)
		} else {
			out.AnyOf = append(out.AnyOf, kept)
		}
	}
	return out
}

// explain lets a default speak for an optional parameter, in place of its description.
func (s *shape) explain(from *schema.Schema) {
	switch {
	case len(from.Default) > 0 && len(from.Default) < maxParamText && !strings.ContainsAny(string(from.Default[:1]), "n{["):
		s.Default = from.Default
	case from.Format == "duration":
		s.Description = strings.TrimPrefix(clip(from.Description, maxParamText)+", such as 5s", ", ")
	case from.Description != "":
		s.Description = clip(from.Description, maxParamText)
	}
}

// merge adds another's properties, and requires only those that are shown.
func (s *shape) merge(other *shape) {
	for _, p := range other.Properties {
		if !s.Properties.has(p.name) {
			s.Properties = append(s.Properties, p)
		}
	}
	for _, name := range other.Required {
		if s.Properties.has(name) && !slices.Contains(s.Required, name) {
			s.Required = append(s.Required, name)
		}
	}
}

func (p *pruner) resolve(ref string) *schema.Schema {
	if name, ok := strings.CutPrefix(ref, "#/$defs/"); ok {
		return p.root.Defs[name]
	} else if name, ok := strings.CutPrefix(ref, "#/definitions/"); ok {
		return p.root.Definitions[name]
	}
	return nil
}
