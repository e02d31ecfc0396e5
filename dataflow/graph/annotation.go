package graph

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentkit/internal/schema"
	"agentkit/internal/suggest"
)

const doraCore = "std/core/v1/"

// coreTypes returns the type of each of dora's scalars, as an example value.
func coreTypes() map[string]any {
	return map[string]any{
		"Bool": false, "String": "", "Bytes": []byte(nil), "Float32": 0.0, "Float64": 0.0,
		"Int32": int64(0), "Int64": int64(0), "UInt8": int64(0), "UInt32": int64(0), "UInt64": int64(0),
	}
}

// standardTypes returns the URNs of dora's standard library.
func standardTypes() []string {
	var urns []string
	for prefix, names := range map[string][]string{
		doraCore:          slices.Collect(maps.Keys(coreTypes())),
		"std/math/v1/":    {"Vector3", "Quaternion", "Pose", "Transform"},
		"std/control/v1/": {"Twist", "JointState", "Odometry"},
		"std/media/v1/":   {"Image", "CompressedImage", "PointCloud", "AudioFrame"},
		"std/vision/v1/":  {"BoundingBox", "Detection", "Segmentation"},
	} {
		for _, name := range names {
			urns = append(urns, prefix+name)
		}
	}
	slices.Sort(urns)
	return urns
}

func (l *loader) readAnnotations(d *draft) {
	d.inputTypes = l.annotations(d.at("input_types"), d.spec.InputTypes)
	d.outputTypes = l.annotations(d.at("output_types"), d.spec.OutputTypes)
	for output, text := range d.placed.Sends {
		if parsed, err := l.types.parse(text); err == nil {
			d.outputTypes[output] = portType{text: text, schema: parsed}
		}
	}
}

func (l *loader) annotations(at place, urns map[string]string) map[string]portType {
	types := make(map[string]portType, len(urns))
	for _, port := range slices.Sorted(maps.Keys(urns)) {
		urn := urns[port]
		base, _ := splitURN(urn)
		name, isCore := strings.CutPrefix(base, doraCore)
		// Only a scalar has a JSON view. The rest are told apart by name.
		t := portType{schema: &schema.Schema{Type: "object", Title: base}}
		if example, ok := coreTypes()[name]; ok && isCore {
			t = l.types.of(example)
		} else if strings.HasPrefix(base, "std/") || !strings.Contains(base, "/") {
			if known := standardTypes(); !slices.Contains(known, base) {
				l.typeProblem(at.in(port), fmt.Sprintf("unknown type %.80q%s", urn, urnHint(base, known)))
				continue
			}
		}
		t.label = urn
		types[port] = t
	}
	return types
}

func urnHint(urn string, known []string) string {
	for _, candidate := range []string{urn, doraCore + urn} {
		if meant, near := suggest.Nearest(candidate, known); near {
			return fmt.Sprintf(" (did you mean %q?)", meant)
		}
	}
	return " (a type is written like std/core/v1/Float64)"
}

func (r *report) typeProblem(at place, message string) {
	r.add(at, 0, !r.flow.strictTypes, message)
}

// splitURN separates std/media/v1/Image[encoding=rgb8] into its base and parameters.
func splitURN(urn string) (base string, parameters map[string]string) {
	base, list, _ := strings.Cut(urn, "[")
	parameters = map[string]string{}
	for pair := range strings.SplitSeq(strings.TrimSuffix(list, "]"), ",") {
		if key, value, ok := strings.Cut(pair, "="); ok {
			parameters[strings.TrimSpace(key)] = strings.TrimSpace(value)
		}
	}
	return base, parameters
}

// connects applies dora's rules between two annotations, and otherwise compares schemas.
func connects(sent, taken portType) bool {
	if taken.label == doraCore+"Bytes" {
		return true
	}
	if sent.label == "" || taken.label == "" {
		return schema.Connects(sent.schema, taken.schema)
	}
	from, fromParameters := splitURN(sent.label)
	to, toParameters := splitURN(taken.label)
	for key, value := range fromParameters {
		if other, ok := toParameters[key]; ok && other != value {
			return false
		}
	}
	for _, widening := range [][]string{{"UInt8", "UInt32", "UInt64"}, {"Int32", "Int64"}, {"Float32", "Float64"}} {
		narrow := slices.Index(widening, strings.TrimPrefix(from, doraCore))
		if narrow >= 0 && slices.Index(widening, strings.TrimPrefix(to, doraCore)) > narrow {
			return true
		}
	}
	return from == to
}

// checkAnnotations reports annotations of ports that a node lacks, or that it
// declares with another type.
func (l *loader) checkAnnotations(d *draft) {
	check := func(key string, types map[string]portType, ports []string, declared func(string) portType) {
		for _, name := range slices.Sorted(maps.Keys(types)) {
			if !slices.Contains(ports, name) {
				if !l.isFull() {
					l.typeProblem(d.at(key, name), "the node has no such port"+suggest.Hint(name, ports))
				}
			} else if t := declared(name); t.label == "" && !connects(t, types[name]) && !connects(types[name], t) {
				l.typeProblem(d.at(key, name), fmt.Sprintf("the port's type is %v, not %v", t, types[name]))
			}
		}
	}
	if !d.inputsUnsure {
		var wired []string
		for _, wire := range d.Setup.Inputs {
			wired = append(wired, wire.Input)
		}
		check("input_types", d.inputTypes, wired, func(name string) portType { return l.types.input(d.Node, d.Declared, name) })
	}
	if outputs, known := d.outputNames(); known {
		check("output_types", d.outputTypes, outputs, func(name string) portType { return l.types.output(d.Node, d.Declared, name) })
	}
}
