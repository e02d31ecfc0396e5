package record

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// twinSuffix marks a stand-in for a node that also runs. No id in a file can hold it.
	twinSuffix = "@recorded"
	// checkedInput bounds a queue in a check. An actuator that works off a long one in one go skips states that it would send.
	checkedInput = 8
	// shortestPeriod is that of a timer in a file, and longestPeriod keeps a slowed one within a Duration.
	shortestPeriod = 100 * time.Microsecond
	longestPeriod  = 100 * 365 * 24 * time.Hour
)

// Options says how to replay.
type Options struct {
	// Replace names the nodes that the recording stands in for, beside
	// the sources: the recorded nodes that no other recorded node feeds.
	Replace []string
	// Keep names nodes that run though they would be replaced or left out.
	Keep []string
	// Speed multiplies the recorded pace. At +Inf, only the nodes hold the replay up.
	Speed float64
	// Real says that the flow is not run on the simulated board.
	Real bool
	// Contained reports whether a kind touches nothing but that board when it is.
	Contained func(kind string) bool
	// Check, if not nil, compares what the running nodes send with the recording.
	Check *Comparison
}

// Replay plays a recording to a flow. Start its Flow, with [Replay.Attach] before
// the launch. Then call [Replay.Play] and, once the flow has ended, [Replay.Result].
type Replay struct {
	Flow *graph.Flow
	// Replaced and LeftOut are the nodes that are not started. Programs are those that
	// are, and whose code is the user's.
	Replaced []string
	LeftOut  []Absence
	Programs []string
	// Silent names the outputs that feed a running node, and that neither run nor are recorded.
	Silent []string

	*cast
	file     *File
	options  Options
	standIns []string
	// parts holds, by recorded output, how it is sent.
	parts map[string][]*part
	stage stage
	check *checker
	tally tally
}

// Absence is a node that a replay leaves out.
type Absence struct {
	Node string `json:"node"`
	Why  string `json:"why"`
}

// Plan works out a replay. Its errors are the user's.
func Plan(flow *graph.Flow, file *File, options Options) (*Replay, error) {
	r := &Replay{cast: newCast(flow, file.Summary), file: file, options: options, parts: map[string][]*part{}}
	if err := r.choose(options); err != nil {
		return nil, err
	}
	r.Flow = flow.OnOneMachine()
	r.Flow.ExitWhenNodesFinish = true
	for i, n := range flow.Nodes {
		why, absent := r.absent[n.ID]
		switch {
		case absent:
			r.Flow.Nodes[i] = r.standIn(n, n.ID)
		case n.Kind == "" || n.Declared.GetProgram() != "":
			r.Programs = append(r.Programs, n.ID)
		}
		if why != "" {
			r.LeftOut = append(r.LeftOut, Absence{Node: n.ID, Why: why})
		} else if absent {
			r.Replaced = append(r.Replaced, n.ID)
		}
	}
	for _, n := range r.Flow.Nodes[:len(flow.Nodes)] {
		for _, wire := range n.Setup.GetInputs() {
			r.rewire(n, wire)
		}
	}
	for _, o := range file.Summary.Outputs {
		// What feeds no node is sent too, for `agentkit echo`.
		if id := nodeOf(o.Source); r.byID[id] != nil && !r.runs(id) && slices.Contains(r.outputsOf(r.byID[id]), portOf(o.Source)) {
			r.partFor(o.Source, id, forever)
		}
	}
	if options.Check != nil {
		return r, r.planCheck()
	}
	return r, nil
}

// Runs reports whether a node of the file is started.
func (r *Replay) Runs(id string) bool { return r.runs(id) }

// outputsOf returns what the file says of a node's outputs. A program may have more.
func (r *Replay) outputsOf(n *graph.Node) []string {
	names := append([]string{n.SendStdoutAs, n.SendLogsAs}, n.Setup.GetOutputs()...)
	for _, port := range n.Declared.GetOutputs() {
		names = append(names, port.GetName())
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func portOf(source string) string { return strings.TrimPrefix(source, nodeOf(source)+"/") }

// standIn returns a node with the outputs of n, their types included, and nothing to run.
func (r *Replay) standIn(n *graph.Node, id string) *graph.Node {
	s := *n
	s.ID, s.StandIn, s.Dir, s.Machine = id, true, r.flow.Dir, graph.Local
	s.Kind, s.Path, s.Build, s.SendStdoutAs, s.SendLogsAs, s.Dynamic, s.Remote, s.CutOffBy = "", "", "", "", "", false, false, nil
	s.Setup = &pb.Setup{Id: id, Outputs: r.outputsOf(n)}
	s.Declared = &pb.Description{Kind: "replay", Outputs: proto.CloneOf(n.Declared).GetOutputs()}
	r.standIns = append(r.standIns, id)
	return &s
}

// rewire adapts an input of a node that runs.
func (r *Replay) rewire(n *graph.Node, wire *pb.Wire) {
	speed := r.options.Speed
	if wire.GetTimeout() != nil && speed < 1 && !r.options.Real {
		wire.Timeout = atSpeed(wire.GetTimeout(), speed)
	}
	if wire.GetTimer() != nil {
		if !math.IsInf(speed, 1) {
			wire.Timer = atSpeed(wire.GetTimer(), speed)
		}
		return
	}
	from, source := wire.GetNode(), sourceOf(wire)
	recorded, absent := r.summary.outputs[source] != nil, from != graph.Core && !r.runs(from)
	switch {
	case recorded && (absent || r.options.Check != nil):
		// A check gives each node its recorded inputs, so that no race between nodes can change what it gets.
		until := r.lastObeyed(n, wire)
		if until != forever {
			wire.Node = from + twinSuffix + "-" + n.ID + "-" + wire.GetInput()
		} else if !absent {
			wire.Node = from + twinSuffix
		}
		p := r.partFor(source, wire.GetNode(), until)
		p.receivers, wire.Backpressure = append(p.receivers, n.ID), true
		if r.options.Check != nil {
			wire.QueueSize = min(wire.GetQueueSize(), checkedInput)
		}
	case absent:
		if !slices.Contains(r.Silent, source) {
			r.Silent = append(r.Silent, source)
		}
	case from != graph.Core && !r.feeds.downstream(n.ID)[from]: // in a cycle, every node could come to wait for the next
		wire.Backpressure = true
	}
}

func atSpeed(d *durationpb.Duration, speed float64) *durationpb.Duration {
	return durationpb.New(max(shortestPeriod, scale(d.AsDuration(), speed)))
}

func scale(d time.Duration, speed float64) time.Duration {
	return time.Duration(min(float64(d)/speed, float64(longestPeriod)))
}

// partFor returns the part in which a stand-in sends a recorded output, and makes what is not there yet.
func (r *Replay) partFor(source, standIn string, until time.Duration) *part {
	for _, p := range r.parts[source] {
		if p.standIn == standIn {
			return p
		}
	}
	if !slices.Contains(r.standIns, standIn) {
		original := r.byID[nodeOf(source)]
		if original == nil {
			original = &graph.Node{} // the core
		}
		r.Flow.Nodes = append(r.Flow.Nodes, r.standIn(original, standIn))
	}
	p := &part{standIn: standIn, output: portOf(source), until: until}
	r.parts[source] = append(r.parts[source], p)
	return p
}

// lastObeyed returns after when a check withholds the commands of an actuator. It answers each with
// its state, so one that was recorded after its last came when the stop had made it safe for good.
func (r *Replay) lastObeyed(n *graph.Node, wire *pb.Wire) time.Duration {
	name := wire.GetInput() + "_state"
	if wire.GetInput() == "set" {
		name = "state"
	}
	state := r.summary.outputs[n.ID+"/"+name]
	if r.options.Check == nil || !n.Declared.GetActuator() || state == nil || state.Messages < 2 || state.firstGap != nil ||
		r.summary.end == nil || !r.summary.end.FlowEnded || r.summary.outputs[sourceOf(wire)].last <= state.last {
		return forever
	}
	return state.last
}

// ParseSpeed reads a factor such as 0.5 or 10, or "max".
func ParseSpeed(text string) (float64, error) {
	if text == "max" {
		return math.Inf(1), nil
	}
	speed, err := strconv.ParseFloat(text, 64)
	if err != nil || !(speed >= 0.001 && speed <= 1e6) {
		return 0, fmt.Errorf("%.40q is not a speed: give a factor from 0.001 to 1000000, or max for as fast as possible", text)
	}
	return speed, nil
}
