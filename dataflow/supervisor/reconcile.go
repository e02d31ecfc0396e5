package supervisor

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	pb "agentkit/proto/agentkit/v1"
)

// reconcile brings every node's orders into line with the facts. The lock is held.
func (s *Supervisor) reconcile() {
	for s.closeInputs() {
	}
	now := time.Now()
	for _, m := range s.members {
		if s.listening(m.launch.GetReceivers()) {
			open(m.started)
		}
		for _, sender := range []*bus.Sender{m.stdoutAs, m.logsAs} {
			if sender != nil {
				sender.SetGone(s.gone(m.launch.GetReceivers()))
			}
		}
		if m.life != nil {
			s.tell(m, false)
			s.hurry(m, now)
		}
	}
	if s.listening(s.feeds.receivers) {
		open(s.feeds.started)
	}
	s.feeds.setGone(s.gone(s.feeds.receivers))
	if !s.isHeld() && !slices.ContainsFunc(s.members, (*member).live) {
		s.end()
	}
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Supervisor) isHeld() bool { return s.held && s.stopping.Err() == nil }

// listening reports whether a sender need wait no longer for these receivers.
func (s *Supervisor) listening(receivers []*pb.Receiver) bool {
	return s.stopping.Err() != nil || !slices.ContainsFunc(receivers, func(r *pb.Receiver) bool {
		m := s.byID[r.GetNode()]
		return !m.wasReady && !m.hasExited && !m.node.Dynamic
	})
}

func (s *Supervisor) gone(receivers []*pb.Receiver) (nodes []string) {
	for _, r := range receivers {
		if !s.byID[r.GetNode()].live() {
			nodes = append(nodes, r.GetNode())
		}
	}
	return nodes
}

// tell sends a node its orders if they have changed, or anyway as a heartbeat.
func (s *Supervisor) tell(m *member, heartbeat bool) {
	l := m.life
	if l.boot == 0 || l.exited {
		return
	}
	control := &pb.Control{
		Boot: l.boot, Started: isOpen(m.started), Halted: s.halted, Epoch: s.epoch,
		Stopping: s.stopping.Err() != nil, Closed: m.closed, Gone: s.gone(m.launch.GetReceivers()),
	}
	if heartbeat || !proto.Equal(control, l.control) {
		l.control = control
		// The next heartbeat makes up for one that is lost.
		_ = s.config.Conn.Post(s.config.Conn.Control(m.node.ID), control)
	}
}

// closeInputs closes the inputs that can get nothing more, and reports whether
// that changed anything, since one closing can lead to the next.
func (s *Supervisor) closeInputs() (changed bool) {
	stopping := s.stopping.Err() != nil
	for _, m := range s.members {
		if m.state == Waiting && (stopping || m.outOfWork()) {
			s.finish(m)
			changed = true
		}
		for _, wire := range m.openWires() {
			source := s.byID[wire.GetNode()]
			if source == nil && s.feeds.closed || source != nil && !source.live() {
				s.closeInput(m, wire, source != nil && source.tainted())
				changed = true
			}
		}
	}
	switch {
	case changed:
	case s.onlyListeners():
		s.feeds.close()
	case stopping && !slices.ContainsFunc(s.members, func(m *member) bool { return m.live() && len(m.openWires()) == 0 }):
		// What is left runs in a circle, and no node of it would ever be first.
		for _, m := range s.members {
			for _, wire := range m.openWires() {
				s.closeInput(m, wire, false)
				changed = true
			}
		}
	}
	return changed
}

func (s *Supervisor) closeInput(m *member, wire *pb.Wire, failed bool) {
	m.closed = append(m.closed, &pb.ClosedInput{Input: wire.GetInput(), Failed: failed})
	switch {
	case !m.live() || s.stopping.Err() != nil || len(m.openWires()) > 0:
	case m.description.GetActsOnFault() && m.tainted():
		s.notes.add(m, logs.Warn, "its source has failed; holding on_fault until the flow is stopped")
	case m.keptByTimer():
		s.notes.add(m, logs.Info, "only its timer keeps it running; exit_when_nodes_finish: true would end it here")
	}
}

// onlyListeners reports whether all that is left waits, directly or not, on the
// core's events and logs. Those alone do not keep a flow running.
func (s *Supervisor) onlyListeners() bool {
	if len(s.feeds.receivers) == 0 || s.isHeld() {
		return false
	}
	listeners := map[string]bool{graph.Core: true}
	for {
		found, others := false, false
		for _, m := range s.members {
			if !m.live() || listeners[m.node.ID] {
				continue
			}
			wires := m.openWires()
			if len(wires) == 0 || m.keptByTimer() && s.stopping.Err() == nil {
				return false
			}
			if slices.ContainsFunc(wires, func(w *pb.Wire) bool { return !listeners[w.GetNode()] }) {
				others = true
			} else {
				listeners[m.node.ID], found = true, true
			}
		}
		if !found || !others {
			return !others
		}
	}
}

// open closes a gate channel, once. Only a holder of the lock calls it.
func open(gate chan struct{}) {
	if !isOpen(gate) {
		close(gate)
	}
}

func isOpen(gate chan struct{}) bool {
	select {
	case <-gate:
		return true
	default:
		return false
	}
}
