package supervisor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
)

var errEnding = errors.New("the flow is ending, so it was not reloaded")

// Changes says what a reload did with each node, in the order of the file. On the hub
// it covers the other machines' nodes too, which those machines have yet to act on.
type Changes struct {
	Started   []string `json:"started"`
	Restarted []string `json:"restarted"`
	Stopped   []string `json:"stopped"`
	Kept      []string `json:"kept"`
	// Warnings are what went wrong once it was too late to turn back.
	Warnings []string `json:"warnings,omitempty"`
}

// plan is a flow's members to be, of which some are new, and the present ones that have to go.
type plan struct {
	flow                    *graph.Flow
	members, fresh, retired []*member
}

// Check says why [Supervisor.Reload] would refuse a flow, as far as that is known
// without running its builds. It changes nothing.
func (s *Supervisor) Check(flow *graph.Flow) error {
	p, err := s.plan(flow)
	if err != nil || slices.ContainsFunc(p.fresh, func(m *member) bool { return m.remote == nil && m.node.Build != "" }) {
		return err
	}
	return missingPrograms(flow)
}

func missingPrograms(flow *graph.Flow) error {
	if problems := flow.MissingPrograms(); problems.Failed() {
		return problems
	}
	return nil
}

// Reload changes over to another flow, and leaves alone the nodes that are the same in
// both. After an error nothing has changed, unless the flow was stopped meanwhile. The
// context covers only the builds, which are run for new and changed nodes. It returns when
// the old processes are gone and their hardware is safe, and the new ones are starting.
func (s *Supervisor) Reload(ctx context.Context, flow *graph.Flow) (Changes, error) {
	s.reloads.Lock()
	defer s.reloads.Unlock()
	p, err := s.plan(flow)
	if err != nil {
		return Changes{}, err
	}
	if err := s.buildWhileRunning(ctx, p); err != nil {
		return Changes{}, err
	}
	if err := missingPrograms(flow); err != nil {
		return Changes{}, err
	}

	if !s.retire(p.retired) {
		return Changes{}, errEnding
	}
	changes, err := s.changeOver(p)
	if err == nil {
		s.warn(&changes, s.offerLaunches(p.retired))
	}
	return changes, err
}

// retire returns once the members' processes are gone, or with false if the flow is ending.
// No successor may start before that, since any of them may claim what another held.
func (s *Supervisor) retire(members []*member) bool {
	ending := false
	s.update(func() {
		if ending = s.ending(); ending {
			return
		}
		s.reloading = true
		for _, m := range members {
			if m.remote == nil {
				m.retiring = true
				m.recall()
			}
		}
	})
	return !ending && s.await(s.stopping, func() bool {
		return !slices.ContainsFunc(members, func(m *member) bool { return m.remote == nil && !m.idle() })
	})
}

func (s *Supervisor) warn(changes *Changes, err error) {
	if err != nil {
		s.notes.add(nil, logs.Error, err.Error())
		changes.Warnings = append(changes.Warnings, err.Error())
	}
}

func (s *Supervisor) ending() bool { return s.stopping.Err() != nil || isOpen(s.feeds.closing) }

// buildWhileRunning keeps the guardian, and so the end of the flow, waiting for the builds, which a stop cancels.
func (s *Supervisor) buildWhileRunning(ctx context.Context, p plan) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.stopping, func() { cancel(errEnding) })()
	built := make(chan error, 1)
	s.mu.Lock()
	if s.ending() {
		built <- errEnding
	} else {
		s.goroutines.Go(func() { built <- s.build(ctx, p.flow, p.fresh) })
	}
	s.mu.Unlock()
	err := <-built
	for _, m := range p.fresh {
		m.log.Close() // the reload may yet fail, and the next line opens it again
	}
	return err
}

func (s *Supervisor) plan(flow *graph.Flow) (plan, error) {
	p := plan{flow: flow}
	if first := s.config.Flow; flow.Name != first.Name || flow.Here != first.Here {
		return p, fmt.Errorf("the running flow is named %q, and a reload cannot make that %q: stop it, and run the file", first.Name, flow.Name)
	}
	// Secrets are read from the disk, so this is done without the lock.
	for _, node := range flow.Nodes {
		m, err := s.newMember(flow, node)
		if err != nil {
			return p, err
		}
		p.members = append(p.members, m)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := map[*member]bool{}
	for i, m := range p.members {
		old := s.byID[m.node.ID]
		if old == nil || !old.servesAs(m) {
			p.fresh = append(p.fresh, m)
			continue
		}
		if l := old.life; l != nil && l.boot != 0 && l.revision == 0 {
			if err := old.needsRevision(old.description, flow.Receivers(m.node.ID), m.node.CutOffBy); err != nil {
				return p, fmt.Errorf("node %q: %w", m.node.ID, err)
			}
		}
		p.members[i], kept[old] = old, true
	}
	p.retired = slices.DeleteFunc(slices.Clone(s.members), func(m *member) bool { return kept[m] })
	return p, nil
}

// servesAs reports whether a member's process would be launched just as another's.
func (m *member) servesAs(other *member) bool {
	return m.node.Same(other.node) && maps.Equal(m.launch.GetSecrets(), other.launch.GetSecrets()) &&
		m.keptByTimer() == other.keptByTimer()
}

// changeOver puts a plan into effect, once the retired processes are gone.
func (s *Supervisor) changeOver(p plan) (Changes, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.reloading = false; s.stopping.Err() != nil {
		return Changes{}, errEnding
	}
	changes := Changes{Started: []string{}, Restarted: []string{}, Stopped: []string{}, Kept: []string{}}
	successors := map[string]*member{}
	for _, m := range p.fresh {
		successors[m.node.ID] = m
	}
	listed := func(m *member) bool { return m != nil && (m.remote == nil || !s.onBoard()) }
	for _, m := range p.retired {
		s.warn(&changes, s.discharge(m, successors[m.node.ID]))
		if listed(m) && !listed(successors[m.node.ID]) {
			s.notes.add(m, logs.Info, "stopped by a reload")
			changes.Stopped = append(changes.Stopped, m.node.ID)
		}
		s.notes.later(m.log.Close)
	}
	before, renewals := s.byID, map[*member]int{}
	for _, m := range p.members {
		renewals[m] = m.renewals
	}
	s.warn(&changes, s.adopt(p.flow, p.members))
	s.reloaded = true
	s.reconcile()
	select {
	case s.retime <- struct{}{}:
	default:
	}
	for _, m := range p.members {
		switch old := before[m.node.ID]; {
		case !listed(m):
		case !listed(old):
			changes.Started = append(changes.Started, m.node.ID)
		case old != m || m.recalled || m.renewals != renewals[m]:
			changes.Restarted = append(changes.Restarted, m.node.ID)
		default:
			changes.Kept = append(changes.Kept, m.node.ID)
		}
	}
	return changes, nil
}

// discharge clears up after a retired member, and hands on what its successor, if it has one, must know.
func (s *Supervisor) discharge(m, successor *member) error {
	if m.remote != nil {
		m.remote.depart()
		// A board sees a neighbour change whenever a wire between them does, and only the hub knows if it restarts.
		if s.onBoard() && successor != nil && successor.node.Machine == m.node.Machine && m.remote.facts.State != "" {
			s.learn(successor, m.remote.facts)
		}
		return nil
	}
	if s.config.Withdraw != nil {
		s.config.Withdraw(m.user())
	}
	if !m.mayDrive {
		return nil
	}
	s.stranded = append(s.stranded, m)
	return m.strandedError()
}
