package graph

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"agentkit/internal/suggest"
	pb "agentkit/proto/agentkit/v1"
)

// outputNames returns a node's outputs, unless a mistake leaves them unknown.
func (d *draft) outputNames() (names []string, known bool) {
	names = portNames(d.Declared.GetOutputs())
	fromFile := d.Declared == nil || d.Declared.AnyOutputs
	if fromFile {
		names = append(names, d.Setup.Outputs...)
	}
	for _, captured := range d.captured() {
		names = append(names, captured.name)
	}
	slices.Sort(names)
	runs := d.Kind != "" || d.Path != "" || d.Dynamic
	return slices.Compact(names), runs && !d.shared && !d.portsUnsure && !d.outputsUnsure
}

// checkEdges checks that each wire comes from an output that exists, and that its
// ends agree on the type.
func (l *loader) checkEdges() {
	type outputs struct {
		names []string
		known bool
	}
	offered := make(map[string]outputs, len(l.byID))
	for id, d := range l.byID {
		names, known := d.outputNames()
		offered[id] = outputs{names, known}
	}
	for _, d := range l.drafts {
		l.checkAnnotations(d)
		for _, wire := range d.Setup.Inputs {
			if l.isFull() {
				return
			}
			if from := offered[wire.Node]; from.known && !slices.Contains(from.names, wire.Output) {
				hint := suggest.Hint(wire.Output, from.names)
				if declared := l.byID[wire.Node].Declared; hint == "" && (declared == nil || declared.AnyOutputs) {
					hint = ` (list it under that node's "outputs")`
				}
				l.sourceError(d.Node, wire, false, fmt.Sprintf("%.80q has no output %.80q%s", wire.Node, wire.Output, hint))
				continue
			}
			l.checkTypes(d.Node, wire, l.sent(wire), l.types.input(d.Node, d.Declared, wire.Input))
		}
	}
}

// checkPorts reports the wired inputs and listed outputs that a node's
// description lacks. who names the description's author in messages.
func (r *report) checkPorts(n *Node, d *pb.Description, who string) {
	for _, wire := range n.Setup.GetInputs() {
		if !d.GetAnyInputs() && findPort(d.GetInputs(), wire.Input) == nil {
			r.errorf(n.at("inputs", wire.Input), "%s has no such input%s", who, portHint(wire.Input, d.GetInputs()))
		}
	}
	for _, name := range n.Setup.GetOutputs() {
		if !d.GetAnyOutputs() && !n.captures(name) && findPort(d.GetOutputs(), name) == nil {
			r.errorf(n.at("outputs", strconv.Itoa(slices.Index(n.listed, name))), "%s has no output %.80q%s", who, name, portHint(name, d.GetOutputs()))
		}
	}
}

func portHint(name string, ports []*pb.Port) string {
	if len(ports) == 0 {
		return " (it has none)"
	}
	return suggest.Hint(name, portNames(ports))
}

// checkSchemas reports ports whose types cannot be read, and so go unchecked.
func (r *report) checkSchemas(n *Node, d *pb.Description, types typeCache) {
	for _, port := range slices.Concat(d.GetInputs(), d.GetOutputs()) {
		if _, err := types.parse(port.GetSchema()); err != nil {
			r.add(n.at(), 0, false, fmt.Sprintf("the type that it declares for %.80q is %v", port.GetName(), err))
		}
	}
}

// checkBackpressure warns of cycles in which every node can end up waiting for the next.
func (l *loader) checkBackpressure() {
	done := map[*draft]bool{nil: true}
	var trail []*draft
	var visit func(d *draft)
	visit = func(d *draft) {
		if done[d] {
			return
		}
		trail = append(trail, d)
		for _, wire := range d.Setup.Inputs {
			if !wire.Backpressure {
				continue
			}
			from := l.byID[wire.Node]
			if start := slices.Index(trail, from); start < 0 {
				visit(from)
			} else {
				l.warnf(d.at("inputs", wire.Input, "queue_policy"),
					"every edge of the cycle %s has backpressure, so full queues would stall it for good: use drop_oldest on one", cycle(trail[start:]))
			}
		}
		trail, done[d] = trail[:len(trail)-1], true
	}
	for _, d := range l.drafts {
		visit(d)
	}
}

// cycle names, in the direction of the data, a cycle that was walked upstream.
func cycle(upstream []*draft) string {
	const most = 8
	ids := []string{upstream[0].ID}
	for _, d := range slices.Backward(upstream) {
		if len(ids) > most {
			return strings.Join(append(ids, "..."), " -> ")
		}
		ids = append(ids, d.ID)
	}
	return strings.Join(ids, " -> ")
}
