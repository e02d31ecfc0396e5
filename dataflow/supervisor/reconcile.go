package supervisor

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	pb "agentkit/proto/agentkit/v1"
)

// reconcile brings every node's orders into line with the facts. The lock is held.
func (s *Supervisor) reconcile() {
	if s.launched && s.over.Err() == nil {
		s.direct()
	}
	s.spread()
	s.wake()
}

func (s *Supervisor) direct() {
	now := time.Now()
	s.writeOff(now)
	for again := true; again; {
		again = s.renew() || s.closeInputs()
	}
	for _, m := range s.members {
		if m.remote != nil {
			continue
		}
		if m.recalled || s.listening(m.receivers) {
			open(m.started)
		}
		for _, sender := range m.captors() {
			sender.SetGone(s.gone(m.receivers, m.recalled))
		}
		s.attend(m)
		if m.life != nil {
			s.tell(m, false)
			s.hurry(m, now)
		}
	}
	if s.listening(s.feeds.receivers) {
		open(s.feeds.started)
	}
	s.feeds.setGone(s.gone(s.feeds.receivers, false))
	if !s.isHeld() && !slices.ContainsFunc(s.members, (*member).live) {
		s.end()
	}
}

// wake has every await look again.
func (s *Supervisor) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Supervisor) isHeld() bool {
	return (s.held || s.reloading || s.onBoard()) && s.stopping.Err() == nil
}

// listening reports whether a sender need wait no longer for these receivers.
func (s *Supervisor) listening(receivers []*pb.Receiver) bool {
	if s.stopping.Err() != nil {
		return true
	}
	gone := s.gone(receivers, false)
	return !slices.ContainsFunc(receivers, func(r *pb.Receiver) bool {
		m := s.byID[r.GetNode()]
		return !m.wasReady && !m.hasExited && !m.node.Dynamic && m.state != Waiting && !slices.Contains(gone, r.GetNode())
	})
}

// gone names those of one sender's receivers that it must not wait for. One that is
// away for a time is among them, unless it has backpressure and no one here would suffer by the wait.
func (s *Supervisor) gone(receivers []*pb.Receiver, senderRecalled bool) (nodes []string) {
	var awaited []string
	for _, r := range receivers {
		m := s.byID[r.GetNode()]
		away, between := s.away(m), m.recalled && m.life == nil
		switch {
		case m.live() && !away && !between:
		case m.live() && r.GetBackpressure() && !senderRecalled && (between || !s.feedsHere(receivers)):
			awaited = append(awaited, r.GetNode())
		default:
			nodes = append(nodes, r.GetNode())
		}
	}
	return slices.DeleteFunc(nodes, func(node string) bool { return slices.Contains(awaited, node) })
}

func (s *Supervisor) feedsHere(receivers []*pb.Receiver) bool {
	return slices.ContainsFunc(receivers, func(r *pb.Receiver) bool { return !r.GetRemote() && s.byID[r.GetNode()].live() })
}

// tell sends a node its orders if they have changed, or anyway as a heartbeat.
func (s *Supervisor) tell(m *member, heartbeat bool) {
	l := m.life
	if l.boot == 0 || l.exited {
		return
	}
	if control := s.orders(m); heartbeat || !proto.Equal(control, l.control) {
		l.control = control
		// The next heartbeat makes up for one that is lost.
		_ = s.config.Conn.Post(s.config.Conn.Control(m.node.ID), control)
	}
}

func (s *Supervisor) orders(m *member) *pb.Control {
	control := &pb.Control{
		Boot: m.life.boot, Started: isOpen(m.started), Halted: s.halted, Epoch: s.epoch,
		Stopping: s.stopping.Err() != nil || m.recalled, Closed: m.closed, Gone: s.gone(m.receivers, m.recalled),
		CutOff: m.description.GetActuator() && slices.ContainsFunc(m.cutOffBy, s.lost), DropLate: s.keepsLoop(m),
	}
	if m.rewired {
		control.Rewiring = &pb.Rewiring{Receivers: m.receivers}
	}
	return control
}

// dry reports whether a wire can carry nothing more, and whether a failure is the cause.
func (s *Supervisor) dry(wire *pb.Wire) (dry, failed bool) {
	if source := s.byID[wire.GetNode()]; source != nil {
		return !source.live(), source.tainted()
	}
	return s.feeds.closed, false
}

// closeInputs closes the inputs that can get nothing more, and reports whether
// that changed anything, since one closing can lead to the next.
func (s *Supervisor) closeInputs() (changed bool) {
	stopping := s.stopping.Err() != nil
	for _, m := range s.members {
		if m.live() && m.idle() && (stopping || m.state == Waiting && !m.recalled && m.outOfWork()) {
			s.finish(m)
			changed = true
		}
		for _, wire := range m.openWires() {
			if dry, failed := s.dry(wire); dry {
				s.closeInput(m, wire, failed)
				changed = true
			}
		}
	}
	switch {
	case changed:
	case s.onlyListeners():
		s.feeds.close()
	case stopping && !s.awaitsHubFeeds() && !slices.ContainsFunc(s.members, func(m *member) bool { return m.live() && len(m.openWires()) == 0 }):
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
	case !m.live() || m.remote != nil || s.stopping.Err() != nil || len(m.openWires()) > 0:
	case m.description.GetActsOnFault() && m.tainted():
		s.notes.add(m, logs.Warn, "its source has failed; holding on_fault until the flow is stopped")
	case m.keptByTimer():
		s.notes.add(m, logs.Info, "only its timer keeps it running; exit_when_nodes_finish: true would end it here")
	}
}

// awaitsHubFeeds reports whether a board's node has more to hear of the core's events and logs.
func (s *Supervisor) awaitsHubFeeds() bool {
	return s.onBoard() && slices.ContainsFunc(s.members, func(m *member) bool {
		return m.live() && slices.ContainsFunc(m.openWires(), func(w *pb.Wire) bool { return w.GetNode() == graph.Core })
	})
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

func isOpen(gate <-chan struct{}) bool {
	select {
	case <-gate:
		return true
	default:
		return false
	}
}
