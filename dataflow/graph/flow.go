// Package graph turns a dataflow file into a checked graph of nodes.
//
// [Load] reports every mistake at once, each with its line. It opens no hardware
// and runs nothing: it learns what a built-in node offers from a pure function in
// [Kinds], and leaves an outside program unchecked until [Flow.CheckDeclared].
//
// Each machine but the hub's gets a [Part] of the flow, and checks it again in [FromPart].
package graph

import (
	"reflect"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"agentkit/internal/yamlfile"
	pb "agentkit/proto/agentkit/v1"
)

// Core is the reserved node that built-in sources come from, and Events is its
// output of [pb.Event] messages. Its other outputs are read by [ParseLogOutput].
const (
	Core   = "core"
	Events = "events"
)

// The values of [Restart.Policy].
const (
	Never     = "never"
	OnFailure = "on-failure"
	Always    = "always"
)

// Kinds maps the name of each built-in kind to the pure function that describes
// a node of that kind. The description may carry problems with the setup.
type Kinds map[string]func(*pb.Setup) *pb.Description

// Flow is a dataflow file with no errors in it.
type Flow struct {
	Name string
	// File and its folder Dir are absolute. A flow from a [Part] has no File, and the Dir of its [Site].
	File, Dir string
	// Here is the machine that this process is on: [Local], unless the flow is from a [Part].
	Here string
	// HealthCheckInterval is 0 if the file does not set it.
	HealthCheckInterval time.Duration
	// ExitWhenNodesFinish keeps a timer from holding a node open once its other
	// inputs have closed.
	ExitWhenNodesFinish bool
	Policy              Policy
	Journal             Retention
	// Nodes are in the order of the file. Of the remote ones, a flow from a [Part] has only
	// the neighbours, each with no more than its machine and its wires to and from Here.
	Nodes []*Node

	// given is the path of the file as the user wrote it.
	given       string
	doc         *yamlfile.Document
	strictTypes bool
	overlap     Overlap
	// unlocked records that the [Lock] is not to be read.
	unlocked bool
}

// Node is one entry of a flow.
type Node struct {
	ID, Name, Description string
	// Machine is where the file places the node. It is never empty.
	Machine string
	// Remote marks a node that another machine runs.
	Remote bool
	// OnHubLoss is [Safe] or [Keep] for an actuator, and for a program, which may be one.
	OnHubLoss string
	// CutOffBy holds, sorted, the machines whose loss makes the node go safe, if it is an actuator.
	CutOffBy []string
	// Kind is "" for a node that has a path.
	Kind string
	// Path is absolute, or a bare name that was not in the file's folder and is
	// looked up in PATH. It is "" for a kind and for a dynamic node.
	Path string
	// python is the interpreter of a .py file, as the file writes it.
	python string
	// Dynamic marks a node that the user starts.
	Dynamic bool
	// StandIn marks a node with no process, whose part a replay plays. No file makes one.
	StandIn bool
	Args    []string
	// Env is the file's env with the node's own over it.
	Env   map[string]string
	Build string
	// Dir is the absolute working folder.
	Dir string
	// Setup holds the checked config, the wires in the order of the file, and the
	// listed outputs.
	Setup *pb.Setup
	// Declared is nil for a node that has a path.
	Declared *pb.Description
	Restart  Restart
	// The timeouts are 0 if the file does not set them.
	HealthCheckTimeout, StartupTimeout, FinishGrace time.Duration
	// SendStdoutAs and SendLogsAs name outputs that the supervisor sends for the node.
	SendStdoutAs, SendLogsAs string
	// MinLogLevel is "", stdout, debug, info, warn or error.
	MinLogLevel string
	// MaxLogSize is in bytes.
	MaxLogSize      int64
	MaxRotatedFiles int
	CPUAffinity     []int
	// Line is where the node's entry starts.
	Line int

	// entry is the path of the node's entry in the file.
	entry []string
	// checked is the entry with its defaults and the file's env, but not its config.
	checked map[string]any
	// choseOnHubLoss records that OnHubLoss is the file's word, and not a default.
	choseOnHubLoss bool
	// listed is the outputs list as written, wrong names included.
	listed []string
	// folder is where a relative path to a program starts.
	folder                  string
	inputTypes, outputTypes map[string]portType
}

// Restart says when a node that has exited is started again.
type Restart struct {
	// Policy is [Never], [OnFailure] or [Always].
	Policy string
	// Max is the most restarts within Window. Zero means no limit.
	Max int
	// Delay comes before the first restart, and doubles up to MaxDelay.
	Delay, MaxDelay time.Duration
	// Window is how long restarts are counted for. Zero means for ever.
	Window time.Duration
}

// Node returns the node with the given id, or nil.
func (f *Flow) Node(id string) *Node {
	for _, n := range f.Nodes {
		if n.ID == id {
			return n
		}
	}
	return nil
}

// Receivers returns the edges that leave a node, which may be [Core], in the
// order of the file.
func (f *Flow) Receivers(id string) []*pb.Receiver {
	var receivers []*pb.Receiver
	for _, n := range f.Nodes {
		for _, wire := range n.Setup.GetInputs() {
			if wire.Timer == nil && wire.Node == id {
				receivers = append(receivers, &pb.Receiver{
					Output: wire.Output, Node: n.ID, Input: wire.Input, Backpressure: wire.Backpressure, Remote: wire.Remote,
				})
			}
		}
	}
	return receivers
}

// Same reports whether a process that was started for one node can go on as the
// other. They may differ in where they are written, in their texts for people, and
// in what the loss of a machine does to them.
func (n *Node) Same(other *Node) bool {
	rest := func(n Node) Node {
		n.Name, n.Description, n.OnHubLoss, n.CutOffBy, n.choseOnHubLoss = "", "", "", nil, false
		n.Line, n.entry, n.checked, n.listed, n.inputTypes, n.outputTypes = 0, nil, nil, nil, nil, nil
		n.Setup, n.Declared, n.Path, n.python, n.Args, n.CPUAffinity = nil, nil, "", "", nil, nil
		return n
	}
	return proto.Equal(n.Setup, other.Setup) && slices.Equal(n.Command(), other.Command()) &&
		slices.Equal(n.CPUAffinity, other.CPUAffinity) && reflect.DeepEqual(rest(*n), rest(*other))
}

// captures reports whether the supervisor, and not the node, sends an output.
func (n *Node) captures(output string) bool {
	return output != "" && (output == n.SendStdoutAs || output == n.SendLogsAs)
}
