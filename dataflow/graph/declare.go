package graph

import (
	"cmp"
	"encoding/json"
	"slices"

	"agentkit/internal/schema"
	pb "agentkit/proto/agentkit/v1"
)

// maxPasses bounds the search for port types around a cycle of nodes that infer them.
const maxPasses = 8

// declare asks each kind what its node offers, until the types on the wires settle.
func (l *loader) declare() {
	for _, d := range l.drafts {
		l.readAnnotations(d)
		l.readConfig(d)
		l.describe(d)
	}
	order := l.upstreamFirst()
	for pass, changed := 0, true; changed && pass < maxPasses; pass++ {
		changed = false
		for _, d := range order {
			if l.updateWires(d) {
				changed = true
				l.describe(d)
			}
		}
	}
	for _, d := range l.drafts {
		policy := Never
		if d.Kind != "" {
			l.checkKind(d)
			if d.Declared.Program == "" {
				policy = OnFailure
			}
		}
		d.Restart.Policy = cmp.Or(d.Restart.Policy, policy)
	}
}

func (l *loader) readConfig(d *draft) {
	at := d.at("config")
	if d.misspelt["config"] {
		d.configUnsure = true
		return
	}
	configSchema := &schema.Schema{Type: "object"}
	if d.Kind != "" {
		parsed, err := l.types.parse(l.kinds[d.Kind](&pb.Setup{Id: d.ID}).GetConfigSchema())
		if err != nil {
			l.errorf(d.at("kind"), "its description of its config is %v", err)
		} else if !schema.Untyped(parsed) {
			configSchema = parsed
		}
	}
	checked, problems := schema.Check(configSchema, d.config)
	for _, p := range problems {
		l.errorf(at.in(p.Path...), "%s", p.Message)
		d.configUnsure = true
	}
	checked = l.confineConfig(d, at, configSchema, checked)
	d.checkedConfig, _ = checked.(map[string]any)
	locked := l.fillLocked(d, configSchema)
	if len(d.checkedConfig) == 0 {
		return
	}
	switch data, err := json.Marshal(checked); {
	case err != nil:
		l.errorf(at, "%v", err)
	case len(data)-locked > maxConfig:
		l.errorf(at, "is %d bytes as JSON, and the limit is %d KiB", len(data)-locked, maxConfig>>10)
		d.checkedConfig, d.configUnsure = nil, true
	default:
		d.Setup.Config = string(data)
	}
}

func (l *loader) describe(d *draft) {
	if d.Kind != "" {
		d.Declared = cmp.Or(l.kinds[d.Kind](d.Setup), &pb.Description{})
	}
}

// upstreamFirst orders the nodes so that, outside cycles, one pass settles every type.
func (l *loader) upstreamFirst() []*draft {
	var order []*draft
	seen := map[*draft]bool{nil: true}
	var visit func(d *draft)
	visit = func(d *draft) {
		if seen[d] {
			return
		}
		seen[d] = true
		for _, wire := range d.Setup.Inputs {
			visit(l.byID[wire.Node])
		}
		order = append(order, d)
	}
	for _, d := range l.drafts {
		visit(d)
	}
	return order
}

// updateWires gives each wire the type of its source, and reports whether any changed.
func (l *loader) updateWires(d *draft) (changed bool) {
	for _, wire := range d.Setup.Inputs {
		if text := l.sent(wire).text; text != wire.Schema {
			wire.Schema, changed = text, true
		}
	}
	return changed
}

// sent returns the type of what comes down a wire.
func (l *loader) sent(wire *pb.Wire) portType {
	if from := l.byID[wire.Node]; from != nil && !from.shared {
		return l.types.output(from.Node, from.Declared, wire.Output)
	}
	return l.types.builtIn(wire)
}

// checkKind holds a node's entry against what its kind declared.
func (l *loader) checkKind(d *draft) {
	declared := d.Declared
	// A kind that gave up on its setup has not said what its ports are.
	if (d.configUnsure || len(declared.Problems) > 0) && len(declared.Inputs)+len(declared.Outputs) == 0 {
		d.portsUnsure = true
	}
	var reported []place
	for _, p := range declared.Problems {
		if at := d.at(p.Path...); !l.followsOn(d, at) {
			l.add(at, 0, false, p.Message)
			reported = append(reported, at)
		}
	}
	for _, at := range reported {
		l.wrong[at.key()] = true
	}
	l.checkSchemas(d.Node, declared, l.types)
	if d.portsUnsure {
		return
	}
	l.checkPorts(d.Node, declared, d.Kind)
	if !d.configUnsure && len(declared.Problems) == 0 {
		l.checkOnHubLoss(d.Node, declared, "this "+d.Kind+" node")
	}
	for _, captured := range d.captured() {
		if !declared.AnyOutputs && findPort(declared.Outputs, captured.name) != nil {
			l.errorf(d.at(captured.key), "%s already has an output %q: choose another name", d.Kind, captured.name)
		}
	}
}

// followsOn reports whether a kind's problem may only be due to a mistake that
// is already reported, and that left a hole in the setup which the kind was given.
func (l *loader) followsOn(d *draft, at place) bool {
	switch {
	case d.inputsUnsure, len(at.path) > 0 && l.wrong[at.key()]:
		return true
	case len(at.path) == 0:
		return d.configUnsure || d.outputsUnsure
	case at.path[0] == "outputs":
		return d.outputsUnsure
	case at.path[0] == "inputs" && len(at.path) > 1:
		return slices.ContainsFunc(d.Setup.Inputs, func(wire *pb.Wire) bool {
			return wire.Input == at.path[1] && wire.Node == "" && wire.Timer == nil
		})
	case at.path[0] == "config" && d.configUnsure:
		if len(at.path) == 1 {
			return true
		}
		items, _ := d.checkedConfig[at.path[1]].([]any)
		return d.checkedConfig[at.path[1]] == nil || slices.Contains(items, nil)
	}
	return false
}
