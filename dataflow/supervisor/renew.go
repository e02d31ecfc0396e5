package supervisor

import (
	"slices"

	"agentkit/dataflow/logs"
	pb "agentkit/proto/agentkit/v1"
)

// Revive is for a board whose hub has begun a new run. It starts the nodes that have
// ended again, and forgets what the last run said of the others. Running nodes go on,
// unless an input of theirs had closed.
func (s *Supervisor) Revive() {
	s.update(func() {
		if s.stopping.Err() != nil {
			return
		}
		s.feeds.closed = s.feeds.closed && !s.onBoard()
		for _, m := range s.members {
			switch {
			case m.remote != nil:
				s.learn(m, NodeFacts{State: Starting})
			case !m.live():
				m.recall()
			}
		}
	})
}

// idle reports whether a node of this machine has neither a process nor a goroutine that would start one.
func (m *member) idle() bool { return m.remote == nil && m.life == nil && m.dismiss == nil }

// recall has a node's process stop as if the flow did, and leaves its outputs open.
func (m *member) recall() {
	m.recalled = true
	if !m.live() && !m.retiring {
		m.state = Restarting
	}
	for _, wire := range m.openWires() {
		m.closed = append(m.closed, &pb.ClosedInput{Input: wire.GetInput()})
	}
	if m.dismiss != nil {
		m.dismiss()
	}
}

// renew starts afresh the nodes whose process no longer fits the facts, and reports
// whether that changed anything. A process cannot open an input that has closed, so
// when a source comes back, as after a reload or the reboot of a board, so do its receivers.
func (s *Supervisor) renew() (changed bool) {
	if s.stopping.Err() != nil {
		return false
	}
	for _, m := range s.members {
		switch l := m.life; {
		case m.recalled:
			if m.idle() && !m.retiring {
				m.reset()
				changed = true
			}
		case m.remote != nil:
			if s.reopened(m) {
				m.closed, changed = nil, true
			}
		case (m.live() || m.starved) && s.reopened(m):
			s.notes.add(m, logs.Info, "starts again, since the source of a closed input is back")
			m.recall()
			changed = true
		case l != nil && l.outdated && l.boot != 0 && l.revision == 0:
			s.notes.add(m, logs.Info, "starts again, since its SDK is too old to take new receivers while it runs")
			m.recall()
			changed = true
		}
	}
	return changed
}

// reopened reports whether a closed input's source may send again.
func (s *Supervisor) reopened(m *member) bool {
	return len(m.closed) > 0 && slices.ContainsFunc(m.node.Setup.GetInputs(), func(wire *pb.Wire) bool {
		dry, _ := s.dry(wire)
		return !dry && m.isClosed(wire)
	})
}

// reset leaves a recalled node as it was before its first start, but for its counts and its hardware.
func (m *member) reset() {
	m.recalled, m.starved, m.wasReady, m.hasExited = false, false, false, false
	m.state, m.problem, m.closed, m.started = Starting, "", nil, make(chan struct{})
	m.backoff = backoff{total: m.backoff.total}
	m.renewals++
	if m.node.Dynamic {
		m.state = Waiting
	}
}
