package supervisor

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"agentkit/dataflow/logs"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// haltWait is how long an actuator has to confirm a halt before it is killed.
	haltWait = time.Second
	// forcedHaltWait is how long its safe-only start may then take.
	forcedHaltWait = 10 * time.Second
)

// Halt orders every actuator to its safe value, and returns at once.
// [Supervisor.ConfirmHalt] waits for the outcome.
func (s *Supervisor) Halt() {
	s.update(func() {
		if !s.halted {
			s.halted = true
			s.epoch++
			s.config.OnHalt()
			s.announce(nil, logs.Warn, &pb.Event{Type: "halted", Message: "halted: actuators stay safe until `agentkit resume`"})
		}
	})
}

// Halted reports whether the flow is halted, and in which [Supervisor.Epoch].
func (s *Supervisor) Halted() (bool, uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.halted, s.epoch
}

// Epoch starts at 1, and grows at each halt, resume and [Supervisor.Void] on this machine.
func (s *Supervisor) Epoch() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.epoch
}

// Void has this machine's actuators drop every command and hold, as a halt and its resume
// would. It returns at once, and [Supervisor.ConfirmResume] waits for the outcome.
func (s *Supervisor) Void() { s.update(func() { s.epoch++ }) }

// ConfirmHalt returns once every actuator of this machine is safe, having killed any
// that does not answer. Its error names those that cannot be confirmed.
func (s *Supervisor) ConfirmHalt(ctx context.Context) error {
	if !s.awaitEpoch(ctx, haltWait) {
		s.update(func() {
			for _, m := range s.members {
				if m.life != nil && s.behind(m) {
					s.evict(m, "did not confirm the halt")
				}
			}
		})
		s.awaitEpoch(ctx, forcedHaltWait)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var ids []string
	for _, m := range s.members {
		if m.remote == nil && (s.behind(m) || m.unconfirmed() != "") {
			ids = append(ids, m.node.ID)
		}
	}
	for _, m := range s.stranded {
		ids = append(ids, m.node.ID+" (as it was before a reload)")
	}
	if len(ids) == 0 {
		return nil
	}
	return fmt.Errorf("halted, but these may still be on: %s; cut their power, and see `agentkit logs`", strings.Join(ids, ", "))
}

// Resume lifts a halt, and returns at once.
func (s *Supervisor) Resume() {
	s.update(func() {
		if s.halted {
			s.halted = false
			s.epoch++
			s.announce(nil, logs.Info, &pb.Event{Type: "resumed", Message: "resumed"})
		}
	})
}

// ConfirmResume waits a little for the nodes to take commands again. One that is
// slower refuses them until it has caught up. Another machine's nodes are held to the
// epoch of its latest [Facts].
func (s *Supervisor) ConfirmResume(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, haltWait)
	defer cancel()
	s.await(ctx, func() bool {
		return !slices.ContainsFunc(s.members, func(m *member) bool {
			switch {
			case m.state != Running:
				return false
			case m.remote != nil:
				return !s.onBoard() && !s.away(m) && m.remote.beacon.GetEpoch() < s.peers[m.node.Machine].epoch
			}
			return m.life.report.GetBeacon().GetEpoch() != s.epoch
		})
	})
}

// behind reports whether an actuator has yet to carry out the latest halt. The report
// of a process that ends has the latest epoch too, though it may end since it could not.
func (s *Supervisor) behind(m *member) bool {
	if !m.mayDrive || m.life == nil {
		return m.mayDrive
	}
	report := m.life.report
	return report.GetPhase() != pb.Phase_PHASE_READY || report.GetBeacon().GetEpoch() != s.epoch
}

func (s *Supervisor) awaitEpoch(ctx context.Context, limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	return s.await(ctx, func() bool { return !slices.ContainsFunc(s.members, s.behind) })
}
