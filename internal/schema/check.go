package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"agentkit/internal/suggest"
)

// maxDepth bounds recursion through a value and the references of its schema.
const maxDepth = 200

// Problem is one mistake in a value.
type Problem struct {
	// Path holds the keys, and the list indexes in decimal, that lead to the mistake.
	Path    []string
	Message string
}

// Error returns "a.b: message", on one line.
func (p Problem) Error() string {
	if len(p.Path) == 0 {
		return p.Message
	}
	keys := make([]string, len(p.Path))
	for i, key := range p.Path {
		keys[i] = clip(key)
		if quoted := strconv.Quote(keys[i]); key == "" || len(quoted) != len(keys[i])+2 {
			keys[i] = quoted
		}
	}
	return strings.Join(keys, ".") + ": " + p.Message
}

// Check returns v as a value of schema s, ready for json.Marshal, and every
// mistake in it. It does not change v.
//
// v is a tree of map[string]any, []any, string, [Plain], bool, nil, float64,
// int, int64, uint64 and json.Number. In the result no Plain is left, defaults
// are filled in, whole numbers are int64, and durations are Go duration strings.
// Nil counts as an empty object, and a null optional field as absent.
//
// When there are problems the result still holds the parts that were right: a
// wrong field is left out, and a wrong list item is nil.
func Check(s *Schema, v any) (any, []Problem) {
	c := checker{root: s}
	out := c.value(s, v)
	if c.problems == nil && c.foreign {
		if err := validate(s, out); err != nil {
			c.failf("%v", err)
		}
	}
	return out, c.problems
}

type checker struct {
	root     *Schema
	path     []string
	problems []Problem
	// open holds the schemas being applied to the current value, and defaulting
	// those whose default is being filled in. Both stop a schema's cycles.
	open, defaulting []*Schema
	// foreign records that a keyword was met which only the library checks.
	foreign bool
}

func (c *checker) failf(format string, args ...any) {
	c.problems = append(c.problems, Problem{slices.Clone(c.path), fmt.Sprintf(format, args...)})
}

func (c *checker) failAt(key, message string) {
	c.problems = append(c.problems, Problem{append(slices.Clone(c.path), key), message})
}

// child checks the value under key, and reports whether anything is left of it.
func (c *checker) child(key string, s *Schema, v any) (any, bool) {
	before, open := len(c.problems), c.open
	c.path, c.open = append(c.path, key), nil
	out := c.value(s, v)
	c.path, c.open = c.path[:len(c.path)-1], open
	return out, out != nil || len(c.problems) == before
}

func (c *checker) value(s *Schema, v any) any {
	switch {
	case len(c.path) > maxDepth:
		c.failf("nested more than %d levels deep", maxDepth)
		return nil
	case isNothing(s):
		c.failf("no value is allowed here")
		return nil
	case s == nil:
		return c.untyped(v)
	}
	c.foreign = c.foreign || hasForeignKeywords(s)
	if choices := alternatives(c.root, s); choices != nil {
		return c.choose(s, choices, v)
	}
	switch s.Type {
	case "object":
		return c.object(s, v)
	case "array":
		return c.list(s, v)
	case "":
		switch v.(type) {
		case map[string]any:
			return c.object(s, v)
		case []any:
			return c.list(s, v)
		}
	}
	return c.scalar(s, v)
}

func (c *checker) untyped(v any) any {
	return c.value(&Schema{}, v)
}

// choose takes the first alternative that accepts v, trying first those of v's
// own type. If none does, it reports the problems of the closest.
func (c *checker) choose(s *Schema, choices []*Schema, v any) any {
	if slices.Contains(c.open, s) {
		c.failf("%v", errSelfReference)
		return nil
	}
	c.open = append(c.open, s)
	defer func() { c.open = c.open[:len(c.open)-1] }()

	choices = slices.Clone(choices)
	slices.SortStableFunc(choices, func(a, b *Schema) int { return fit(b, v) - fit(a, v) })
	before := len(c.problems)
	var closest any
	var reasons []Problem
	for i, choice := range choices {
		out := c.value(choice, v)
		if len(c.problems) == before {
			return out
		}
		if i == 0 {
			closest, reasons = out, slices.Clone(c.problems[before:])
		}
		c.problems = c.problems[:before]
		if before == 0 {
			c.problems = nil
		}
	}
	if len(choices) > 1 && fit(choices[0], v) == 0 {
		c.mismatch(s, v)
		return nil
	}
	c.problems = append(c.problems, reasons...)
	return closest
}

// fit is 2 if v has the type of s, 1 if it might be read as that, and else 0.
func fit(s *Schema, v any) int {
	if s == nil || s.Type == "" {
		return 1
	}
	plain, isPlain := v.(Plain)
	if isPlain {
		v = plain.Resolve()
	}
	switch t := typeOf(v); {
	case t == s.Type, t == "number" && s.Type == "integer":
		return 2
	case isPlain && s.Type == "string":
		return 1
	}
	return 0
}

func (c *checker) list(s *Schema, v any) any {
	items, ok := v.([]any)
	if !ok {
		c.mismatch(s, v)
		return nil
	}
	if s.MinItems != nil && len(items) < *s.MinItems {
		c.failf("needs at least %d items, but has %d", *s.MinItems, len(items))
	}
	if s.MaxItems != nil && len(items) > *s.MaxItems {
		c.failf("takes at most %d items, but has %d", *s.MaxItems, len(items))
	}
	out := make([]any, len(items))
	for i, item := range items {
		element := s.Items
		if i < len(s.PrefixItems) {
			element = s.PrefixItems[i]
		}
		out[i], _ = c.child(strconv.Itoa(i), element, item)
	}
	return out
}

func (c *checker) object(s *Schema, v any) any {
	if plain, ok := v.(Plain); ok && plain.Resolve() == nil {
		v = nil
	}
	given, ok := v.(map[string]any)
	if !ok && v != nil {
		c.mismatch(s, v)
		return nil
	}
	out := make(map[string]any, len(given))
	misspelt := c.otherKeys(s, given, out)
	for _, name := range Fields(s) {
		property := s.Properties[name]
		value, present := given[name]
		required := slices.Contains(s.Required, name)
		if present && isNull(property, value) {
			present = required && takesNull(property)
		}
		switch {
		case present:
			if checked, ok := c.child(name, property, value); ok {
				out[name] = checked
			}
		case property != nil && property.Default != nil:
			c.fillDefault(out, name, property)
		case required && !slices.Contains(misspelt, name):
			c.failAt(name, "required but not set")
		}
	}
	for _, name := range s.Required {
		_, declared := s.Properties[name]
		if _, present := given[name]; !declared && !present {
			c.failAt(name, "required but not set")
		}
	}
	return out
}

// otherKeys handles the keys that s does not list. It returns the listed keys
// that they seem to be misspellings of, so that one slip is reported once.
func (c *checker) otherKeys(s *Schema, given, out map[string]any) (misspelt []string) {
	var others []string
	for key := range maps.Keys(given) {
		if _, listed := s.Properties[key]; !listed {
			others = append(others, key)
		}
	}
	slices.Sort(others)
	rest := s.AdditionalProperties
	if s.PatternProperties != nil {
		rest = nil
	}
	for _, key := range others {
		if !isNothing(rest) {
			if checked, ok := c.child(key, rest, given[key]); ok {
				out[key] = checked
			}
			continue
		}
		hint := suggest.Hint(key, Fields(s))
		meant, near := suggest.Nearest(key, Fields(s))
		if before, _, found := strings.Cut(key, ":"); found && s.Properties[before] != nil {
			meant, near, hint = before, true, " (put a space after the colon)"
		}
		if near {
			misspelt = append(misspelt, meant)
		}
		if len(s.Properties) == 0 {
			hint = " (no keys are taken here)"
		}
		c.failAt(key, "unknown key"+hint)
	}
	return misspelt
}

func (c *checker) fillDefault(out map[string]any, name string, s *Schema) {
	decoder := json.NewDecoder(bytes.NewReader(s.Default))
	decoder.UseNumber()
	var v any
	if decoder.Decode(&v) != nil || v == nil || slices.Contains(c.defaulting, s) {
		return
	}
	c.defaulting = append(c.defaulting, s)
	if checked, ok := c.child(name, s, v); ok {
		out[name] = checked
	}
	c.defaulting = c.defaulting[:len(c.defaulting)-1]
}

func isNull(s *Schema, v any) bool {
	if plain, ok := v.(Plain); ok && (s == nil || s.Type != "string" || s.Format == formatDuration) {
		return plain.Resolve() == nil
	}
	return v == nil
}

// takesNull reports whether null might be a value of s, and not only the lack of one.
func takesNull(s *Schema) bool {
	return s == nil || s.Type == "" || s.Type == "null" || s.Type == "object"
}
