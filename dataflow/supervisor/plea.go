package supervisor

import (
	"fmt"

	"agentkit/dataflow/logs"
	pb "agentkit/proto/agentkit/v1"
)

// plea is a node's request for a halt.
type plea struct {
	node, reason string
}

// hearPlea takes a request from a node of this machine, and on the hub from any node.
// One from before the latest halt or resume has been dealt with.
func (s *Supervisor) hearPlea(m *member, report *pb.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.halted || m.remote != nil && s.onBoard() || m.remote == nil && report.GetBeacon().GetEpoch() != s.epoch {
		return
	}
	select {
	case s.pleas <- plea{m.node.ID, s.config.Secrets.Mask(report.GetHalt())}:
	default:
	}
}

func (s *Supervisor) heedPleas() {
	for {
		select {
		case p := <-s.pleas:
			s.notes.add(nil, logs.Warn, fmt.Sprintf("node %q halts the flow: %s", p.node, p.reason))
			if err := s.config.Halt(s.over); err != nil {
				s.notes.add(nil, logs.Error, err.Error())
			}
			// A copy that came meanwhile must not undo a resume. A node that still wants a halt asks again.
			select {
			case <-s.pleas:
			default:
			}
		case <-s.over.Done():
			return
		}
	}
}
