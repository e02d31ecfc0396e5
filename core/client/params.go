package client

import (
	"encoding/json"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/internal/schema"
	"agentkit/internal/value"
)

// Tree returns the arguments, with the fields as [schema.Plain] text.
func (c Arguments) Tree() (map[string]any, error) {
	params := map[string]any{}
	if len(c.Params) > 0 {
		tree, err := value.FromJSON(c.Params).View()
		object, ok := tree.(map[string]any)
		if err != nil || !ok {
			return nil, catalog.Errorf(catalog.Invalid, `--params takes a JSON object, such as '{"state":true}'`)
		}
		params = object
	}
	for _, field := range c.Fields {
		path, text, ok := strings.Cut(field, "=")
		keys := strings.Split(path, ".")
		if !ok || slices.Contains(keys, "") {
			return nil, catalog.Errorf(catalog.Invalid, "%q is not of the form key=value", field)
		}
		if !setField(params, keys, schema.Plain(text)) {
			return nil, catalog.Errorf(catalog.Invalid, "%s is given twice", path)
		}
	}
	return params, nil
}

func setField(object map[string]any, path []string, v any) bool {
	for _, key := range path[:len(path)-1] {
		if _, taken := object[key]; !taken {
			object[key] = map[string]any{}
		}
		var ok bool
		if object, ok = object[key].(map[string]any); !ok {
			return false
		}
	}
	key := path[len(path)-1]
	_, taken := object[key]
	object[key] = v
	return !taken
}

// Tree returns the value, which is [schema.Plain] text unless it opens like JSON.
func (p Publication) Tree() (any, error) {
	text := strings.TrimSpace(p.Text)
	if text == "" || !strings.ContainsAny(text[:1], `{["`) {
		return schema.Plain(text), nil
	}
	tree, err := value.FromJSON(json.RawMessage(text)).View()
	if err != nil {
		return nil, catalog.Errorf(catalog.Invalid, "the value is %v; keys and strings need double quotes", err)
	}
	return tree, nil
}
