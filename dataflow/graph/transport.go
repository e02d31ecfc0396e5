package graph

import (
	"maps"
	"runtime"

	pb "agentkit/proto/agentkit/v1"
)

// system is this machine's. Tests stand in for another.
var system = runtime.GOOS

// allowDirect reports whether a wire may ask for a socket of its own, and says why it may not.
func (l *loader) allowDirect(d *draft, wire *pb.Wire) bool {
	at, from := d.at("inputs", wire.Input, "transport"), l.byID[wire.Node]
	switch {
	case wire.Timer != nil:
		l.errorf(at, "a timer runs inside the node, and needs no transport: leave the key out")
	case wire.Node == Core:
		l.errorf(at, "direct joins two nodes, and %s comes only over the bus: leave the key out", sourceOf(wire))
	case from == nil || from.machineUnsure || d.machineUnsure:
		// Another mistake hides where an end runs.
	case wire.Remote:
		l.errorf(at, "direct works within one machine, but %q runs on %q and %q on %q: give both the same deploy.machine, or use transport: bus",
			from.ID, from.Machine, d.ID, d.Machine)
	default:
		if !d.Remote && system != "linux" {
			l.warnf(at, "direct needs Linux, so on %s this input uses the bus", system)
		}
		return true
	}
	return false
}

// withoutDefaultTransport returns an entry's inputs for a [Part]. A release from before the
// key refuses a part that has it, which is right only for one that asks for direct.
func withoutDefaultTransport(inputs map[string]any) map[string]any {
	inputs = maps.Clone(inputs)
	for name, input := range inputs {
		if keys, _ := input.(map[string]any); keys["transport"] == "bus" {
			keys = maps.Clone(keys)
			delete(keys, "transport")
			inputs[name] = keys
		}
	}
	return inputs
}
