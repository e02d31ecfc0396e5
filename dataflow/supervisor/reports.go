package supervisor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"agentkit/dataflow/logs"
	"agentkit/internal/process"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

// onReport takes a node's word on its own state. The subject proves whose word it is.
func (s *Supervisor) onReport(id string, report *pb.Report) {
	m := s.member(id)
	if m == nil || report.GetBeacon().GetBoot() == 0 {
		return
	}
	if report.GetHalt() != "" {
		s.hearPlea(m, report)
	}
	if m.remote != nil {
		s.hearBeacon(m, report)
		return
	}
	report.Error = s.config.Secrets.Mask(report.GetError())
	if report.GetPhase() == pb.Phase_PHASE_DECLARED && !m.node.Dynamic && m.node.Declared == nil {
		// The guardian must know of an actuator before it is let near its hardware.
		s.guardian.amend(ward{Name: id, Safe: s.safeStep(m, report.GetDescription())})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	l := m.life
	switch {
	case s.byID[id] != m: // a reload has replaced it meanwhile
	case l != nil && l.boot == report.GetBeacon().GetBoot():
		if s.follow(m, report) {
			s.reconcile()
		}
	case report.GetPhase() == pb.Phase_PHASE_DECLARED:
		if err := s.admit(m, report); err != nil {
			s.refuse(id, report.GetBeacon().GetBoot(), err.Error())
		}
		s.reconcile()
	}
}

// refuse tells a process to exit. One that misses this says hello again, or misses its heartbeat.
func (s *Supervisor) refuse(id string, boot uint64, reason string) {
	_ = s.config.Conn.Post(s.config.Conn.Control(id), &pb.Control{Boot: boot, Refusal: reason})
}

// admit lets a process in, if it is expected and fits the file.
func (s *Supervisor) admit(m *member, hello *pb.Report) error {
	if m.node.Dynamic && m.life != nil && !process.Alive(m.life.pid) {
		s.detach(m, "its process is gone")
	}
	l := m.life
	switch {
	case !m.live():
		return fmt.Errorf("this node has %s, and its outputs are closed", m.state)
	case l == nil && m.recalled:
		return errors.New("a reload is changing this node; start it again")
	case l == nil && !m.node.Dynamic, l != nil && l.boot != 0:
		return fmt.Errorf("another process is node %q already", m.node.ID)
	}
	err := version.Check(hello.GetVersion(), version.Current())
	if err == nil && hello.GetVersion().GetRevision() == 0 {
		err = m.needsRevision(hello.GetDescription(), m.receivers, m.cutOffBy)
	}
	if err == nil && m.node.Declared == nil {
		problems := s.flow.CheckDeclared(m.node.ID, hello.GetDescription(), s.descriptionOf)
		if problems.Failed() {
			err = problems
		}
	}
	if err != nil {
		if l != nil {
			l.verdict, l.needsFix = err.Error(), true
		}
		return err
	}
	if l == nil {
		l = s.newLife(m, int(hello.GetPid()))
		m.life, m.state = l, Starting
	}
	l.boot, l.heard, m.description = hello.GetBeacon().GetBoot(), time.Now(), hello.GetDescription()
	l.revision = hello.GetVersion().GetRevision()
	if m.node.Declared == nil {
		m.described = digest(marshal(m.description))
	}
	return nil
}

// needsRevision says why a program whose SDK knows nothing of other machines cannot be
// this node. It would take old commands for new ones, or keep driving when it is cut off.
func (m *member) needsRevision(description *pb.Description, receivers []*pb.Receiver, cutOffBy []string) error {
	var why string
	switch {
	case slices.ContainsFunc(m.node.Setup.GetInputs(), (*pb.Wire).GetRemote):
		why = "it has an input from another machine"
	case slices.ContainsFunc(m.ownReceivers(receivers), (*pb.Receiver).GetRemote):
		why = "it feeds a node on another machine"
	case description.GetActuator() && len(cutOffBy) > 0:
		why = "it must go safe when another machine is lost"
	default:
		return nil
	}
	return fmt.Errorf("%s, and the program's SDK is too old for that: build it again with the SDK of this release (%s), or upgrade its Python package",
		why, version.Release)
}

func (s *Supervisor) descriptionOf(id string) *pb.Description {
	if m := s.byID[id]; m != nil {
		return m.description
	}
	return nil
}

// follow notes a report, and says whether anyone may be waiting for what is new in it.
func (s *Supervisor) follow(m *member, report *pb.Report) (news bool) {
	l := m.life
	if report.GetPhase() == pb.Phase_PHASE_DECLARED {
		s.tell(m, true)
		return false
	}
	before := l.report
	l.report, l.heard = report, time.Now()
	s.noteTimeouts(m, before.GetInputs(), report.GetInputs())
	if report.GetPhase() == pb.Phase_PHASE_READY {
		s.noteReach(m, before.GetUnconfirmed(), report.GetUnconfirmed())
		if m.description.GetActuator() && report.GetUnconfirmed() == "" {
			s.takeOver(m)
		}
	}
	switch {
	case report.GetPhase() == pb.Phase_PHASE_ENDED && m.node.Dynamic:
		m.mayDrive = m.mayDrive && report.GetError() != ""
		s.detach(m, report.GetError())
	case report.GetPhase() == pb.Phase_PHASE_READY && m.state != Running:
		l.ready, m.wasReady, m.state, m.problem = true, true, Running, ""
		m.mayDrive = m.description.GetActuator()
		s.notes.add(m, logs.Info, fmt.Sprintf("started (%s, pid %d)", m.kind(), l.pid))
	default:
		return report.GetBeacon().GetEpoch() != before.GetBeacon().GetEpoch()
	}
	return true
}

// noteReach tells triggers when an actuator loses its device. The node has logged it already.
func (s *Supervisor) noteReach(m *member, before, now string) {
	switch {
	case before == "" && now != "":
		s.announce(m, logs.Debug, &pb.Event{Type: "device_lost", Message: "the device may be at any value: " + now})
	case before != "" && now == "":
		s.announce(m, logs.Debug, &pb.Event{Type: "device_recovered", Message: "the device answers again"})
	}
}

func (s *Supervisor) noteTimeouts(m *member, before, now []*pb.InputReport) {
	for i, wire := range m.node.Setup.GetInputs() {
		if i >= len(now) || s.stopping.Err() != nil || m.recalled {
			return
		}
		var was *pb.InputReport
		if i < len(before) {
			was = before[i]
		}
		name, tripped := wire.GetInput(), now[i].GetTimeouts() > was.GetTimeouts()
		if tripped {
			s.announce(m, logs.Warn, &pb.Event{Type: "input_timed_out", Input: name, Message: fmt.Sprintf(
				"input %q timed out: nothing from %s for %s", name, sourceName(wire), wire.GetTimeout().AsDuration())})
		}
		if (tripped || was.GetTimedOut()) && !now[i].GetTimedOut() {
			s.announce(m, logs.Info, &pb.Event{Type: "input_recovered", Input: name, Message: fmt.Sprintf("input %q recovered", name)})
		}
	}
}

func sourceName(wire *pb.Wire) string {
	if wire.GetTimer() != nil {
		return "timer/" + wire.GetTimer().AsDuration().String()
	}
	return wire.GetNode() + "/" + wire.GetOutput()
}

// detach notes that a dynamic node's process has left. It may be started again.
func (s *Supervisor) detach(m *member, problem string) {
	m.retire()
	m.state, m.problem = Waiting, problem
	switch {
	case s.stopping.Err() != nil || m.recalled:
	case problem != "":
		s.announce(m, logs.Error, &pb.Event{Type: "node_failed", Message: m.trouble()})
	default:
		s.notes.add(m, logs.Info, "left")
	}
}
