package supervisor

import (
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	pb "agentkit/proto/agentkit/v1"
)

// stopSlack is how long a stop waits for another machine's nodes beyond the time
// in which that machine would have ended one by force.
const stopSlack = 2500 * time.Millisecond

// peer is another machine. The supervisor's lock guards it.
type peer struct {
	inReach bool
	// epoch, halted and describe are from its latest facts.
	epoch    uint64
	halted   bool
	describe []string

	// runs are its nodes, hears the nodes that it is told of, and minds the boards whose loss it is told of.
	runs, hears []*member
	minds       []string

	// changed is closed, and replaced, when there is more to tell it than told.
	changed      chan struct{}
	told         Facts
	toldStopping bool
}

func (p *peer) wake() {
	close(p.changed)
	p.changed = make(chan struct{})
}

// remote is what stands in for the process of a node on another machine. The supervisor's lock guards it.
type remote struct {
	facts NodeFacts
	// beacon is from its latest report, which comes by the bus and so may be ahead of the facts.
	beacon *pb.Beacon
	// gone, if anyone has asked for it, is closed when the process ends or its machine is lost.
	gone chan struct{}
	// writtenOff is set when a stop waits for it no longer.
	writtenOff bool
}

func (r *remote) departure() <-chan struct{} {
	if r.gone == nil {
		r.gone = make(chan struct{})
	}
	return r.gone
}

func (r *remote) depart() {
	if r.gone != nil {
		close(r.gone)
		r.gone = nil
	}
}

// meetPeers works out the flow's other machines, and what each is told. Those that are new start as lost.
func (s *Supervisor) meetPeers() {
	before := s.peers
	s.peers = map[string]*peer{}
	for _, machine := range s.flow.Machines() {
		p := &peer{changed: make(chan struct{})}
		if known := before[machine]; known != nil {
			p.inReach, p.epoch, p.halted, p.describe = known.inReach, known.epoch, known.halted, known.describe
		}
		s.peers[machine] = p
	}
	for _, p := range before {
		p.wake()
	}
	for _, m := range s.members {
		p := s.peers[m.node.Machine]
		switch {
		case m.remote != nil:
			p.runs = append(p.runs, m)
		case s.onBoard():
			hub := s.peers[graph.Local]
			hub.hears = append(hub.hears, m)
		}
		if !s.onBoard() {
			s.introduce(m)
		}
	}
}

// introduce has the boards at both ends of a node's inputs told of the other end.
func (s *Supervisor) introduce(m *member) {
	mind := func(node *member, machine string) {
		p := s.peers[node.node.Machine]
		if node.remote != nil && machine != graph.Local && machine != node.node.Machine && !slices.Contains(p.minds, machine) {
			p.minds = append(p.minds, machine)
		}
	}
	tell := func(node, of *member) {
		if p := s.peers[node.node.Machine]; node.remote != nil && !slices.Contains(p.hears, of) {
			p.hears = append(p.hears, of)
		}
		mind(node, of.node.Machine)
	}
	for _, wire := range m.node.Setup.GetInputs() {
		if source := s.byID[wire.GetNode()]; source != nil && wire.GetRemote() {
			tell(m, source)
			tell(source, m)
		}
	}
	for _, machine := range m.cutOffBy {
		mind(m, machine)
	}
}

// lost reports whether another machine is out of reach. A board reaches the others through the hub.
func (s *Supervisor) lost(machine string) bool {
	p := s.peers[machine]
	return p == nil || !p.inReach || s.onBoard() && !s.peers[graph.Local].inReach
}

func (s *Supervisor) away(m *member) bool { return m.remote != nil && s.lost(m.node.Machine) }

// SetLost says whether a machine is out of reach, as each is at first. A board calls
// it for the hub alone, whose [Facts] say which others are. A machine's latest facts
// should be observed before it is said to be back.
func (s *Supervisor) SetLost(machine string, lost bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.peers[machine]
	if p == nil || p.inReach != lost {
		return
	}
	p.inReach = !lost
	for _, m := range p.runs {
		if lost {
			m.remote.beacon = nil
			m.remote.depart()
		}
	}
	if s.onBoard() && machine == graph.Local {
		for _, other := range s.peers {
			other.inReach = other.inReach && !lost
		}
		// The answers bring the hub their beacons.
		for _, m := range s.members {
			if m.life != nil && !lost {
				m.life.control = nil
			}
		}
	}
	s.reconcile()
}

// Observe takes another machine's facts. The hub believes a board only about the
// nodes that the flow places there, and a board believes only the hub, about nodes
// that are not its own. Facts that differ only in their counts cost little.
func (s *Supervisor) Observe(from string, facts Facts) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.peers[from]
	if p == nil || s.onBoard() && from != graph.Local {
		return
	}
	p.epoch, p.halted = facts.Epoch, facts.Halted
	news := s.onBoard() && s.heed(p, facts)
	for _, n := range facts.Nodes {
		m := s.byID[n.ID]
		known := slices.Contains([]State{Starting, Running, Exiting, Restarting, Waiting, Finished, Failed}, n.State)
		if known && m != nil && m.remote != nil && (s.onBoard() || m.node.Machine == from) {
			news = s.learn(m, n) || news
		}
	}
	if news {
		s.reconcile()
	}
}

// heed takes what only the hub says, and reports whether any of it is new.
func (s *Supervisor) heed(hub *peer, facts Facts) (news bool) {
	if !slices.Equal(hub.describe, facts.Describe) {
		hub.describe = slices.Clone(facts.Describe)
		hub.wake()
	}
	if closed := facts.CoreClosed || s.feeds.closed && s.stopping.Err() != nil; closed != s.feeds.closed {
		s.feeds.closed, news = closed, true
	}
	for machine, p := range s.peers {
		if inReach := slices.Contains(facts.InReach, machine); p != hub && inReach != p.inReach {
			p.inReach, news = inReach, true
		}
	}
	return news
}

// learn takes a remote node's facts, and reports whether anything may depend on what is new in them.
func (s *Supervisor) learn(m *member, n NodeFacts) (news bool) {
	r := m.remote
	news = n.gist() != r.facts.gist()
	if n.Boot != r.facts.Boot {
		r.depart()
	}
	if !s.onBoard() && m.node.Declared == nil && n.Described != m.described && n.Description != nil && digest(n.Description) == n.Described {
		m.described, news = n.Described, true
		s.describe(m, n.Description)
	}
	n.Problem, n.Unconfirmed, n.Description = s.remoteText(n.Problem, r.facts.Problem), s.remoteText(n.Unconfirmed, r.facts.Unconfirmed), nil
	r.facts, m.state, m.problem, m.wasReady, m.hasExited = n, n.State, n.Problem, n.Ready, n.Exited
	return news
}

// describe takes a remote program's description. Its board has let it in already, but
// could not hold its ports against those of the nodes elsewhere.
func (s *Supervisor) describe(m *member, description []byte) {
	m.description = new(pb.Description)
	if err := proto.Unmarshal(description, m.description); err != nil {
		m.description = nil
		s.notes.add(m, logs.Error, "its description cannot be read: "+err.Error())
	} else if problems := s.flow.CheckDeclared(m.node.ID, m.description, s.descriptionOf); problems.Failed() {
		s.notes.add(m, logs.Error, problems.Error())
	}
}

// remoteText makes another machine's text fit to be shown here, unless it is the last one again.
func (s *Supervisor) remoteText(text, last string) string {
	if text == last {
		return last
	}
	return clip(s.config.Secrets.Mask(text))
}

// hearBeacon takes a remote node's report, of which only the beacon counts.
func (s *Supervisor) hearBeacon(m *member, report *pb.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if report.GetPhase() != pb.Phase_PHASE_READY {
		return
	}
	before, beacon := m.remote.beacon, report.GetBeacon()
	m.remote.beacon = beacon
	if beacon.GetBoot() != before.GetBoot() || beacon.GetEpoch() != before.GetEpoch() {
		s.wake()
	}
}

// undescribed reports whether a remote program has a description that is not known here.
func (m *member) undescribed() bool {
	return m.node.Declared == nil && m.remote.facts.Described != m.described && m.remote.facts.Described != ""
}

// callable reports whether all is known that a call to a remote node needs.
func (m *member) callable() bool {
	return m.remote.beacon != nil && m.remote.beacon.GetBoot() == m.remote.facts.Boot && !m.undescribed()
}

// writeOff keeps a stop from waiting for a machine that is lost, or takes too long.
func (s *Supervisor) writeOff(now time.Time) {
	if s.stopping.Err() == nil || len(s.peers) == 0 {
		return
	}
	patience := stopGrace
	for _, m := range s.members {
		patience = max(patience, m.node.FinishGrace)
	}
	patience += killDelay + stopSlack
	if s.stopBegan.IsZero() {
		s.stopBegan = now
		s.recheckAfter(patience)
	}
	all := s.hurried || s.leaving || now.Sub(s.stopBegan) >= patience
	for _, m := range s.members {
		if m.remote != nil && (all || s.away(m)) {
			m.remote.writtenOff = true
			m.remote.depart()
		}
	}
	if s.onBoard() && (all || s.lost(graph.Local)) {
		s.feeds.closed = true
	}
}
