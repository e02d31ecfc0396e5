package supervisor

import (
	"cmp"
	"context"
	"strings"

	pb "agentkit/proto/agentkit/v1"
)

// Status is a flow's state, as `agentkit status --json` prints it.
type Status struct {
	Name      string       `json:"name"`
	Halted    bool         `json:"halted"`
	Simulated bool         `json:"simulated"`
	Nodes     []NodeStatus `json:"nodes"`
	// Machines is filled in by whoever holds the links. It includes the hub's own.
	Machines []MachineStatus `json:"machines,omitempty"`
	// Serving is filled in by whoever serves the flow over HTTP.
	Serving *Serving `json:"serving,omitempty"`
}

// Serving is where a flow is served.
type Serving struct {
	// URL reaches it from its own machine.
	URL string `json:"url"`
	// Address is the HOST:PORT on which it listens.
	Address string `json:"address"`
}

func (s Serving) String() string {
	if strings.HasSuffix(s.URL, "/"+s.Address) {
		return s.URL
	}
	return s.URL + " and every other address of this machine"
}

// MachineState is where the link to a machine stands.
type MachineState string

// The states of a machine.
const (
	MachineConnected   MachineState = "connected"
	MachineUnreachable MachineState = "unreachable"
	MachineNotJoined   MachineState = "not_joined"
	// MachineRefused is one that does not run its part, or is not let in. Its Error says why.
	MachineRefused MachineState = "refused"
)

// MachineStatus is one machine's part of a [Status].
type MachineStatus struct {
	Name      string       `json:"name"`
	State     MachineState `json:"state"`
	Halted    bool         `json:"halted"`
	Simulated bool         `json:"simulated"`
	Error     string       `json:"error,omitempty"`
}

// NodeStatus is one node's part of a [Status]. Its counts are at most a second old.
type NodeStatus struct {
	ID       string        `json:"id"`
	Kind     string        `json:"kind"`
	Machine  string        `json:"machine"`
	PID      int           `json:"pid"`
	State    State         `json:"state"`
	Restarts int           `json:"restarts"`
	Dropped  uint64        `json:"dropped"`
	Inputs   []InputStatus `json:"inputs"`
	Error    string        `json:"error,omitempty"`
}

// InputStatus counts one input's messages, over all of the node's restarts.
type InputStatus struct {
	Name     string `json:"name"`
	Source   string `json:"source"`
	Received uint64 `json:"received"`
	Dropped  uint64 `json:"dropped"`
	TimedOut bool   `json:"timed_out"`
	// Direct says that its sender is now connected to a socket of the input's own.
	Direct bool `json:"direct"`
	// Shared counts those of the received messages that came through shared memory.
	Shared uint64 `json:"shared"`
}

// Status returns the flow's state. On a board, that is of its own nodes.
func (s *Supervisor) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{Name: s.flow.Name, Halted: s.halted, Simulated: s.config.SimDir != "", Nodes: []NodeStatus{}}
	for _, m := range s.members {
		if m.remote == nil || !s.onBoard() {
			status.Nodes = append(status.Nodes, s.statusOf(m))
		}
	}
	return status
}

func (s *Supervisor) statusOf(m *member) NodeStatus {
	counts := m.counts()
	status := NodeStatus{
		ID: m.node.ID, Kind: m.kind(), Machine: m.node.Machine, State: s.visibleState(m),
		Restarts: counts.Restarts, Error: m.trouble(), Inputs: []InputStatus{},
	}
	if status.State != Unreachable {
		status.PID = counts.PID
	}
	for i, wire := range m.node.Setup.GetInputs() {
		input := InputStatus{Name: wire.GetInput(), Source: sourceName(wire)}
		if i < len(counts.Inputs) {
			c := counts.Inputs[i]
			input.Received, input.Dropped, input.TimedOut, input.Shared = c.Received, c.Dropped, c.TimedOut, c.Shared
			input.Direct = c.Direct && status.PID != 0
		}
		status.Inputs = append(status.Inputs, input)
		status.Dropped += input.Dropped
	}
	return status
}

func (m *member) counts() Counts {
	if m.remote != nil {
		return m.remote.facts.Counts
	}
	counts := Counts{Restarts: m.backoff.total}
	var reports []*pb.InputReport
	if m.life != nil {
		reports = m.life.report.GetInputs()
		if !m.life.exited {
			counts.PID = m.life.pid
		}
	}
	for i, wire := range m.node.Setup.GetInputs() {
		input := m.earlier[wire.GetInput()]
		if i < len(reports) {
			input = input.plus(reports[i])
			input.TimedOut, input.Direct = reports[i].GetTimedOut(), reports[i].GetDirect()
		}
		counts.Inputs = append(counts.Inputs, input)
	}
	return counts
}

// trouble says why the node last failed, and whether that may have left something on.
func (m *member) trouble() string {
	if m.abandoned() {
		return strings.TrimPrefix(m.problem+"; it "+m.abandonedWarning(), "; ")
	}
	if why := m.unconfirmed(); why != "" {
		return "MAY STILL BE ON, until its device answers: " + why
	}
	return m.problem
}

func (s *Supervisor) visibleState(m *member) State {
	switch {
	case m.life != nil && m.life.exited:
		return Exiting
	case m.remote == nil || m.state.final():
	case s.away(m) || m.remote.writtenOff:
		return Unreachable
	case m.state == Running && !s.onBoard() && !m.callable():
		return Starting
	}
	return m.state
}

func (m *member) kind() string { return cmp.Or(m.node.Kind, m.description.GetKind(), "program") }

// Contact is what is needed to send a node a command.
type Contact struct {
	State   State
	Machine string
	// Halted is about this machine, and HaltedThere about that of a node that runs on another.
	Halted, HaltedThere bool
	// Epoch grows at each of this machine's halts and resumes.
	Epoch uint64
	// Problem is why the node last failed, if it is not running.
	Problem string
	// Description is nil for a program that has never joined.
	Description *pb.Description
	// Beacon and Gone are set while the node runs. Gone is closed once this
	// process of it has ended and all that it sent has been heard, or its machine is lost.
	Beacon *pb.Beacon
	Gone   <-chan struct{}
}

// Contact returns how to reach a node now, or false if the flow has no such node.
func (s *Supervisor) Contact(id string) (Contact, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.byID[id]
	if m == nil {
		return Contact{}, false
	}
	contact := Contact{
		State: s.visibleState(m), Machine: m.node.Machine, Halted: s.halted, Epoch: s.epoch,
		Problem: m.problem, Description: m.description,
	}
	switch {
	case contact.State != Running:
	case m.remote != nil:
		contact.Beacon, contact.Gone = m.remote.beacon, m.remote.departure()
		contact.HaltedThere = s.peers[m.node.Machine].halted
	default:
		contact.Beacon, contact.Gone = m.life.report.GetBeacon(), m.life.ctx.Done()
	}
	return contact, true
}

// AwaitFirstStart waits while a node is starting for the first time, or runs on another
// machine and has yet to be heard from, or until ctx ends.
func (s *Supervisor) AwaitFirstStart(ctx context.Context, id string) {
	s.await(ctx, func() bool {
		m := s.byID[id]
		switch {
		case m == nil || s.away(m):
			return true
		case m.state == Running:
			return s.visibleState(m) != Starting
		}
		return m.hasExited || m.state != Starting && m.state != Exiting
	})
}
