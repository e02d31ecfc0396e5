package supervisor

import (
	"slices"

	pb "agentkit/proto/agentkit/v1"
)

// keepsLoop reports whether a node joins an input of this machine with another, and leads
// to an actuator here that goes on when other machines are lost. The lock is held.
func (s *Supervisor) keepsLoop(m *member) bool {
	inputs := m.node.Setup.GetInputs()
	if len(s.peers) == 0 || len(inputs) < 2 || !slices.ContainsFunc(inputs, func(w *pb.Wire) bool { return !w.GetRemote() }) {
		return false
	}
	reached := []*member{m}
	for i := 0; i < len(reached); i++ {
		for _, receiver := range reached[i].receivers {
			next := s.byID[receiver.GetNode()]
			switch {
			case receiver.GetRemote() || slices.Contains(reached, next):
			case next.description.GetActuator() && len(next.cutOffBy) == 0:
				return true
			default:
				reached = append(reached, next)
			}
		}
	}
	return false
}
