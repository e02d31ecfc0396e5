package schema

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
)

// Adopt makes a schema of parameters, written by a program that checks them itself, fit for [Check].
// It leaves out what Check would misread, and what would refuse values that are right.
//
// It always returns a schema. With an error, which says why, that one has
// only the parameters' names, plain types and descriptions, and which are required.
func Adopt(text string) (*Schema, error) {
	var tree map[string]any
	if json.Unmarshal([]byte(text), &tree) != nil || tree == nil || tree["type"] != nil && tree["type"] != "object" {
		return &Schema{Type: "object"}, errors.New("it is not the schema of an object")
	}
	tree["type"] = "object"
	if draft, _ := tree["$schema"].(string); strings.Contains(draft, "/draft-0") {
		tree["$schema"] = "http://json-schema.org/draft-07/schema#"
	} else {
		delete(tree, "$schema")
	}
	loosen(tree)
	s, err := Parse(string(appendJSON(nil, tree)))
	if err == nil {
		_, err = resolve(s)
	}
	if err != nil {
		return outline(tree), err
	}
	return s, nil
}

// loosen changes a schema, or a list of them, and all the schemas within.
func loosen(v any) {
	list, _ := v.([]any)
	for _, item := range list {
		loosen(item)
	}
	s, _ := v.(map[string]any)
	if s == nil {
		return
	}
	if pattern, ok := s["pattern"].(string); ok {
		if _, err := regexp.Compile(pattern); err != nil { // JavaScript's can look ahead
			describe(s, "pattern")
		}
	}
	// Check would rewrite these in Go's forms, and send a default that the program need not take.
	if s["format"] == formatDuration || s["format"] == formatTime || s["format"] == FormatArrow {
		describe(s, "format")
	}
	describe(s, "contentEncoding")
	describe(s, "default")
	for _, keyword := range []string{
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
		"unevaluatedProperties", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
	} {
		loosen(s[keyword])
	}
	for _, keyword := range []string{"properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies"} {
		byName, _ := s[keyword].(map[string]any)
		loosen(sortedValues(byName))
	}
}

// describe moves a keyword into the description, where people and models still read it.
func describe(s map[string]any, keyword string) {
	if value := s[keyword]; value != nil {
		before, _ := s["description"].(string)
		written, isText := value.(string)
		if !isText || written == "" {
			written = string(appendJSON(nil, value))
		}
		s["description"] = strings.TrimSpace(before + " (" + keyword + ": " + written + ")")
	}
	delete(s, keyword)
}

func outline(tree map[string]any) *Schema {
	s := &Schema{Type: "object", Properties: map[string]*Schema{}}
	properties, _ := tree["properties"].(map[string]any)
	for name, property := range properties {
		keywords, _ := property.(map[string]any)
		description, _ := keywords["description"].(string)
		s.Properties[name] = &Schema{Description: description}
		if t, _ := keywords["type"].(string); slices.Contains([]string{"string", "integer", "number", "boolean", "array", "object"}, t) {
			s.Properties[name].Type = t
		}
	}
	required, _ := tree["required"].([]any)
	for _, item := range required {
		if name, ok := item.(string); ok {
			s.Required = append(s.Required, name)
		}
	}
	return s
}
