package graph

import (
	"fmt"
	"reflect"
	"slices"

	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// A portType is what is known of the values at one end of an edge. The zero
// value connects to anything.
type portType struct {
	// text is the schema as JSON, or "" if that is not known.
	text   string
	schema *schema.Schema
	// label is the type's name in input_types or output_types, if it is from there.
	label string
}

func (t portType) String() string {
	if t.label != "" {
		return t.label
	}
	return schema.Name(t.schema)
}

func typeFor(t reflect.Type) portType {
	s := schema.For(t)
	return portType{text: schema.Marshal(s), schema: s}
}

// A typeCache saves working out the same few types for every edge.
type typeCache struct {
	parsed  map[string]*schema.Schema
	derived map[reflect.Type]portType
}

func newTypeCache() typeCache {
	return typeCache{map[string]*schema.Schema{}, map[reflect.Type]portType{}}
}

func (c typeCache) parse(text string) (*schema.Schema, error) {
	if s, ok := c.parsed[text]; ok {
		return s, nil
	}
	s, err := schema.Parse(text)
	if err == nil {
		c.parsed[text] = s
	}
	return s, err
}

func (c typeCache) of(example any) portType {
	t := reflect.TypeOf(example)
	if _, ok := c.derived[t]; !ok {
		c.derived[t] = typeFor(t)
	}
	return c.derived[t]
}

// builtIn returns the type of a timer or of an output of the core.
func (c typeCache) builtIn(wire *pb.Wire) portType {
	switch {
	case wire.Timer != nil:
		return c.of(int64(0))
	case wire.Node != Core:
		return portType{}
	case wire.Output == Events:
		return c.of((*pb.Event)(nil))
	}
	return c.of((*pb.LogLine)(nil))
}

// output returns the type of an output of n, whose description d may be nil.
func (c typeCache) output(n *Node, d *pb.Description, name string) portType {
	switch {
	case !n.captures(name):
		return c.port(d.GetOutputs(), name, n.outputTypes)
	case name == n.SendStdoutAs:
		return c.of("")
	}
	return c.of((*pb.LogLine)(nil))
}

func (c typeCache) input(n *Node, d *pb.Description, name string) portType {
	return c.port(d.GetInputs(), name, n.inputTypes)
}

// port prefers a port's declared type to its annotation.
func (c typeCache) port(ports []*pb.Port, name string, annotations map[string]portType) portType {
	text := findPort(ports, name).GetSchema()
	if s, err := c.parse(text); err == nil && !schema.Untyped(s) {
		return portType{text: text, schema: s}
	}
	return annotations[name]
}

func findPort(ports []*pb.Port, name string) *pb.Port {
	if i := slices.IndexFunc(ports, func(p *pb.Port) bool { return p.GetName() == name }); i >= 0 {
		return ports[i]
	}
	return nil
}

func portNames(ports []*pb.Port) []string {
	names := make([]string, len(ports))
	for i, port := range ports {
		names[i] = port.GetName()
	}
	return names
}

// checkTypes reports an edge into n whose ends disagree. As in dora, one that
// rests on an annotation is only a warning unless strict_types is set.
func (r *report) checkTypes(n *Node, wire *pb.Wire, sent, taken portType) {
	if connects(sent, taken) {
		return
	}
	annotated := sent.label != "" || taken.label != ""
	r.sourceError(n, wire, annotated && !r.flow.strictTypes,
		fmt.Sprintf("takes %v, but %s sends %v (a node of kind map or rule can convert)", taken, sourceOf(wire), sent))
}
