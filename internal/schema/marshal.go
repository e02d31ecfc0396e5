package schema

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Marshal returns s as JSON, with its properties in order. It panics if s
// contradicts itself, which a schema from [For] or [Parse] never does.
func Marshal(s *Schema) string {
	if s == nil {
		return "{}"
	}
	if text := string(appendSchema(nil, s)); text != "true" {
		return text
	}
	return "{}"
}

// appendSchema writes the keywords that [For] uses itself. The library copies each
// schema once for every level above it, which held up the start of a node with many actions.
func appendSchema(text []byte, s *Schema) []byte {
	if s == nil {
		return append(text, "null"...)
	}
	rest := *s
	rest.Type, rest.Properties, rest.PropertyOrder, rest.Items, rest.AdditionalProperties = "", nil, nil, nil, nil
	rest.Description, rest.Default, rest.Required = "", nil, nil
	if s.Type == "" || !reflect.ValueOf(&rest).Elem().IsZero() {
		return appendJSON(text, s)
	}
	text = appendJSON(append(text, `{"type":`...), s.Type)
	if s.Properties != nil {
		text = append(text, `,"properties":{`...)
		for i, name := range Fields(s) {
			if i > 0 {
				text = append(text, ',')
			}
			text = appendSchema(append(appendJSON(text, name), ':'), s.Properties[name])
		}
		text = append(text, '}')
	}
	if s.Items != nil {
		text = appendSchema(append(text, `,"items":`...), s.Items)
	}
	if s.Description != "" {
		text = appendJSON(append(text, `,"description":`...), s.Description)
	}
	if len(s.Default) > 0 {
		text = appendJSON(append(text, `,"default":`...), s.Default)
	}
	if len(s.Required) > 0 {
		text = appendJSON(append(text, `,"required":`...), s.Required)
	}
	if isNothing(s.AdditionalProperties) {
		text = append(text, `,"additionalProperties":false`...)
	} else if s.AdditionalProperties != nil {
		text = appendSchema(append(text, `,"additionalProperties":`...), s.AdditionalProperties)
	}
	return append(text, '}')
}

func appendJSON(text []byte, v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(fmt.Sprintf("schema: %v", err))
	}
	return append(text, data...)
}
