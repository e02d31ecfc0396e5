package supervisor

import (
	"cmp"
	"context"
	"strings"

	pb "agentkit/proto/agentkit/v1"
)

// localMachine is the machine of every node that this process supervises.
const localMachine = "local"

// Status is a flow's state, as `agentkit status --json` prints it.
type Status struct {
	Name      string       `json:"name"`
	Halted    bool         `json:"halted"`
	Simulated bool         `json:"simulated"`
	Nodes     []NodeStatus `json:"nodes"`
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
}

func (i InputStatus) plus(report *pb.InputReport) InputStatus {
	i.Received += report.GetReceived()
	i.Dropped += report.GetDropped()
	return i
}

// Status returns the flow's state.
func (s *Supervisor) Status() Status {
	s.mu.Lock()
	defer s.mu.Unlock()
	status := Status{Name: s.config.Flow.Name, Halted: s.halted, Simulated: s.config.SimDir != ""}
	for _, m := range s.members {
		status.Nodes = append(status.Nodes, m.status())
	}
	return status
}

func (m *member) status() NodeStatus {
	status := NodeStatus{
		ID: m.node.ID, Kind: m.kind(), Machine: localMachine, State: m.visibleState(),
		Restarts: m.backoff.total, Error: m.trouble(), Inputs: []InputStatus{},
	}
	var reports []*pb.InputReport
	if m.life != nil {
		reports = m.life.report.GetInputs()
		if !m.life.exited {
			status.PID = m.life.pid
		}
	}
	for i, wire := range m.node.Setup.GetInputs() {
		input := m.earlier[wire.GetInput()]
		if i < len(reports) {
			input = input.plus(reports[i])
			input.TimedOut = reports[i].GetTimedOut()
		}
		input.Name, input.Source = wire.GetInput(), sourceName(wire)
		status.Inputs = append(status.Inputs, input)
		status.Dropped += input.Dropped
	}
	return status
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

func (m *member) visibleState() State {
	if m.life != nil && m.life.exited {
		return Exiting
	}
	return m.state
}

func (m *member) kind() string { return cmp.Or(m.node.Kind, m.description.GetKind(), "program") }

// Contact is what is needed to send a node a command.
type Contact struct {
	State  State
	Halted bool
	// Epoch counts the flow's halts and resumes.
	Epoch uint64
	// Problem is why the node last failed, if it is not running.
	Problem string
	// Description is nil for a program that has never joined.
	Description *pb.Description
	// Beacon and Gone are set while the node runs. Gone is closed once this
	// process of it has ended and all that it sent has been heard.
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
	contact := Contact{State: m.visibleState(), Halted: s.halted, Epoch: s.epoch, Problem: m.problem, Description: m.description}
	if contact.State == Running {
		contact.Beacon, contact.Gone = m.life.report.GetBeacon(), m.life.ctx.Done()
	}
	return contact, true
}

// AwaitFirstStart waits while a node is starting for the first time, or until ctx ends.
func (s *Supervisor) AwaitFirstStart(ctx context.Context, id string) {
	if m := s.byID[id]; m != nil {
		s.await(ctx, func() bool { return m.state != Starting || m.hasExited })
	}
}
