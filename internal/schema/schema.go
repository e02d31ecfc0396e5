// Package schema describes values with JSON Schema, so that one declaration
// serves config parsing, action parameters, port types and documentation.
//
// [For] derives a schema from a Go type, [Check] turns what a user wrote into a
// value of that type, and [Connects] says whether an output can feed an input.
package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is a JSON Schema. Nil and the empty schema both mean untyped.
type Schema = jsonschema.Schema

// Parse reads a schema, keeping the order of its properties. Empty text is the
// empty schema.
func Parse(text string) (*Schema, error) {
	s := &Schema{}
	if strings.TrimSpace(text) == "" {
		return s, nil
	}
	if err := json.Unmarshal([]byte(text), s); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	if _, err := json.Marshal(s); err != nil {
		return nil, fmt.Errorf("not a JSON Schema: %w", err)
	}
	restoreOrder(s, []byte(text))
	return s, nil
}

// restoreOrder sets PropertyOrder, which unmarshalling leaves empty, from the
// text that s was read from.
func restoreOrder(s *Schema, text []byte) {
	if s == nil || s.Properties == nil && s.Items == nil && s.AdditionalProperties == nil && s.AnyOf == nil {
		return
	}
	var raw struct {
		Properties, Items, AdditionalProperties json.RawMessage
		AnyOf                                   []json.RawMessage
	}
	if json.Unmarshal(text, &raw) != nil {
		return
	}
	restoreOrder(s.Items, raw.Items)
	restoreOrder(s.AdditionalProperties, raw.AdditionalProperties)
	for i := range min(len(s.AnyOf), len(raw.AnyOf)) {
		restoreOrder(s.AnyOf[i], raw.AnyOf[i])
	}
	decoder := json.NewDecoder(bytes.NewReader(raw.Properties))
	if _, err := decoder.Token(); err != nil {
		return
	}
	for decoder.More() {
		key, err := decoder.Token()
		var value json.RawMessage
		if err != nil || decoder.Decode(&value) != nil {
			return
		}
		name, _ := key.(string)
		if property, ok := s.Properties[name]; ok && !slices.Contains(s.PropertyOrder, name) {
			s.PropertyOrder = append(s.PropertyOrder, name)
			restoreOrder(property, value)
		}
	}
}

// Fields returns the names of the properties of s, in the order declared.
func Fields(s *Schema) []string {
	if s == nil {
		return nil
	}
	if len(s.PropertyOrder) == len(s.Properties) {
		return slices.Clip(s.PropertyOrder)
	}
	return slices.Sorted(maps.Keys(s.Properties))
}

// nothing returns the schema that no value satisfies. As additionalProperties
// it refuses unknown keys.
func nothing() *Schema { return &Schema{Not: &Schema{}} }

func isNothing(s *Schema) bool { return s != nil && s.Not != nil && Untyped(s.Not) }
