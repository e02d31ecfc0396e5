package skill

import (
	"reflect"

	"agentkit/core/trigger"
	"agentkit/internal/schema"
)

// FileSchema returns the JSON Schema of a skill file, for editors. It leaves what
// depends on the flow, such as actions and their parameters, to [Load].
func FileSchema() *schema.Schema {
	spec := schema.For(reflect.TypeFor[fileSpec]())
	spec.Properties["schema_version"].Enum = anyWord(schemaVersions).Enum
	file := schema.File("AgentKit skill", spec)
	file.Definitions = map[string]*schema.Schema{"step": stepSchema()}

	start := schema.For(reflect.TypeFor[trigger.Spec]())
	fill(file, "trigger", oneOf(schema.AsWritten(start), schema.AsWritten(start.Properties["type"])))
	notMapping := &schema.Schema{Types: []string{"string", "number", "boolean", "array"}}
	fill(file, "inputs", &schema.Schema{Types: []string{"object", "null"}, AdditionalProperties: oneOf(written[inputSpec](), notMapping)})
	fill(file, "workflow", stepList(1))
	fill(file, "success_criteria", &schema.Schema{Types: []string{"array", "null"}, Items: criterionSchema(), MaxItems: new(maxCriteria)})
	fill(file, "finally", schema.Optional(stepList(0)))
	return file
}

func stepSchema() *schema.Schema {
	step := withParams(written[stepSpec]())
	step.AnyOf = []*schema.Schema{{Required: []string{"action"}}, {Required: []string{"steps"}}}
	fill(step, "fallback_action", oneOf(withParams(written[callSpec]()), written[string]()))
	fill(step, "expect_error", schema.Optional(oneOf(written[bool](), schema.AsWritten(anyWord(errorClasses)))))
	fill(step, "steps", stepList(1))
	fill(step, "for_each", &schema.Schema{Types: []string{"string", "array", "null"}})
	return step
}

func stepList(least int) *schema.Schema {
	return &schema.Schema{Types: []string{"array"}, Items: &schema.Schema{Ref: "#/definitions/step"}, MinItems: &least}
}

func criterionSchema() *schema.Schema {
	spec := schema.For(reflect.TypeFor[criterionSpec]())
	spec.Properties["type"].Enum = anyWord(criterionTypes).Enum
	criterion := withParams(schema.AsWritten(spec))
	criterion.Types = []string{"object"}
	condition := func(s *schema.Schema) *schema.Schema {
		return &schema.Schema{Properties: map[string]*schema.Schema{"condition": s}, Required: []string{"condition"}}
	}
	element := written[elementSpec]()
	fill(element, chainKey, chainSchema())
	criterion.AllOf = []*schema.Schema{
		schema.When("type", byData, condition(oneOf(written[extractedSpec](), written[string]()))),
		schema.When("type", byElement, condition(element)),
		schema.When("type", byMedia, &schema.Schema{Properties: map[string]*schema.Schema{"condition": written[playingSpec]()}}),
	}
	return criterion
}

func withParams(call *schema.Schema) *schema.Schema {
	fill(call, "params", written[map[string]any]())
	fill(call, chainKey, chainSchema())
	return call
}

// fill gives a key of type [apart] the schema that its own code holds it to.
func fill(mapping *schema.Schema, key string, s *schema.Schema) {
	s.Description = mapping.Properties[key].Description
	mapping.Properties[key] = s
}

func written[T any]() *schema.Schema { return schema.AsWritten(schema.For(reflect.TypeFor[T]())) }

func oneOf(forms ...*schema.Schema) *schema.Schema { return &schema.Schema{AnyOf: forms} }

func anyWord(allowed []string) *schema.Schema {
	s := &schema.Schema{Type: "string"}
	for _, word := range allowed {
		s.Enum = append(s.Enum, word)
	}
	return s
}
