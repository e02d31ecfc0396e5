package supervisor

import (
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	pb "agentkit/proto/agentkit/v1"
)

// feedBacklog bounds each of the two queues of the core's outputs.
const feedBacklog = 1024

// feeds sends the outputs of the reserved node core: its events, and one output for
// each log filter that the file uses. Nothing that adds to them ever waits.
type feeds struct {
	s         *Supervisor
	receivers []*pb.Receiver
	senders   map[string]*bus.Sender
	filters   []logFilter
	// readers are the nodes that logs reach, directly or not. Their own lines are
	// not fed, or a node that prints what it gets would feed itself for ever.
	readers map[string]bool
	// Events have a queue of their own, so that a flood of lines cannot push one out.
	events           chan *pb.Event
	lines            chan logs.Line
	started, closing chan struct{}
	// closed is set, under the supervisor's lock, once all that was queued is sent.
	closed bool
}

type logFilter struct {
	level, node string
	sender      *bus.Sender
}

func newFeeds(s *Supervisor) (*feeds, error) {
	f := &feeds{
		s: s, receivers: s.config.Flow.Receivers(graph.Core), senders: map[string]*bus.Sender{}, readers: map[string]bool{},
		events: make(chan *pb.Event, feedBacklog), started: make(chan struct{}), closing: make(chan struct{}),
	}
	outputs := []string{graph.Events}
	for _, receiver := range f.receivers {
		if receiver.GetOutput() != graph.Events {
			outputs = append(outputs, receiver.GetOutput())
			f.addReader(receiver.GetNode())
		}
	}
	for _, output := range outputs {
		if f.senders[output] != nil {
			continue
		}
		sender, err := s.newSender(graph.Core, output, f.receivers)
		if err != nil {
			return nil, err
		}
		f.senders[output] = sender
		if level, node, ok := graph.ParseLogOutput(output); ok {
			f.filters = append(f.filters, logFilter{level: level, node: node, sender: sender})
		}
	}
	if len(f.filters) > 0 {
		f.lines = make(chan logs.Line, feedBacklog)
	}
	return f, nil
}

func (f *feeds) addReader(id string) {
	if !f.readers[id] {
		f.readers[id] = true
		for _, receiver := range f.s.config.Flow.Receivers(id) {
			f.addReader(receiver.GetNode())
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
	if f.readers[line.Node] {
		return
	}
	select {
	case f.lines <- line:
	default:
	}
}

func (f *feeds) setGone(nodes []string) {
	for _, sender := range f.senders {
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
			send(ctx, f.senders[graph.Events], event)
		case line := <-f.lines:
			for _, filter := range f.filters {
				if line.AtLeast(filter.level) && (filter.node == "" || filter.node == line.Node) {
					send(ctx, filter.sender, logMessage(line))
				}
			}
		case <-closing:
			if len(f.events) == 0 && len(f.lines) == 0 {
				closing = nil
				f.s.update(func() { f.closed = true })
			}
		case <-ctx.Done():
		}
	}
}
