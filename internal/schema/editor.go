package schema

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Patterns for what may stand where JSON would have another type.
const (
	variablePattern = `\$\{[A-Za-z_][A-Za-z0-9_]*(:-[^{}]*)?\}`
	booleanPattern  = `^([Oo][Nn]|[Oo][Ff][Ff]|[Yy][Ee][Ss]|[Nn][Oo]|[Tt][Rr][Uu][Ee]|[Ff][Aa][Ll][Ss][Ee])$`
	durationPattern = `^ *([-+]?[0-9.]+([eE][-+]?[0-9]+)?|0[xo][0-9a-fA-F]+|\+?([0-9.]+(ns|us|µs|μs|ms|s|m|h|d))+) *$`
)

// AsWritten returns a schema for the YAML that [Check] takes for s, as an editor sees it:
// typed by YAML 1.2 alone, and with ${VAR} still in it. Where it cannot tell, it accepts.
// The result shares no schema with s.
func AsWritten(s *Schema) *Schema {
	if s == nil {
		return &Schema{}
	}
	if isNothing(s) {
		return nothing()
	}
	w := &Schema{Description: s.Description, Default: s.Default}
	for _, choice := range variants(s) {
		w.AnyOf = append(w.AnyOf, AsWritten(choice))
	}
	switch {
	case len(w.AnyOf) == 2 && variants(s)[0].Type == "string" && w.AnyOf[0].Types != nil && w.AnyOf[0].Pattern == "" && variants(s)[1].Type == "object":
		// As one schema, a slip in the long form is named, and not blamed on the short form.
		short, long := w.AnyOf[0], w.AnyOf[1]
		long.Types, long.Description, long.Default = append(long.Types, short.Types...), s.Description, s.Default
		return long
	case w.AnyOf != nil:
	case s.Type == "object":
		writtenObject(w, s)
	case s.Type == "array":
		w.Types, w.Items, w.MinItems, w.MaxItems = []string{"array"}, AsWritten(s.Items), s.MinItems, s.MaxItems
	case s.Enum != nil:
		w.AnyOf = []*Schema{{Enum: writtenEnum(s.Enum)}, {Type: "string", Pattern: variablePattern}}
	case Name(s) == "duration":
		w.Minimum = new(0.0)
		orText(w, "number", durationPattern+"|"+variablePattern, "a duration such as 5s")
	case s.Type == "boolean":
		orText(w, s.Type, booleanPattern+"|"+variablePattern, "true, false, on, off, yes or no")
	case s.Type == "number" || s.Type == "integer":
		w.Minimum, w.Maximum = s.Minimum, s.Maximum
		orText(w, s.Type, variablePattern, expectation(s))
	case s.Type == "string":
		w.Types = []string{"string", "number", "boolean"}
		if s.Pattern != "" {
			w.Pattern = s.Pattern + "|" + variablePattern
		}
	case s.Type == "null":
		w.Types = []string{"null"}
	}
	return w
}

// orText makes w take a type, or text that matches a pattern.
func orText(w *Schema, name, pattern, expected string) {
	w.Types, w.Pattern = []string{name, "string"}, pattern
	// The editors that know this keyword show it in place of the pattern.
	w.Extra = map[string]any{"patternErrorMessage": "Expected " + expected + "."}
}

// writtenEnum adds what YAML makes of an allowed word such as 1.5 or true.
func writtenEnum(allowed []any) []any {
	values := slices.Clone(allowed)
	for _, v := range allowed {
		word, isText := v.(string)
		read := Plain(word).Resolve()
		// An editor refuses a whole schema whose list has both 1 and 1.0.
		if isText && !slices.ContainsFunc(values, func(other any) bool { return other == read || toFloat(other) == toFloat(read) }) {
			values = append(values, read)
		}
	}
	return values
}

func writtenObject(w, s *Schema) {
	w.Types = []string{"object"}
	if s.AdditionalProperties != nil && s.PatternProperties == nil {
		w.AdditionalProperties = AsWritten(s.AdditionalProperties)
	}
	if s.Properties != nil {
		w.Properties, w.PropertyOrder = map[string]*Schema{}, Fields(s)
	}
	for _, name := range Fields(s) {
		w.Properties[name] = AsWritten(s.Properties[name])
		if slices.Contains(s.Required, name) && s.Properties[name].Default == nil {
			w.Required = append(w.Required, name)
		} else {
			Optional(w.Properties[name])
		}
	}
	if w.Required == nil {
		Optional(w)
	}
}

// Optional lets a schema from [AsWritten] take the null of a key with no value, and returns it.
func Optional(w *Schema) *Schema {
	if w.AnyOf != nil {
		w.AnyOf = append(w.AnyOf, &Schema{Type: "null"})
	} else if w.Types != nil && !slices.Contains(w.Types, "null") {
		w.Types = append(w.Types, "null")
	}
	return w
}

// File is [AsWritten] for a whole file, whose keys that start with "x-" are ignored.
func File(title string, s *Schema) *Schema {
	w := AsWritten(s)
	// Draft 7 is the one that every editor reads.
	w.Schema, w.Title = "http://json-schema.org/draft-07/schema#", title
	w.PatternProperties = map[string]*Schema{"^x-": {Description: "Ignored: a place for YAML anchors."}}
	return w
}

// When returns the rule that a mapping whose key has the given value must also satisfy then.
func When(key, value string, then *Schema) *Schema {
	return &Schema{
		If:   &Schema{Properties: map[string]*Schema{key: {Const: new(any(value))}}, Required: []string{key}},
		Then: then,
	}
}

// Publish returns s as the text of a file.
func Publish(s *Schema) string {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		panic(fmt.Sprintf("schema: %v", err))
	}
	return string(text) + "\n"
}
