package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// An offer is a port or an action that a kind has under some config.
type offer struct {
	// role is "input", "output" or "action".
	role, name string
	port       *pb.Port
	action     *pb.Action
	// when says which configs have it, and is "" if all do.
	when string
}

func (o offer) in(offers []offer) bool {
	return slices.ContainsFunc(offers, func(other offer) bool { return other.role == o.role && other.name == o.name })
}

// same also compares types, since one name may take another type under another config.
func (o offer) same(other offer) bool {
	return o.in([]offer{other}) && o.port.GetSchema() == other.port.GetSchema() &&
		o.action.GetParamsSchema() == other.action.GetParamsSchema() && o.action.GetResultSchema() == other.action.GetResultSchema()
}

// survey finds what a kind can offer. A declaration is a function of its config, so it tries
// several: none, those in the guides, and each value of each key that has only a few.
func survey(kind *node.Kind, guides []guide) []offer {
	spec := parse(kind.Describe(&pb.Setup{}).GetConfigSchema())
	all := offersOf(kind, nil)
	var base map[string]any
	var shown []offer
	for _, g := range guides {
		for _, written := range g.configs[kind.Name()] {
			checked, problems := schema.Check(spec, written)
			if problems != nil {
				continue
			}
			config, _ := checked.(map[string]any)
			if base == nil {
				base = config
			}
			// What the kind offers with no config needs no cause, which takes many declarations to find.
			for _, o := range offersOf(kind, config) {
				if !o.in(all) && !o.in(shown) {
					o.when = fmt.Sprintf("%s, as in [%s](%s)", cause(kind, spec, config, o), g.name, g.name)
					shown = append(shown, o)
				}
			}
		}
	}
	for _, key := range schema.Fields(spec) {
		all = sweep(kind, base, key, choices(spec.Properties[key]), all)
	}
	for _, o := range shown {
		if !o.in(all) {
			all = append(all, o)
		}
	}
	return all
}

func offersOf(kind *node.Kind, config map[string]any) (offers []offer) {
	setup := &pb.Setup{}
	if config != nil {
		text, _ := json.Marshal(config) // schema.Check made it
		setup.Config = string(text)
	}
	d := kind.Describe(setup)
	for _, port := range d.GetInputs() {
		offers = append(offers, offer{role: "input", name: port.GetName(), port: port})
	}
	for _, port := range d.GetOutputs() {
		offers = append(offers, offer{role: "output", name: port.GetName(), port: port})
	}
	for _, action := range d.GetActions() {
		offers = append(offers, offer{role: "action", name: action.GetName(), action: action})
	}
	return offers
}

func choices(s *schema.Schema) []any {
	if s.Type == "boolean" {
		return []any{false, true}
	}
	return s.Enum
}

// sweep adds to all the offers that only some values of a key bring, and notes those values.
func sweep(kind *node.Kind, base map[string]any, key string, values []any, all []offer) []offer {
	under := make([][]offer, len(values))
	for i, value := range values {
		config := map[string]any{}
		maps.Copy(config, base)
		config[key] = value
		under[i] = offersOf(kind, config)
	}
	for _, o := range slices.Concat(under...) {
		var with []string
		for i, value := range values {
			if slices.ContainsFunc(under[i], o.same) {
				with = append(with, fmt.Sprintf("`%s: %v`", key, value))
			}
		}
		if len(with) == len(values) {
			continue
		}
		if !slices.ContainsFunc(all, o.same) {
			all = append(all, o)
		}
		all[slices.IndexFunc(all, o.same)].when = "With " + strings.Join(with, " or ")
	}
	return all
}

// cause names the part of a config that brings an offer.
func cause(kind *node.Kind, spec *schema.Schema, config map[string]any, o offer) string {
	if path := namedAfter(spec, config, o.name); path != "" {
		return fmt.Sprintf("An example, from `%s`", path)
	}
	var needed []string
	for _, key := range schema.Fields(spec) {
		without := maps.Clone(config)
		delete(without, key)
		if !slices.Contains(spec.Required, key) && !o.in(offersOf(kind, without)) {
			needed = append(needed, "`"+key+"`")
		}
	}
	if needed == nil {
		return "With a config"
	}
	return "With " + strings.Join(needed, " and ")
}

// namedAfter returns the path to the longest name of the user's choosing that an offer's name holds, or "".
func namedAfter(spec *schema.Schema, config map[string]any, offered string) (path string) {
	for _, key := range slices.Sorted(maps.Keys(config)) {
		inner, _ := config[key].(map[string]any)
		field, found := spec.Properties[key], ""
		if field == nil && strings.Contains("_"+offered+"_", "_"+key+"_") {
			found = key
		} else if field != nil {
			if below := namedAfter(field, inner, offered); below != "" {
				found = key + "." + below
			}
		}
		if len(found)-strings.LastIndex(found, ".") > len(path)-strings.LastIndex(path, ".") {
			path = found
		}
	}
	return path
}

// parse reads a schema that the SDK wrote.
func parse(text string) *schema.Schema {
	s, err := schema.Parse(text)
	if err != nil {
		panic(err)
	}
	return s
}
