package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

var errSelfReference = errors.New("the schema cannot be used: it is defined only in terms of itself")

// hasForeignKeywords reports whether s itself constrains values in a way that
// the checker leaves to the library's validator.
func hasForeignKeywords(s *Schema) bool {
	return s.Ref != "" || s.DynamicRef != "" || s.Const != nil || s.Enum != nil && (s.Type == "" || !isScalar(s)) ||
		s.MultipleOf != nil || s.ExclusiveMinimum != nil || s.ExclusiveMaximum != nil ||
		s.MinLength != nil || s.MaxLength != nil || s.Pattern != "" ||
		s.ItemsArray != nil || s.UniqueItems || s.Contains != nil || s.UnevaluatedItems != nil ||
		s.MinProperties != nil || s.MaxProperties != nil || s.PatternProperties != nil ||
		s.PropertyNames != nil || s.UnevaluatedProperties != nil ||
		s.DependentRequired != nil || s.DependentSchemas != nil ||
		s.DependencySchemas != nil || s.DependencyStrings != nil ||
		s.AllOf != nil || s.AnyOf != nil || s.OneOf != nil || s.Not != nil || s.If != nil
}

// variants returns the schemas that s is a union of, or nil.
func variants(s *Schema) []*Schema {
	switch {
	case s == nil || s.Type != "":
		return nil
	case len(s.Types) > 0:
		choices := make([]*Schema, len(s.Types))
		for i, t := range s.Types {
			choice := *s
			choice.Type, choice.Types = t, nil
			choices[i] = &choice
		}
		return choices
	case len(s.AnyOf) > 0:
		return s.AnyOf
	case len(s.OneOf) > 0:
		return s.OneOf
	}
	return nil
}

// alternatives is like variants, but also follows a reference to a definition,
// so that a Plain gets its type from there.
func alternatives(root, s *Schema) []*Schema {
	if choices := variants(s); choices != nil || s.Type != "" {
		return choices
	}
	var target *Schema
	if name, ok := strings.CutPrefix(s.Ref, "#/$defs/"); ok {
		target = root.Defs[name]
	} else if name, ok := strings.CutPrefix(s.Ref, "#/definitions/"); ok {
		target = root.Definitions[name]
	} else if s.Ref == "#" {
		target = root
	} else if len(s.AllOf) == 1 {
		target = s.AllOf[0]
	}
	if target == nil {
		return nil
	}
	return []*Schema{target}
}

// validate runs the library's validator, which stops at the first mistake.
// Given no loader, it fetches nothing.
func validate(s *Schema, v any) error {
	resolved, err := resolve(s)
	if err != nil {
		return err
	}
	if err := resolved.Validate(v); err != nil {
		return errors.New(strings.TrimPrefix(oneLine(err), "validating root: "))
	}
	return nil
}

func resolve(s *Schema) (*jsonschema.Resolved, error) {
	var document any
	if err := json.Unmarshal([]byte(Marshal(s)), &document); err != nil {
		return nil, fmt.Errorf("the schema cannot be used: %w", err)
	}
	references := referenceCheck{root: document, finished: map[string]bool{}}
	if err := references.walk(document); err != nil {
		return nil, err
	}
	resolved, err := s.CloneSchemas().Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("the schema cannot be used: %s", oneLine(err))
	}
	return resolved, nil
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// referenceCheck refuses references that leave the schema, and those that come
// back to themselves without descending into the value, on which the library's
// validator would overflow the stack.
type referenceCheck struct {
	root any
	// finished is false for the references being followed, and true afterwards.
	finished map[string]bool
	// depth counts the objects around the one being walked.
	depth int
}

func (r *referenceCheck) walk(v any) error {
	var children []any
	switch v := v.(type) {
	case []any:
		children = v
	case map[string]any:
		_, dynamic := v["$dynamicRef"].(string)
		if _, rebased := v["$id"].(string); dynamic || rebased && r.depth > 0 {
			return errors.New("the schema cannot be used: $dynamicRef and a nested $id are not supported")
		}
		if err := r.follow(v); err != nil {
			return err
		}
		children = sortedValues(v)
	}
	r.depth++
	defer func() { r.depth-- }()
	for _, child := range children {
		if err := r.walk(child); err != nil {
			return err
		}
	}
	return nil
}

// follow visits the schemas that apply to the same value as v does.
func (r *referenceCheck) follow(v any) error {
	s, _ := v.(map[string]any)
	if s == nil {
		return nil
	}
	same := []any{s["not"], s["if"], s["then"], s["else"]}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		list, _ := s[keyword].([]any)
		same = append(same, list...)
	}
	for _, keyword := range []string{"dependentSchemas", "dependencies"} {
		byName, _ := s[keyword].(map[string]any)
		same = append(same, sortedValues(byName)...)
	}
	for _, next := range same {
		if err := r.follow(next); err != nil {
			return err
		}
	}
	ref, ok := s["$ref"].(string)
	if finished, seen := r.finished[ref]; !ok || finished {
		return nil
	} else if seen {
		return errSelfReference
	}
	target := lookUp(r.root, ref)
	if target == nil {
		return fmt.Errorf("the schema cannot be used: $ref %q is not a path within it", clip(ref))
	}
	r.finished[ref] = false
	err := r.follow(target)
	r.finished[ref] = true
	return err
}

// lookUp resolves a reference such as #/$defs/Point, or returns nil.
func lookUp(v any, ref string) any {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	for _, step := range steps[1:] {
		switch parent := v.(type) {
		case map[string]any:
			v = parent[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			v = parent[i]
		default:
			return nil
		}
	}
	return v
}

func sortedValues(m map[string]any) []any {
	values := make([]any, 0, len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}
