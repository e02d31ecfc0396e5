package supervisor

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// maxFactText bounds, in bytes, each text that is sent again and again among the facts.
const maxFactText = 2 << 10

// Facts is what one machine's supervisor tells another's. It is whole state, so one that
// is lost does no harm. A board tells the hub of its own nodes, and the hub tells each
// board of its neighbours, wherever those run.
type Facts struct {
	// A node that is left out stays as it was.
	Nodes []NodeFacts `json:"nodes,omitempty"`
	// Epoch and Halted are those of a board.
	Epoch  uint64 `json:"epoch,omitempty"`
	Halted bool   `json:"halted,omitempty"`

	// The rest is from the hub. InReach names the other boards that matter there and are not lost.
	InReach []string `json:"in_reach,omitempty"`
	// CoreClosed says that the core's events and logs have ended.
	CoreClosed bool `json:"core_closed,omitempty"`
	// Describe names the programs whose descriptions the hub lacks.
	Describe []string `json:"describe,omitempty"`
}

// NodeFacts is one node's part of [Facts]. A board is told only the first five fields.
type NodeFacts struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Ready and Exited say that a process of it has ever been so.
	Ready  bool `json:"ready,omitempty"`
	Exited bool `json:"exited,omitempty"`
	// Tainted says that it failed, or a node that feeds it did.
	Tainted bool `json:"tainted,omitempty"`

	// Boot tells its processes apart.
	Boot    uint64 `json:"boot,omitempty,string"`
	Problem string `json:"problem,omitempty"`
	// Abandoned is an actuator that has no process, and is not known to be safe.
	Abandoned bool `json:"abandoned,omitempty"`
	// Unconfirmed says why an actuator cannot reach its device.
	Unconfirmed string `json:"unconfirmed,omitempty"`
	// Described is the digest of a program's description. Description is that in protobuf, while the hub asks for it.
	Described   string `json:"described,omitempty"`
	Description []byte `json:"description,omitempty"`
	Counts
}

// Counts is the part of [NodeFacts] that only a status shows, and that nothing waits for.
type Counts struct {
	PID      int `json:"pid,omitempty"`
	Restarts int `json:"restarts,omitempty"`
	// Inputs are in the order of the node's wires.
	Inputs []InputCounts `json:"inputs,omitempty"`
}

// InputCounts counts one input's messages, over all of the node's restarts.
type InputCounts struct {
	Received uint64 `json:"received,omitempty"`
	Dropped  uint64 `json:"dropped,omitempty"`
	TimedOut bool   `json:"timed_out,omitempty"`
	Direct   bool   `json:"direct,omitempty"`
	Shared   uint64 `json:"shared,omitempty"`
}

func (i InputCounts) plus(report *pb.InputReport) InputCounts {
	i.Received += report.GetReceived()
	i.Dropped += report.GetDropped()
	i.Shared += report.GetShared()
	return i
}

// Ended reports whether the fact closes the inputs that the node feeds.
func (n NodeFacts) Ended() bool { return n.State.final() }

// Ends reports whether the facts close an input that the previous ones left open.
func (f Facts) Ends(previous Facts) bool {
	return f.CoreClosed && !previous.CoreClosed || slices.ContainsFunc(f.Nodes, func(n NodeFacts) bool {
		return n.Ended() && !slices.ContainsFunc(previous.Nodes, func(was NodeFacts) bool { return was.ID == n.ID && was.Ended() })
	})
}

// gist is the part of a node's facts whose change another machine must hear of at once.
type gist struct {
	state                             State
	ready, exited, tainted, abandoned bool
	boot                              uint64
	described                         string
}

func (n NodeFacts) gist() gist {
	return gist{
		state: n.State, ready: n.Ready, exited: n.Exited, tainted: n.Tainted,
		abandoned: n.Abandoned, boot: n.Boot, described: n.Described,
	}
}

// Facts returns what another machine needs to know. It works after the flow has ended too.
func (s *Supervisor) Facts(to string) Facts {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.peers[to]
	if p == nil {
		return Facts{}
	}
	facts := s.generalFacts(p)
	facts.Nodes = make([]NodeFacts, len(p.hears))
	for i, m := range p.hears {
		n := s.factsOf(m)
		if s.onBoard() {
			n.Problem, n.Unconfirmed, n.Counts = clip(m.problem), clip(m.unconfirmed()), m.counts()
			if n.Described != "" && slices.Contains(p.describe, n.ID) {
				n.Description = marshal(m.description)
			}
		}
		facts.Nodes[i] = n
	}
	return facts
}

// generalFacts returns all of the facts but the nodes'.
func (s *Supervisor) generalFacts(p *peer) Facts {
	if s.onBoard() {
		return Facts{Epoch: s.epoch, Halted: s.halted}
	}
	facts := Facts{CoreClosed: s.feeds.closed && (!s.leaving || p.told.CoreClosed)}
	for _, machine := range p.minds {
		if !s.lost(machine) {
			facts.InReach = append(facts.InReach, machine)
		}
	}
	for _, m := range p.runs {
		if m.undescribed() {
			facts.Describe = append(facts.Describe, m.node.ID)
		}
	}
	return facts
}

// factsOf returns those of a node's facts that are in its gist.
func (s *Supervisor) factsOf(m *member) NodeFacts {
	n := NodeFacts{ID: m.node.ID, State: m.state, Ready: m.wasReady, Exited: m.hasExited}
	if m.remote == nil {
		n.State = s.visibleState(m)
		if s.leaving && n.Ended() && !m.told.state.final() {
			n.State = Exiting
		}
	}
	n.Tainted = n.Ended() && m.tainted()
	if s.onBoard() {
		n.Abandoned, n.Described = m.abandoned(), m.described
		if m.life != nil {
			n.Boot = m.life.boot
		}
	}
	return n
}

// Changed returns a channel that is closed when the [Supervisor.Facts] for a machine
// change in more than their counts and texts, or the flow begins to stop. Take it before the facts.
func (s *Supervisor) Changed(to string) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.peers[to]; p != nil {
		return p.changed
	}
	return s.changed // a reload may yet give it nodes
}

// spread wakes whoever carries facts that have changed. The lock is held.
func (s *Supervisor) spread() {
	if len(s.peers) == 0 {
		return
	}
	news := map[*member]bool{}
	for _, m := range s.members {
		if now := s.factsOf(m).gist(); now != m.told {
			m.told, news[m] = now, true
		}
	}
	stopping := s.stopping.Err() != nil
	for _, p := range s.peers {
		now, was := s.generalFacts(p), p.told
		same := now.Epoch == was.Epoch && now.CoreClosed == was.CoreClosed && stopping == p.toldStopping &&
			slices.Equal(now.InReach, was.InReach) && slices.Equal(now.Describe, was.Describe)
		if !same || slices.ContainsFunc(p.hears, func(m *member) bool { return news[m] }) {
			p.told, p.toldStopping = now, stopping
			p.wake()
		}
	}
}

func marshal(description *pb.Description) []byte {
	data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(description) // it came as protobuf
	return data
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

func clip(text string) string {
	if len(text) > maxFactText {
		return strings.ToValidUTF8(text[:maxFactText-len("…")], "") + "…"
	}
	return text
}
