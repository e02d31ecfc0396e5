package graph

import (
	"maps"
	"slices"

	pb "agentkit/proto/agentkit/v1"
)

// The values of [Node.OnHubLoss].
const (
	Safe = "safe"
	Keep = "keep"
)

// checkOnHubLoss reports a choice that would do nothing. who names the description's author.
func (r *report) checkOnHubLoss(n *Node, d *pb.Description, who string) {
	if n.choseOnHubLoss && !d.GetActuator() {
		r.errorf(n.at("deploy", "on_hub_loss"), "%s is not an actuator, so it has no safe value to go to: remove this key", who)
	}
}

// chooseOnHubLoss settles what the loss of a machine does to each node that may be an actuator.
func (l *loader) chooseOnHubLoss() {
	for _, d := range l.drafts {
		if d.Declared != nil && !d.Declared.Actuator {
			continue
		}
		if !d.choseOnHubLoss {
			d.OnHubLoss = Safe
			if l.drivenLocally(d) {
				d.OnHubLoss = Keep
			}
		}
		if d.OnHubLoss == Safe {
			machines := map[string]bool{Local: true}
			for _, from := range l.upstream(d, func(*pb.Wire) bool { return true }) {
				machines[from.Machine] = true
			}
			delete(machines, d.Machine)
			d.CutOffBy = slices.Sorted(maps.Keys(machines))
		}
	}
}

// drivenLocally reports whether a path that never leaves the node's machine leads to it
// from a source or a timer. A timer of its own does not count: that polls, and gives no value to drive.
func (l *loader) drivenLocally(d *draft) bool {
	fromCore := func(wire *pb.Wire) bool { return wire.Node == Core && !wire.Remote }
	starts := func(from *draft) bool {
		return len(from.Setup.Inputs) == 0 ||
			slices.ContainsFunc(from.Setup.Inputs, func(wire *pb.Wire) bool { return wire.Timer != nil || fromCore(wire) })
	}
	return slices.ContainsFunc(d.Setup.Inputs, fromCore) ||
		slices.ContainsFunc(l.upstream(d, func(wire *pb.Wire) bool { return !wire.Remote }), starts)
}

// upstream returns the nodes from which the wires that are followed lead to d. In a cycle, d is one.
func (l *loader) upstream(d *draft, follow func(*pb.Wire) bool) []*draft {
	seen := map[*draft]bool{nil: true}
	found := []*draft{d}
	for i := 0; i < len(found); i++ {
		for _, wire := range found[i].Setup.Inputs {
			if from := l.byID[wire.Node]; !seen[from] && follow(wire) {
				seen[from], found = true, append(found, from)
			}
		}
	}
	return found[1:]
}
