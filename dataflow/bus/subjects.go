package bus

import (
	"strings"

	pb "agentkit/proto/agentkit/v1"
)

// Any stands for every node, output or client in a subscription.
const Any = "*"

// Subjects names the subjects of one flow. Its value is their common prefix.
type Subjects string

func (s Subjects) of(tokens ...string) string {
	return string(s) + "." + strings.Join(tokens, ".")
}

// Output carries the envelopes of one output.
func (s Subjects) Output(node, output string) string { return s.of("out", node, output) }

// Wire carries those envelopes to one input on another machine, at the pace of its link.
func (s Subjects) Wire(sender, output, receiver, input string) string {
	return s.of("wire", sender, output, receiver, input)
}

// Injected carries what the owner sends in an output's stead to the inputs that hear a Wire.
func (s Subjects) Injected(node, output string) string { return s.of("wire", node, output) }

// heardOn returns the subjects that a node's input listens to.
func (s Subjects) heardOn(node string, wire *pb.Wire) []string {
	sender, output := wire.GetNode(), wire.GetOutput()
	if wire.GetRemote() {
		return []string{s.Wire(sender, output, node, wire.GetInput()), s.Injected(sender, output)}
	}
	return []string{s.Output(sender, output)}
}

// Feedback carries credits and beacons from a receiving node back to an output.
func (s Subjects) Feedback(sender, output, receiver string) string {
	return s.of("feedback", sender, output, receiver)
}

// Presence carries word from the taps of an output to its sender.
func (s Subjects) Presence(node, output string) string { return s.of("presence", node, output) }

// Control carries the supervisor's wishes to a node.
func (s Subjects) Control(node string) string { return s.of("control", node) }

// Report carries a node's state to the supervisor.
func (s Subjects) Report(node string) string { return s.of("report", node) }

// Request carries action requests from the core to a node.
func (s Subjects) Request(node string) string { return s.of("request", node) }

// Result carries a node's action results to the core.
func (s Subjects) Result(node string) string { return s.of("result", node) }

// Errand carries a node's requests to the core, which honours only those with a grant.
func (s Subjects) Errand(node string) string { return s.of("errand", node) }

// ErrandResult carries the core's answers to those.
func (s Subjects) ErrandResult(node string) string { return s.of("errand_result", node) }

// Question carries a front end's requests to the core.
func (s Subjects) Question(client string) string { return s.of("question", client) }

// Answer carries the core's answers to a front end.
func (s Subjects) Answer(client string) string { return s.of("answer", client) }

// Party returns the last token of a subject: the node or client that it belongs to.
func Party(subject string) string {
	return subject[strings.LastIndexByte(subject, '.')+1:]
}

// Rights are the only subjects that one user may touch.
type Rights struct {
	Publish, Subscribe []string
}

// NodeRights lets a node speak as itself, and hear only what is wired to it.
func (s Subjects) NodeRights(setup *pb.Setup) Rights {
	id := setup.GetId()
	rights := Rights{
		Publish:   []string{s.Output(id, Any), s.Wire(id, Any, Any, Any), s.Report(id), s.Result(id), s.Errand(id)},
		Subscribe: []string{s.Feedback(id, Any, Any), s.Presence(id, Any), s.Control(id), s.Request(id), s.ErrandResult(id)},
	}
	for _, wire := range setup.GetInputs() {
		if wire.GetTimer() == nil {
			rights.Publish = append(rights.Publish, s.Feedback(wire.GetNode(), wire.GetOutput(), id))
			rights.Subscribe = append(rights.Subscribe, s.heardOn(id, wire)...)
		}
	}
	return rights
}

// OwnerRights lets a front end watch outputs and ask the core, but not command a node.
func (s Subjects) OwnerRights() Rights {
	return Rights{
		Publish:   []string{s.Question(Any), s.Presence(Any, Any)},
		Subscribe: []string{s.Answer(Any), s.Output(Any, Any)},
	}
}

// CoreRights covers the whole flow.
func (s Subjects) CoreRights() Rights {
	all := []string{s.of(">")}
	return Rights{Publish: all, Subscribe: all}
}
