// Package nodetest runs one node alone, inside a test.
//
// The node runs under the real SDK, on a real bus on loopback, with the rights
// that it would have in a flow. The test plays its supervisor and its neighbours.
// Hardware drivers see a simulated board in a temporary folder.
package nodetest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/node"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// patience bounds every wait. It is long, since it only matters when a test fails.
	patience = 30 * time.Second
	// neighbour is the id of the node that the test plays.
	neighbour = "test"
	queueSize = 1 << 16
)

// Setup is what a dataflow file would say about the node. Its id is the kind's name.
type Setup struct {
	// Config is anything that marshals to the config block, such as a map.
	Config any
	// Inputs names the inputs to wire. If it is nil, every declared input is wired.
	Inputs []string
	// InputTimeout, if set, applies to each of them.
	InputTimeout time.Duration
	// Outputs is for a kind that takes its outputs from the file.
	Outputs []string
	// Secrets, StateDir and Protected are what the node's functions of those names
	// give. StateDir defaults to a new folder.
	Secrets   map[string]string
	StateDir  string
	Protected []string
	// Calls answers the node's own calls of [node.Call], with params as JSON.
	Calls func(action string, params []byte) (any, error)
	// Unheard leaves the outputs unwired.
	Unheard bool
	// Real runs the node without a simulated board, for a test that brings its own device.
	Real bool
}

// Node is a running node. Its methods fail the test if the node does not respond,
// and must be called from the test's goroutine.
type Node struct {
	// SimDir is the folder of the simulated board.
	SimDir string
	// Approve, if set, plays the owner when the node asks for approval of a target.
	Approve func(target string) bool
	// CallTimeout, if set, is the time that each [Call] is given.
	CallTimeout time.Duration
	// SecretSites, if set, goes with each [Call], as when a model uses a secret that was granted for them.
	SecretSites []string

	t       testing.TB
	id      string
	conn    *bus.Conn
	inputs  map[string]*bus.Sender
	outputs map[string]*bus.Inbox
	results chan *pb.ActionResult
	logs    lockedBuffer
	// artifacts maps a digest to its content.
	artifacts sync.Map

	// done is closed when the node has ended, with err.
	done chan struct{}
	err  error

	mu      sync.Mutex
	control *pb.Control
	report  *pb.Report
	// haltReason is what the node gave for a halt that AwaitHalt has yet to return.
	haltReason  string
	description *pb.Description
	changed     chan struct{}
}

// Start opens a node, and fails the test if it cannot. The node ends with the test.
func Start(t testing.TB, kind *node.Kind, setup Setup) *Node {
	t.Helper()
	n, err := Try(t, kind, setup)
	if err != nil {
		t.Fatalf("node %s did not start: %v", kind.Name(), err)
	}
	return n
}

// Try is like [Start], but returns the error of a node that does not open.
func Try(t testing.TB, kind *node.Kind, setup Setup) (*Node, error) {
	t.Helper()
	n := &Node{
		SimDir: t.TempDir(), t: t, id: kind.Name(),
		inputs: map[string]*bus.Sender{}, outputs: map[string]*bus.Inbox{}, results: make(chan *pb.ActionResult, 1),
		done: make(chan struct{}), control: &pb.Control{Started: true}, changed: make(chan struct{}),
	}
	server, err := broker.Start()
	n.must(err)
	t.Cleanup(server.Close)
	n.conn, err = bus.Dial(server.Issue("core", broker.Subjects.CoreRights()))
	n.must(err)
	t.Cleanup(n.conn.Close)

	launch := &pb.Launch{
		Version: version.Current(), Setup: n.wire(kind, setup), SimDir: n.SimDir,
		Secrets: setup.Secrets, StateDir: cmp.Or(setup.StateDir, t.TempDir()), ProtectedPaths: setup.Protected,
	}
	if setup.Real {
		launch.SimDir = ""
	}
	launch.Bus = server.Issue(n.id, broker.Subjects.NodeRights(launch.GetSetup()))
	n.description = kind.Describe(launch.GetSetup())
	if !setup.Unheard {
		launch.Receivers = n.listen()
	}
	n.must(bus.Listen(n.conn, n.conn.Report(n.id), n.onReport))
	n.must(bus.Listen(n.conn, n.conn.Result(n.id), n.onResult))
	n.must(n.runErrands(setup.Calls))
	n.must(n.conn.Sync(t.Context()))

	ctx, kill := context.WithCancel(context.Background())
	var running sync.WaitGroup
	t.Cleanup(func() {
		kill()
		running.Wait()
		if t.Failed() {
			t.Logf("log of node %s:\n%s", n.id, n.Logs())
		}
	})
	running.Go(func() {
		defer close(n.done)
		n.err = kind.Run(ctx, launch, &n.logs)
	})
	running.Go(n.heartbeat)
	if !n.await("open", func() bool { return n.report.GetPhase() == pb.Phase_PHASE_READY }) {
		return n, n.err
	}
	return n, nil
}

// wire makes the node's setup, and a sender for each of its inputs.
func (n *Node) wire(kind *node.Kind, setup Setup) *pb.Setup {
	n.t.Helper()
	wired := &pb.Setup{Id: n.id, Outputs: setup.Outputs}
	if setup.Config != nil {
		config, err := json.Marshal(setup.Config)
		n.must(err)
		wired.Config = string(config)
	}
	names := slices.Clone(setup.Inputs)
	if names == nil {
		for _, port := range kind.Describe(wired).GetInputs() {
			names = append(names, port.GetName())
		}
	}
	for _, name := range names {
		wired.Inputs = append(wired.Inputs, &pb.Wire{
			Input: name, Node: neighbour, Output: name, QueueSize: queueSize, Backpressure: true,
			Timeout: durationpb.New(setup.InputTimeout),
		})
		sender, err := n.conn.NewSender(neighbour, name, []*pb.Receiver{{Output: name, Node: n.id, Input: name, Backpressure: true}}, nil)
		n.must(err)
		sender.Epoch = n.epoch
		n.inputs[name] = sender
	}
	return wired
}

// listen makes a lossless queue for each of the node's outputs.
func (n *Node) listen() (receivers []*pb.Receiver) {
	n.t.Helper()
	for _, port := range n.description.GetOutputs() {
		name := port.GetName()
		inbox := bus.NewInbox(n.conn, neighbour, bus.NewClock(), false)
		n.t.Cleanup(inbox.Close)
		n.must(inbox.Add(&pb.Wire{Input: name, Node: n.id, Output: name, QueueSize: queueSize, Backpressure: true}, bus.Hooks{}))
		n.outputs[name] = inbox
		receivers = append(receivers, &pb.Receiver{Output: name, Node: neighbour, Input: name, Backpressure: true})
	}
	return receivers
}

func (n *Node) must(err error) {
	n.t.Helper()
	if err != nil {
		n.t.Fatalf("node %s: %v", n.id, err)
	}
}

// Logs returns what the node has logged so far, as JSON lines.
func (n *Node) Logs() string { return n.logs.String() }

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
