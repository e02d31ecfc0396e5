package supervisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	pb "agentkit/proto/agentkit/v1"
)

// State is where a node stands.
type State string

// The states of a node. The last two are for good.
const (
	Starting State = "starting"
	Running  State = "running"
	// Exiting is a node whose process has ended, and is being cleared up after.
	Exiting    State = "exiting"
	Restarting State = "restarting"
	// Waiting is a dynamic node that is not connected, or a stand-in.
	Waiting State = "waiting"
	// Unreachable is a node whose machine is out of reach, where it may well be running.
	Unreachable State = "unreachable"
	Finished    State = "finished"
	Failed      State = "failed"
)

// member is one node of the flow, over all of its processes.
type member struct {
	node *graph.Node
	// launch lacks the receivers, which may change.
	launch *pb.Launch
	log    *logs.File
	// stdoutAs and logsAs send the node's captured outputs.
	stdoutAs, logsAs *bus.Sender
	// remote is nil for a node of this machine.
	remote *remote

	// The supervisor's lock guards the rest.
	receivers []*pb.Receiver
	// played are the senders of a stand-in.
	played []*bus.Sender
	// rewired is set once the receivers have changed.
	rewired  bool
	cutOffBy []string
	// started is closed once the node's receivers listen.
	started chan struct{}
	// dismiss is set while a goroutine supervises the node, and ends its wait for a restart.
	dismiss context.CancelFunc
	// recalled asks the process to stop though the node goes on, so that its outputs
	// stay open. It is then started afresh, unless it is retiring.
	recalled, retiring bool
	// renewals counts those fresh starts.
	renewals int
	// starved records that the node ended after its inputs had closed.
	starved bool
	// described identifies the description of a program, and told is the gist last announced.
	described string
	told      gist

	state       State
	description *pb.Description
	problem     string
	life        *life
	// wasReady and hasExited tell a node's senders that they need wait no longer.
	wasReady, hasExited bool
	// mayDrive is set while an actuator may be at anything but its safe value.
	mayDrive bool
	// closed only grows while a process may hear of it.
	closed  []*pb.ClosedInput
	backoff backoff
	// earlier holds the input counts of the processes that have ended.
	earlier map[string]InputCounts
}

// life is one process of a node.
type life struct {
	pid int
	// boot is zero until the process has said hello and been let in.
	boot uint64
	// revision is that of its SDK, once it is let in.
	revision uint32
	// outdated is set if its receivers have changed since it was launched.
	outdated bool
	// started is its member's.
	started chan struct{}

	began, heard time.Time
	ready        bool
	report       *pb.Report
	control      *pb.Control
	// verdict is the supervisor's own reason to call the process failed.
	verdict   string
	needsFix  bool
	lastWords string
	reminded  bool

	// dueSince is when the process had nothing left to wait for.
	dueSince, terminated time.Time
	// exited is set once the process is reaped, and its id may no longer be signalled.
	exited bool
	// ctx ends with the life, or when the supervisor gives up on its last lines.
	ctx context.Context
	end context.CancelFunc
}

func (s *Supervisor) newLife(m *member, pid int) *life {
	l := &life{pid: pid, started: m.started, began: time.Now(), heard: time.Now()}
	l.ctx, l.end = context.WithCancel(s.over)
	return l
}

// newMember has no effect beyond its result, which is of no use before [Supervisor.adopt].
func (s *Supervisor) newMember(flow *graph.Flow, node *graph.Node) (_ *member, err error) {
	m := &member{
		node: node, launch: newLaunch(node, flow.SimDir(node, s.config.SimDir)), state: Starting, description: node.Declared,
		log:     logs.NewFile(s.config.State.Logs(), node.ID, node.MaxLogSize, node.MaxRotatedFiles),
		started: make(chan struct{}), earlier: map[string]InputCounts{},
	}
	m.launch.FinishDespiteTimers = flow.ExitWhenNodesFinish
	if node.Remote {
		m.remote = &remote{}
		return m, nil
	}
	if m.launch.Secrets, err = s.config.Secrets.Named(node.Setup.GetConfig()); err != nil {
		return nil, fmt.Errorf("node %q: %w", node.ID, err)
	}
	m.launch.OnBoard = s.onBoard()
	m.launch.StateDir, m.launch.ProtectedPaths = s.config.State.NodeState(node.ID), s.config.Protected
	for _, output := range []string{node.SendStdoutAs, node.SendLogsAs} {
		if output != "" {
			m.launch.CapturedOutputs = append(m.launch.CapturedOutputs, output)
		}
	}
	if node.Dynamic || node.StandIn {
		m.state = Waiting
	}
	return m, nil
}

func (s State) final() bool { return s == Finished || s == Failed }

// live reports whether the node may still send and take messages.
func (m *member) live() bool {
	return !m.state.final() && (m.remote == nil || !m.remote.writtenOff)
}

// title names the node in a message.
func (m *member) title() string {
	if m.remote != nil {
		return fmt.Sprintf("node %q on %s", m.node.ID, m.node.Machine)
	}
	return fmt.Sprintf("node %q", m.node.ID)
}

func (m *member) isClosed(wire *pb.Wire) bool {
	return slices.ContainsFunc(m.closed, func(c *pb.ClosedInput) bool { return c.GetInput() == wire.GetInput() })
}

// openWires returns the inputs that other nodes, or the core, may still feed.
func (m *member) openWires() []*pb.Wire {
	var open []*pb.Wire
	for _, wire := range m.node.Setup.GetInputs() {
		if wire.GetTimer() == nil && !m.isClosed(wire) {
			open = append(open, wire)
		}
	}
	return open
}

func (m *member) hasTimer() bool {
	return slices.ContainsFunc(m.node.Setup.GetInputs(), func(w *pb.Wire) bool { return w.GetTimer() != nil })
}

// keptByTimer reports whether a timer keeps the node running whatever its other inputs do.
func (m *member) keptByTimer() bool { return m.hasTimer() && !m.launch.GetFinishDespiteTimers() }

// tainted reports whether the node failed, or one that feeds it did.
func (m *member) tainted() bool {
	if m.remote != nil {
		return m.remote.facts.Tainted
	}
	return m.state == Failed || slices.ContainsFunc(m.closed, (*pb.ClosedInput).GetFailed)
}

// outOfWork reports whether the node's inputs have closed and it has no fault value to hold.
func (m *member) outOfWork() bool {
	holds := m.description.GetActsOnFault() && m.tainted()
	return len(m.closed) > 0 && len(m.openWires()) == 0 && !m.keptByTimer() && !holds
}

// isProgram reports whether the node's code is the user's, whose pace is not known.
func (m *member) isProgram() bool { return m.node.Kind == "" || m.description.GetProgram() != "" }

// silenceLimit is how long the node may leave heartbeats unanswered; 0 is for ever.
func (m *member) silenceLimit() time.Duration {
	limit := m.node.HealthCheckTimeout
	switch {
	case m.description.GetActuator():
		return min(cmp.Or(limit, actuatorSilence), actuatorSilence)
	case m.node.Dynamic:
		return cmp.Or(limit, actuatorSilence)
	case m.isProgram():
		return limit
	}
	return cmp.Or(limit, builtInSilence)
}

// startupLimit is how long the node may take to open; 0 is for ever.
func (m *member) startupLimit() time.Duration {
	if m.node.Kind == "" {
		return m.node.StartupTimeout
	}
	return cmp.Or(m.node.StartupTimeout, builtInStartup)
}

// retire ends the member's current life.
func (m *member) retire() {
	for _, input := range m.life.report.GetInputs() {
		m.earlier[input.GetInput()] = m.earlier[input.GetInput()].plus(input)
	}
	m.life.end()
	m.life, m.hasExited = nil, true
}
