package graph

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// FileSchema returns the JSON Schema of a dataflow file, for editors. It checks keys
// and the types of their values, and leaves wires and expressions to [Load].
func FileSchema(kinds Kinds) *schema.Schema {
	spec := schema.For(reflect.TypeFor[fileSpec]())
	spec.Properties["nodes"].MinItems, spec.Properties["nodes"].MaxItems = new(1), new(maxNodes)
	names := slices.Sorted(maps.Keys(kinds))
	kind := spec.Properties["nodes"].Items.Properties["kind"]
	for _, name := range names {
		kind.Enum = append(kind.Enum, name)
	}

	file := schema.File("AgentKit dataflow", spec)
	node := file.Properties["nodes"].Items
	node.AnyOf = []*schema.Schema{{Required: []string{"kind"}}, {Required: []string{"path"}}}
	for _, name := range names {
		declared := kinds[name](&pb.Setup{})
		parsed, err := schema.Parse(declared.GetConfigSchema())
		if err != nil {
			panic(fmt.Sprintf("graph: the config of kind %s is %v", name, err))
		}
		config := schema.AsWritten(parsed)
		config.Description = declared.GetSummary()
		then := &schema.Schema{Properties: map[string]*schema.Schema{"config": config}}
		if config.Required != nil {
			then.Required = []string{"config"}
		}
		node.AllOf = append(node.AllOf, schema.When("kind", name, then))
	}
	return file
}
