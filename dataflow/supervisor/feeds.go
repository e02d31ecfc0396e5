package supervisor

import (
	"maps"
	"slices"
	"sync/atomic"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	pb "agentkit/proto/agentkit/v1"
)

// feedBacklog bounds each of the two queues of the core's outputs.
const feedBacklog = 1024

// feeds sends the outputs of the reserved node core: its events, and one output for
// each log filter that the file uses. Nothing that adds to them ever waits. Only the
// hub's run: a board's have no receivers, and only follow whether the hub's have closed.
type feeds struct {
	s      *Supervisor
	routes atomic.Pointer[routes]
	// Events have a queue of their own, so that a flood of lines cannot push one out.
	events           chan *pb.Event
	lines            chan logs.Line
	started, closing chan struct{}

	// The supervisor's lock guards the rest.
	receivers []*pb.Receiver
	// closed is set once all that was queued is sent.
	closed bool
}

// routes is where the feeds go. It is replaced as a whole by a reload.
type routes struct {
	senders map[string]*bus.Sender
	filters []logFilter
	// readers are the nodes that logs reach, directly or not. Their own lines are
	// not fed, or a node that prints what it gets would feed itself for ever.
	readers map[string]bool
}

type logFilter struct {
	level, node string
	sender      *bus.Sender
}

func newFeeds(s *Supervisor) *feeds {
	f := &feeds{s: s, started: make(chan struct{}), closing: make(chan struct{})}
	if !s.onBoard() {
		f.events, f.lines = make(chan *pb.Event, feedBacklog), make(chan logs.Line, feedBacklog)
	}
	f.routes.Store(&routes{})
	return f
}

// route connects the feeds to their receivers, given those of every node. The lock is held.
func (f *feeds) route(receivers map[string][]*pb.Receiver) error {
	if f.s.onBoard() {
		return nil
	}
	f.receivers = receivers[graph.Core]
	r := &routes{senders: map[string]*bus.Sender{}, readers: map[string]bool{}}
	outputs := []string{graph.Events}
	for _, receiver := range f.receivers {
		if receiver.GetOutput() != graph.Events {
			outputs = append(outputs, receiver.GetOutput())
			r.addReader(receiver.GetNode(), receivers)
		}
	}
	for _, output := range outputs {
		if r.senders[output] != nil {
			continue
		}
		sender, err := f.s.sender(graph.Core, output, f.receivers)
		if err != nil {
			return err
		}
		r.senders[output] = sender
		if level, node, ok := graph.ParseLogOutput(output); ok {
			r.filters = append(r.filters, logFilter{level: level, node: node, sender: sender})
		}
	}
	f.routes.Store(r)
	return nil
}

func (r *routes) addReader(id string, receivers map[string][]*pb.Receiver) {
	if !r.readers[id] {
		r.readers[id] = true
		for _, receiver := range receivers[id] {
			r.addReader(receiver.GetNode(), receivers)
		}
	}
}

func (f *feeds) event(event *pb.Event) {
	select {
	case f.events <- event:
	default:
	}
}

func (f *feeds) log(line logs.Line) {
	if r := f.routes.Load(); len(r.filters) == 0 || r.readers[line.Node] {
		return
	}
	select {
	case f.lines <- line:
	default:
	}
}

func (f *feeds) uses(sender *bus.Sender) bool {
	return slices.Contains(slices.Collect(maps.Values(f.routes.Load().senders)), sender)
}

func (f *feeds) setGone(nodes []string) {
	for _, sender := range f.routes.Load().senders {
		sender.SetGone(nodes)
	}
}

// close ends the feeds after what is queued. The supervisor's lock is held.
func (f *feeds) close() { open(f.closing) }

func (f *feeds) run() {
	ctx := f.s.over
	select {
	case <-f.started:
	case <-ctx.Done():
		return
	}
	for closing := f.closing; ctx.Err() == nil; {
		select {
		case event := <-f.events:
			send(ctx, f.routes.Load().senders[graph.Events], event)
		case line := <-f.lines:
			for _, filter := range f.routes.Load().filters {
				if line.AtLeast(filter.level) && (filter.node == "" || filter.node == line.Node) {
					send(ctx, filter.sender, logMessage(line))
				}
			}
		case <-closing:
			if len(f.events) == 0 && len(f.lines) == 0 {
				closing = nil
				for _, sender := range f.routes.Load().senders {
					sender.Drain(ctx)
				}
				f.s.update(func() { f.closed = true })
			}
		case <-ctx.Done():
		}
	}
}
