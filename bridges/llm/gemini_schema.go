package llm

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// maxSchemaDepth is the depth below which a schema is sent as "anything".
const maxSchemaDepth = 32

// geminiSchema keeps the keywords that Gemini documents, in their order. What is
// left allows no less than the schema did.
func geminiSchema(schema json.RawMessage) json.RawMessage {
	if !json.Valid(schema) {
		return schema // for the encoder to refuse
	}
	return geminiSubschema(schema, 0)
}

func geminiSubschema(schema json.RawMessage, depth int) json.RawMessage {
	if depth > maxSchemaDepth {
		return json.RawMessage("{}")
	}
	inner := func(s json.RawMessage) json.RawMessage { return geminiSubschema(s, depth+1) }
	all := membersOf(schema)
	has := func(key string) bool { return slices.ContainsFunc(all, func(m member) bool { return m.key == key }) }
	isRef, hasEnum, hasPatterns := has("$ref"), has("enum"), has("patternProperties")
	var kept []member
	for _, m := range all {
		if isRef && !strings.HasPrefix(m.key, "$") {
			continue
		}
		switch m.key {
		case "$id", "$anchor", "type", "format", "title", "description", "minItems", "maxItems", "minimum", "maximum", "required":
		case "$ref":
			m.value = bytes.Replace(m.value, []byte(`"#/definitions/`), []byte(`"#/$defs/`), 1)
		case "const", "enum":
			if m.key == "const" {
				m.value = slices.Concat([]byte("["), m.value, []byte("]"))
			}
			if m.key == "const" && hasEnum || !areStringsOrNumbers(m.value) {
				continue
			}
			m.key = "enum"
		case "additionalProperties":
			if hasPatterns {
				continue
			}
			if isObject(m.value) {
				m.value = inner(m.value)
			}
		case "items":
			m.value = inner(m.value)
		case "properties", "$defs", "definitions":
			named := membersOf(m.value)
			for i := range named {
				named[i].value = inner(named[i].value)
			}
			m = member{strings.Replace(m.key, "definitions", "$defs", 1), objectOf(named)}
		case "anyOf", "oneOf", "prefixItems":
			var list []json.RawMessage
			if json.Unmarshal(m.value, &list) != nil {
				continue
			}
			for i := range list {
				list[i] = inner(list[i])
			}
			m.value, _ = json.Marshal(list) // each item is valid
		default:
			continue
		}
		kept = append(kept, m)
	}
	return objectOf(kept)
}

func areStringsOrNumbers(list json.RawMessage) bool {
	var values []any
	return json.Unmarshal(list, &values) == nil && !slices.ContainsFunc(values, func(v any) bool {
		_, isString := v.(string)
		_, isNumber := v.(float64)
		return !isString && !isNumber
	})
}

type member struct {
	key   string
	value json.RawMessage
}

// membersOf returns the members of a JSON object in order, and none for any other value.
func membersOf(text json.RawMessage) (members []member) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return nil
	}
	for decoder.More() {
		token, _ := decoder.Token() // Decode repeats its error
		key, _ := token.(string)
		var value json.RawMessage
		if decoder.Decode(&value) != nil {
			break
		}
		members = append(members, member{key, value})
	}
	return members
}

func objectOf(members []member) json.RawMessage {
	text := []byte("{")
	for i, m := range members {
		if i > 0 {
			text = append(text, ',')
		}
		key, _ := json.Marshal(m.key) // a string
		text = append(append(append(text, key...), ':'), m.value...)
	}
	return append(text, '}')
}
