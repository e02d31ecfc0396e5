package value

import (
	"encoding/json"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"agentkit/internal/schema"
)

// Conform checks a JSON-like tree against a port's schema, and encodes it as the
// port itself would.
func Conform(spec *schema.Schema, tree any) (Value, error) {
	if spec == nil {
		spec = new(schema.Schema)
	}
	tree = schema.Adapt(spec, tree)
	if err := checkPresent(spec, tree); err != nil {
		return Value{}, err
	}
	checked, problems := schema.Check(spec, tree)
	if err := Join(problems); err != nil {
		return Value{}, err
	}
	kind, err := protoregistry.GlobalTypes.FindMessageByName(protoreflect.FullName(spec.Title))
	if err != nil {
		return Of(checked)
	}
	m := kind.New().Interface()
	text, err := json.Marshal(mapDurations(spec, checked, protoDuration))
	if err == nil {
		err = protojson.Unmarshal(text, m)
	}
	if err != nil {
		return Value{}, err
	}
	return Of(m)
}
