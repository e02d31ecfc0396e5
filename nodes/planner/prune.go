package planner

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

const (
	// maxSchemaDepth also ends a schema that refers to itself.
	maxSchemaDepth = 5
	// maxSchemas bounds the parts of one tool's schema, which references can multiply.
	maxSchemas   = 500
	maxParamText = 120
)

// A pruner cuts a JSON Schema down to what a model needs in order to write a call. The
// gate still checks the call against the whole schema.
type pruner struct {
	// omit names parameters to leave out, unless they are required.
	omit []string
	// points keeps x and y in a screen's target, and whole all of its other keys.
	points, whole bool

	root  map[string]any
	parts int
}

// params returns the schema of an object, and the names of its properties that are a screen's targets.
func (p pruner) params(text json.RawMessage) (_ json.RawMessage, targets []string) {
	v, _ := decode(text)
	p.root, _ = v.(map[string]any)
	pruned := p.prune(p.root, 0)
	delete(pruned, "description")
	pruned["type"] = "object"
	properties, _ := pruned["properties"].(map[string]any)
	required, _ := pruned["required"].([]any)
	for _, name := range p.omit {
		if !slices.Contains(required, any(name)) {
			delete(properties, name)
		}
	}
	if properties == nil {
		pruned["properties"] = map[string]any{}
	}
	for name, property := range propertiesOf(p.root) {
		if isTarget(property) {
			targets = append(targets, name)
		}
	}
	return json.RawMessage(encode(pruned)), targets
}

func (p *pruner) prune(v any, depth int) map[string]any {
	s, _ := v.(map[string]any)
	out := map[string]any{}
	if p.parts++; depth > maxSchemaDepth || p.parts > maxSchemas {
		return out
	}
	if ref, ok := s["$ref"].(string); ok {
		out = p.prune(p.resolve(ref), depth+1)
	}
	for _, key := range [...]string{"type", "enum", "const", "required"} {
		if s[key] != nil {
			out[key] = s[key]
		}
	}
	if text := describe(s); text != "" && (depth <= 1 || p.whole) {
		out["description"] = text
	}
	if properties := propertiesOf(s); len(properties) > 0 {
		kept := map[string]any{}
		for _, name := range slices.Sorted(maps.Keys(properties)) {
			if !isTarget(s) || p.keepsInTarget(name, depth) {
				kept[name] = p.prune(properties[name], depth+1)
			}
		}
		out["properties"] = kept
	}
	if s["items"] != nil || s["type"] == "array" {
		out["items"] = p.prune(s["items"], depth+1)
	}
	if values := p.prune(s["additionalProperties"], depth+1); len(values) > 0 {
		out["additionalProperties"] = values
	}
	for _, key := range [...]string{"anyOf", "oneOf"} {
		if choices, ok := s[key].([]any); ok {
			var kept []any
			for _, choice := range choices {
				kept = append(kept, p.prune(choice, depth+1))
			}
			out["anyOf"] = kept
		}
	}
	return out
}

func (p *pruner) keepsInTarget(key string, depth int) bool {
	switch key {
	case "ref", "role", "name", "text", "contains":
		return true
	case "x", "y":
		return p.points
	case "alternatives":
		return false
	}
	return p.whole && (key != "within" || depth <= 1)
}

func (p *pruner) resolve(ref string) any {
	var at any = p.root
	for _, key := range strings.Split(ref, "/")[1:] {
		object, _ := at.(map[string]any)
		at = object[key]
	}
	return at
}

// describe puts into words the keywords that not every provider takes.
func describe(s map[string]any) string {
	text := clip(textOf(s["description"]), maxParamText)
	if s["format"] == "duration" {
		text += " (such as 5s)"
	}
	if s["default"] != nil {
		text += " (default " + clip(encode(s["default"]), maxParamText) + ")"
	}
	return strings.TrimSpace(text)
}

func propertiesOf(schema any) map[string]any {
	s, _ := schema.(map[string]any)
	properties, _ := s["properties"].(map[string]any)
	return properties
}

// isTarget also holds for a locator inside a target.
func isTarget(schema any) bool {
	properties := propertiesOf(schema)
	return properties["role"] != nil && properties["contains"] != nil && properties["nth"] != nil
}

func fieldsOf(schema json.RawMessage) []string {
	v, _ := decode(schema)
	return slices.Sorted(maps.Keys(propertiesOf(v)))
}
