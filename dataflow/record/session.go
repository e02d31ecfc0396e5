package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/version"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// pollInterval is how often a recorder looks for new outputs, and for drops.
	pollInterval = time.Second
	// lastWordWait is how long senders have to say how far they had come, when a recording ends before its flow.
	lastWordWait = 5 * time.Second
)

// Flow is a running flow, as its owner reaches it.
type Flow interface {
	Status(context.Context) (supervisor.Status, error)
	Outputs(context.Context) ([]string, error)
	// AwaitEnd returns the last status, after every output's last frame.
	AwaitEnd(context.Context) (supervisor.Status, error)
	TapWithProbes(ctx context.Context, source string, handle func(*pb.Envelope)) error
	Sync(context.Context) error
	// Ended is closed when the connection is gone, and the taps have been given all that came over it.
	Ended() <-chan struct{}
	Close()
}

// Session records one flow.
type Session struct {
	// Redial, if set before Run, connects again. The bus cuts off a recorder that falls far behind.
	Redial func(context.Context) (Flow, error)

	flow     Flow
	recorder *Recorder
	chosen   Selection
	// taps ends the taps.
	taps    context.Context
	untap   context.CancelFunc
	tapped  map[string]func(*pb.Envelope)
	dropped map[Drops]uint64
}

// Listen begins to record the chosen outputs, on a disk that it then owns. Unstarted says that no node has yet been started.
func Listen(ctx context.Context, flow Flow, chosen Selection, unstarted bool, disk Disk) (*Session, error) {
	status, err := flow.Status(ctx)
	if err != nil {
		return nil, errors.Join(err, disk.Close())
	}
	s := &Session{flow: flow, chosen: chosen, tapped: map[string]func(*pb.Envelope){}, dropped: map[Drops]uint64{}}
	if s.recorder, err = NewRecorder(disk, startOf(status)); err != nil {
		return nil, err
	}
	s.taps, s.untap = context.WithCancel(context.WithoutCancel(ctx))
	s.countDrops(status, func(Drops) {})
	if err := s.tapNew(ctx, status, unstarted); err != nil {
		_, closing := s.close(supervisor.Status{}, false)
		return nil, errors.Join(err, closing)
	}
	return s, nil
}

func startOf(status supervisor.Status) Start {
	fed := feeds{}
	for _, node := range status.Nodes {
		for _, input := range node.Inputs {
			if from := nodeOf(input.Source); from != "timer" {
				fed.add(from, node.ID)
			}
		}
	}
	return Start{Flow: status.Name, Simulated: status.Simulated, Release: version.Release, Feeds: fed}
}

// Count returns how many outputs are recorded. It is for before [Session.Run].
func (s *Session) Count() int { return len(s.tapped) }

func (s *Session) tapNew(ctx context.Context, status supervisor.Status, unstarted bool) error {
	outputs, err := s.flow.Outputs(ctx)
	if err != nil {
		return err
	}
	before := len(s.tapped)
	for _, source := range outputs {
		if s.tapped[source] != nil || !s.chosen.Has(source) {
			continue
		}
		node, joined := statusOf(status, source), During
		switch {
		case unstarted:
			joined = Before
		case node.Restarts > 0 || isOver(node.State):
			joined = After
		}
		remote := len(status.Machines) > 0 && node.Machine != "" && node.Machine != graph.Local
		s.tapped[source] = s.recorder.Track(source, joined, remote)
		if err := s.flow.TapWithProbes(s.taps, source, s.tapped[source]); err != nil {
			return fmt.Errorf("listen to %s: %w", source, err)
		}
	}
	if len(s.tapped) == before {
		return nil
	}
	// Unlike Sync, an answer does not wait for taps that are busy already.
	_, err = s.flow.Status(ctx)
	return err
}

func statusOf(status supervisor.Status, source string) supervisor.NodeStatus {
	if i := slices.IndexFunc(status.Nodes, func(n supervisor.NodeStatus) bool { return n.ID == nodeOf(source) }); i >= 0 {
		return status.Nodes[i]
	}
	return supervisor.NodeStatus{}
}

// isOver reports whether a node is known to have no process.
func isOver(state supervisor.State) bool {
	return slices.Contains([]supervisor.State{supervisor.Finished, supervisor.Failed, supervisor.Restarting, supervisor.Waiting}, state)
}

func (s *Session) countDrops(status supervisor.Status, note func(Drops)) {
	for _, node := range status.Nodes {
		for _, input := range node.Inputs {
			key := Drops{Node: node.ID, Input: input.Name}
			if before := s.dropped[key]; input.Dropped > before && nodeOf(input.Source) != "timer" {
				note(Drops{Node: node.ID, Input: input.Name, Count: input.Dropped - before})
			}
			s.dropped[key] = input.Dropped
		}
	}
}

// Run records until the flow or ctx ends, or the disk fails, and closes the file.
func (s *Session) Run(ctx context.Context) (*Summary, error) {
	for {
		switch last, connected := s.follow(ctx); {
		case last != nil:
			if !s.drain() {
				s.recorder.unsettle()
			}
			return s.close(*last, true)
		case connected && ctx.Err() != nil:
			return s.leave()
		case connected || !s.rejoin(ctx):
			return s.close(supervisor.Status{}, false)
		}
	}
}

// rejoin listens again on a new connection, which lasts as long as the taps.
func (s *Session) rejoin(ctx context.Context) bool {
	if s.Redial == nil {
		return false
	}
	flow, err := s.Redial(ctx)
	if err != nil {
		return false
	}
	context.AfterFunc(s.taps, flow.Close)
	s.flow = flow
	s.recorder.unsettle()
	for source, handle := range s.tapped {
		if flow.TapWithProbes(s.taps, source, handle) != nil {
			return false
		}
	}
	return true
}

// follow returns when the flow has ended, with its last status, or when ctx, the disk or the connection has.
func (s *Session) follow(ctx context.Context) (last *supervisor.Status, connected bool) {
	waiting, quit := context.WithCancel(s.taps)
	var waiter sync.WaitGroup
	defer waiter.Wait()
	defer quit()
	ended := make(chan *supervisor.Status, 1)
	waiter.Go(func() { ended <- s.awaitEnd(waiting) })

	for tick := time.Tick(pollInterval); ; {
		select {
		case <-tick:
			// What cannot be learnt now is learnt at the next tick, and sequence numbers show what that cost.
			if status, err := s.flow.Status(ctx); err == nil {
				s.countDrops(status, s.recorder.Note)
				_ = s.tapNew(ctx, status, false)
			}
		case last := <-ended:
			return last, last != nil
		case <-ctx.Done():
			return nil, true
		case <-s.recorder.failed:
			return nil, true
		}
	}
}

// awaitEnd returns nil if the connection ends first. It asks again where the flow
// has given up on a recorder that was frozen, or cannot answer at all, as on a board.
func (s *Session) awaitEnd(ctx context.Context) *supervisor.Status {
	for wait := time.Millisecond; ; wait = min(4*wait, pollInterval) {
		if status, err := s.flow.AwaitEnd(ctx); err == nil {
			return &status
		}
		select {
		case <-time.After(wait):
		case <-s.flow.Ended():
			return nil
		case <-ctx.Done():
			return nil
		}
	}
}

// drain reports whether the taps have been given all that came before the flow's latest answer.
func (s *Session) drain() bool {
	for began := time.Now(); s.flow.Sync(s.taps) != nil; {
		select {
		case <-s.flow.Ended():
			return true
		case <-time.After(writeInterval):
		}
		if time.Since(began) > lastWordWait {
			return false
		}
	}
	return true
}

// leave ends the recording of a flow that goes on.
func (s *Session) leave() (*Summary, error) {
	s.recorder.Stop()
	ctx, cancel := context.WithTimeout(s.taps, lastWordWait)
	defer cancel()
	status, err := s.flow.Status(ctx)
	if err != nil || !s.drain() {
		return s.close(supervisor.Status{}, false)
	}
	over := func(source string) bool { return isOver(statusOf(status, source).State) }
	for _, source := range s.recorder.unconfirmed(over) {
		// A sender tells each new tap how far it has come, and the first one hears that too.
		brief, end := context.WithCancel(ctx)
		_ = s.flow.TapWithProbes(brief, source, func(*pb.Envelope) {}) // or it stays unconfirmed
		end()
	}
	for len(s.recorder.unconfirmed(over)) > 0 && ctx.Err() == nil {
		select {
		case <-s.recorder.answers:
		case <-ctx.Done():
		}
	}
	return s.close(status, false)
}

func (s *Session) close(last supervisor.Status, flowEnded bool) (*Summary, error) {
	defer s.untap()
	s.countDrops(last, s.recorder.Note)
	end := End{FlowEnded: flowEnded}
	for _, node := range last.Nodes {
		if node.State == supervisor.Failed {
			end.Failed = append(end.Failed, node.ID)
		}
	}
	return s.recorder.Close(end, func(source string) bool {
		state := statusOf(last, source).State
		return isOver(state) || flowEnded && state == ""
	})
}
