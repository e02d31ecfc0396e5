package schema

import (
	"slices"
	"strings"
)

// Untyped reports whether s says nothing about the type of a value.
func Untyped(s *Schema) bool {
	return s == nil || s.Type == "" && s.Types == nil && s.Properties == nil && s.Required == nil &&
		s.AdditionalProperties == nil && s.Items == nil && s.PrefixItems == nil &&
		s.Minimum == nil && s.Maximum == nil && s.MinItems == nil && s.MaxItems == nil &&
		!hasForeignKeywords(s)
}

// Name returns a short name of the type, for messages and listings: any,
// boolean, number, integer, string, bytes, duration, "list of string", object,
// or Temperature for the message agentkit.v1.Temperature.
func Name(s *Schema) string {
	if choices := variants(s); choices != nil {
		var names []string
		for _, choice := range choices {
			if name := Name(choice); !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
		return strings.Join(names, " or ")
	}
	switch {
	case s == nil || s.Type == "":
		return "any"
	case s.Type == "string" && s.Format == formatDuration:
		return "duration"
	case s.Type == "string" && s.ContentEncoding == encodingBase64:
		return "bytes"
	case s.Type == "array" && Untyped(s.Items):
		return "list"
	case s.Type == "array":
		return "list of " + Name(s.Items)
	case s.Type == "object" && s.Title != "":
		return s.Title[strings.LastIndexByte(s.Title, '.')+1:]
	}
	return s.Type
}

// Connects reports whether an output of one type may feed an input of another.
// Like types connect, an integer feeds a number, an untyped side connects to
// anything, and an object of one field is interchangeable with that field.
func Connects(from, to *Schema) bool {
	if alike(from, to) || arrowConnects(from, to) {
		return true
	}
	if _, field, ok := onlyField(from); ok && to.Type != "object" {
		return alike(field, to)
	}
	if _, field, ok := onlyField(to); ok && from.Type != "object" {
		return alike(from, field)
	}
	return false
}

// FormatArrow marks the schema of an Arrow port: a list for an array, or an object for a record batch.
const FormatArrow = "arrow"

// arrowConnects allows for an array that holds one value, or bytes, or the rows of a batch.
func arrowConnects(from, to *Schema) bool {
	switch {
	case from.Format == FormatArrow && from.Type == "array" && to.Type != "array":
		return Connects(from.Items, to) || Name(to) == "bytes" && alike(from.Items, unsigned(8))
	case to.Format == FormatArrow && to.Type == "array" && from.Type != "array":
		return Connects(from, to.Items) || Name(from) == "bytes" && alike(unsigned(8), to.Items)
	case to.Format == FormatArrow && to.Type == "object" && from.Type == "array":
		return alike(from.Items, &Schema{Type: "object"})
	}
	return false
}

// alike gives a union the benefit of the doubt: values are checked on receipt.
func alike(from, to *Schema) bool {
	if choices := variants(from); choices != nil {
		return slices.ContainsFunc(choices, func(choice *Schema) bool { return alike(choice, to) })
	}
	if choices := variants(to); choices != nil {
		return slices.ContainsFunc(choices, func(choice *Schema) bool { return alike(from, choice) })
	}
	switch {
	case from == nil || to == nil || from.Type == "" || to.Type == "":
		return true
	case from.Type != to.Type:
		return from.Type == "integer" && to.Type == "number"
	case from.Type == "array":
		return alike(from.Items, to.Items)
	case from.Type != "object":
		return Name(from) == Name(to)
	case from.Title != "" && to.Title != "":
		return from.Title == to.Title
	}
	return fieldsAlike(from, to)
}

func fieldsAlike(from, to *Schema) bool {
	for name, sent := range from.Properties {
		taken, listed := to.Properties[name]
		if !listed {
			taken = to.AdditionalProperties
		}
		if isNothing(taken) || !alike(sent, taken) {
			return false
		}
	}
	if !isNothing(from.AdditionalProperties) {
		return alike(from.AdditionalProperties, to.AdditionalProperties)
	}
	return !slices.ContainsFunc(to.Required, func(name string) bool { return from.Properties[name] == nil })
}

func onlyField(s *Schema) (name string, field *Schema, ok bool) {
	if s == nil || s.Type != "object" || len(s.Properties) != 1 {
		return "", nil, false
	}
	name = Fields(s)[0]
	return name, s.Properties[name], true
}

// Adapt takes the item out of a list of one, and converts between an object of one
// field and that field's value, if that is what s needs. Any other v is returned as it is.
func Adapt(s *Schema, v any) any {
	if list, _ := v.([]any); len(list) == 1 && refuses(s, "array") {
		if _, field, ok := onlyField(s); !ok || refuses(field, "array") {
			v = list[0]
		}
	}
	object, isObject := v.(map[string]any)
	if name, _, ok := onlyField(s); ok && !isObject && v != nil {
		return map[string]any{name: v}
	}
	if len(object) == 1 && refuses(s, "object") {
		for _, only := range object {
			return only
		}
	}
	return v
}

func refuses(s *Schema, jsonType string) bool {
	if choices := variants(s); choices != nil {
		return !slices.ContainsFunc(choices, func(choice *Schema) bool { return !refuses(choice, jsonType) })
	}
	return s != nil && s.Type != "" && s.Type != jsonType
}
