package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/process"
	pb "agentkit/proto/agentkit/v1"
)

// attend gives a node of this machine the goroutine that it lacks. The lock is held.
func (s *Supervisor) attend(m *member) {
	if m.dismiss != nil || m.node.Dynamic || m.node.StandIn || m.recalled || !m.live() || s.stopping.Err() != nil {
		return
	}
	var ctx context.Context
	ctx, m.dismiss = context.WithCancel(s.stopping)
	s.goroutines.Go(func() {
		s.supervise(ctx, m)
		s.update(func() {
			m.dismiss()
			m.dismiss = nil
		})
	})
}

// supervise runs one node's processes, one after another, until it ends for good or ctx does.
func (s *Supervisor) supervise(ctx context.Context, m *member) {
	for {
		exit := s.runOnce(m)
		var delay time.Duration
		again := false
		s.update(func() { delay, again = s.judge(m, exit) })
		if !again {
			return
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			s.makeSafe(m)
			return
		}
		s.update(func() {
			m.backoff.count(time.Now())
			s.announce(m, logs.Info, &pb.Event{Type: "node_restarted", Message: fmt.Sprintf("restart %d", m.backoff.total)})
		})
	}
}

// runOnce returns when the process and all that it started are gone, its hardware
// has been made safe if it can be, and its last lines are delivered.
func (s *Supervisor) runOnce(m *member) (exit error) {
	id := m.node.ID
	var (
		l      *life
		known  *pb.Description
		launch []byte
	)
	s.update(func() {
		l, known, launch = s.newLife(m, 0), m.description, m.launchLine()
		m.life, m.state = l, Starting
	})
	s.guardian.watch(ward{Name: id, Safe: s.safeStep(m, known)})
	defer s.guardian.forget(id)

	c, err := startChild(s.family, id, nodeSpec(m.node), launch, func(stream string, text []byte) {
		s.capture(m, l, s.parseLine(id, stream, text))
	})
	if err != nil {
		s.makeSafe(m)
		return fmt.Errorf("cannot start: %w", err)
	}
	s.guardian.watch(ward{Name: id, PID: c.pid()})
	s.update(func() { l.pid = c.pid() })
	exit = c.cmd.Wait()
	s.update(func() { l.exited = true })
	c.clearUp()
	// Its last report may still be on the way. Without it, the worst is assumed.
	_ = s.config.Conn.Sync(s.over)

	s.update(func() {
		switch ended := l.report.GetPhase() == pb.Phase_PHASE_ENDED; {
		case ended && l.ready && l.report.GetError() == "":
			m.mayDrive = false
		case !ended && l.boot != 0:
			m.mayDrive = m.description.GetActuator()
		}
	})
	s.makeSafe(m)
	c.awaitLines(l.ctx)
	for _, sender := range m.captors() {
		sender.Drain(l.ctx)
	}
	return exit
}

// judge decides what follows the end of a process.
func (s *Supervisor) judge(m *member, exit error) (delay time.Duration, again bool) {
	l, stopping := m.life, s.stopping.Err() != nil
	m.retire()
	m.starved = m.outOfWork()
	problem := cmp.Or(l.verdict, l.report.GetError())
	if problem == "" && exit != nil {
		problem = cmp.Or(l.lastWords, exit.Error())
	}
	cannotOpen := !m.wasReady && (l.needsFix || l.report.GetNeedsFix())
	if m.recalled || stopping && !cannotOpen {
		if problem != "" && l.ready {
			s.notes.add(m, logs.Warn, "did not stop cleanly: "+problem)
		}
		problem = ""
	}
	m.problem = problem
	if m.recalled {
		m.state = Restarting
		return 0, false
	}

	carryOn := m.wasReady || s.outlasts(m)
	restart := m.node.Restart
	wanted := restart.Policy == graph.Always || restart.Policy == graph.OnFailure && problem != ""
	if wanted && !stopping && !m.outOfWork() && (carryOn || !cannotOpen) {
		if delay, again = m.backoff.next(restart, time.Now(), time.Since(l.began)); !again && problem != "" {
			m.problem += fmt.Sprintf(" (max_restarts of %d reached)", restart.Max)
		}
	}

	switch {
	case again && problem == "":
		m.state = Restarting
	case again:
		m.state = Restarting
		s.announce(m, logs.Error, &pb.Event{Type: "node_failed", Message: fmt.Sprintf("%s; restarting in %s", problem, delay)})
	case problem != "":
		m.state = Failed
		s.announce(m, logs.Error, &pb.Event{Type: "node_failed", Message: m.problem})
		if !carryOn {
			s.stop()
		}
	default:
		s.finish(m)
	}
	return delay, again
}

// outlasts reports whether the flow goes on though a node cannot open. It ends at once,
// unless it has a fault value to hold, or would take down what was running already.
func (s *Supervisor) outlasts(m *member) bool {
	return s.reloaded || m.renewals > 0 || len(s.peers) > 0 || slices.ContainsFunc(s.members, func(other *member) bool {
		return other != m && other.live() && other.description.GetActsOnFault()
	})
}

func (s *Supervisor) finish(m *member) {
	m.state, m.starved = Finished, m.outOfWork()
	if s.stopping.Err() == nil && !m.node.StandIn {
		s.announce(m, logs.Info, &pb.Event{Type: "node_finished", Message: "finished"})
	}
}

// condemn kills a process that the supervisor started, and fails it for this reason.
func (l *life) condemn(reason string) {
	if l.pid != 0 && !l.exited {
		l.verdict = cmp.Or(l.verdict, reason)
		process.KillGroup(l.pid)
	}
}

// build runs each node's build commands in turn, in the node's folder.
func (s *Supervisor) build(ctx context.Context, flow *graph.Flow, members []*member) error {
	for _, m := range members {
		if m.node.Build == "" || m.remote != nil {
			continue
		}
		s.record(m, logs.Line{Time: time.Now(), Node: m.node.ID, Level: logs.Info, Message: "build: " + m.node.Build})
		if err := s.buildOne(ctx, m); err != nil {
			return fmt.Errorf("%s:%d: node %q: build failed: %w", flow.File, m.node.Line, m.node.ID, err)
		}
	}
	return nil
}

func (s *Supervisor) buildOne(ctx context.Context, m *member) error {
	// The tree has a name of its own, since during a reload the node's last process still runs.
	id, tree := m.node.ID, m.node.ID+".build"
	s.guardian.watch(ward{Name: tree})
	defer s.guardian.forget(tree)
	spec := process.Spec{Args: process.Shell(m.node.Build), Env: environment(m.node), Dir: m.node.Dir}
	c, err := startChild(s.family, tree, spec, nil, func(_ string, text []byte) {
		s.record(m, s.parseLine(id, logs.Stderr, text))
	})
	if err != nil {
		return err
	}
	s.guardian.watch(ward{Name: tree, PID: c.pid()})
	return c.finish(ctx)
}
