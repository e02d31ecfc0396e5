package skill

import (
	"encoding/json"

	"agentkit/core/trigger"
	"agentkit/internal/schema"
)

func (l *loader) readInputs(tree any) {
	at := place{"inputs"}
	all := &schema.Schema{Type: "object", Properties: map[string]*schema.Schema{}, AdditionalProperties: &schema.Schema{Not: &schema.Schema{}}}
	l.skill.inputs = all
	entries, ok := tree.(map[string]any)
	if !ok && tree != nil {
		l.errorf(at, "expected names with their settings, as in {limit: {default: 30}}")
	}
	for _, name := range l.doc.Keys(at...) {
		l.checkName(at.in(name), name)
		input, required := l.readInput(at.in(name), entries[name])
		if required {
			all.Required = append(all.Required, name)
		}
		all.Properties[name], all.PropertyOrder = input, append(all.PropertyOrder, name)
		l.skill.reserved[name], l.names.types[name] = true, input
	}
}

// readInput takes anything but a mapping for the input's default.
func (l *loader) readInput(at place, tree any) (input *schema.Schema, required bool) {
	keys, ok := tree.(map[string]any)
	if !ok {
		keys = map[string]any{"default": tree}
	}
	spec := decode[inputSpec](l, at, keys)
	preset := keys["default"]
	if spec.Type == "" {
		spec.Type = typeOfDefault(preset)
	}
	input = &schema.Schema{Description: spec.Description}
	switch spec.Type {
	case "any":
	case "list":
		input.Type = "array"
	case "duration":
		input.Type, input.Format = "string", "duration"
	default:
		input.Type = spec.Type
	}
	if preset == nil {
		_, nullDefault := keys["default"]
		required = !ok || !nullDefault
		if spec.Required != nil {
			required = *spec.Required
		}
		if kind := l.skill.Trigger.Type; required && (kind == trigger.Schedule || kind == trigger.Event) {
			l.errorf(at, "needs a default, since a run that the %s starts is given no inputs", kind)
		}
		return input, required
	}
	if spec.Required != nil && *spec.Required {
		l.errorf(at.in("required"), "an input with a default cannot be required: remove one of the two")
	}
	checked, problems := schema.Check(input, preset)
	l.errors(at.in("default"), problems)
	if data, err := json.Marshal(checked); err == nil {
		input.Default = data
	}
	return input, false
}

// typeOfDefault never says integer, so that a default of 30 lets a caller give 30.5.
func typeOfDefault(preset any) string {
	if plain, ok := preset.(schema.Plain); ok {
		preset = plain.Resolve()
	}
	switch preset.(type) {
	case nil:
		return "any"
	case bool:
		return "boolean"
	case string:
		return "string"
	case []any:
		return "list"
	case map[string]any:
		return "object"
	}
	return "number"
}
