// Package supervisor starts, watches, restarts and stops the node processes of one machine.
//
// It keeps the facts about each node under one lock. After every change, reconcile
// works out from those facts what each node should be told, and tells it.
//
// A node on another machine is a member with no process. What is known of it comes
// as [Facts] from that machine's supervisor, and goes through the same reconcile.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
	"agentkit/internal/process"
	"agentkit/internal/secret"
	pb "agentkit/proto/agentkit/v1"
)

// Config is what a Supervisor works with.
type Config struct {
	// Flow is the one to begin with. Its Here is the machine that is supervised.
	Flow  *graph.Flow
	State home.Flow
	// SimDir is the simulated board, or "" for real hardware.
	SimDir string
	// Conn has the rights of the core.
	Conn *bus.Conn
	// Issue makes a node's credentials.
	Issue func(user string, rights bus.Rights) *pb.BusAccess
	// Withdraw, if not nil, ends the credentials of a node that a reload has removed or changed.
	Withdraw func(user string)
	// Halted says whether a halt is saved. It is asked after the build, which may be
	// long, and after this process has been frozen.
	Halted func() bool
	// OnHalt is called when the flow becomes halted. It must not call the supervisor.
	OnHalt func()
	// Halt, if not nil, halts the flow as its owner would. It is called when a node asks for that.
	Halt func(context.Context) error
	// OnEvent, if not nil, is given every event. It must not block, or call the supervisor.
	OnEvent func(*pb.Event)
	// Secrets fills in what nodes' configs name, and masks it in all that they say.
	Secrets *secret.Store
	// Protected is passed on to every node.
	Protected []string
	// Show is given every log line, from many goroutines. While it blocks, the
	// node that printed the line is held up, but no supervision is.
	Show func(logs.Line)
}

// Supervisor runs one flow's nodes.
type Supervisor struct {
	config   Config
	family   *process.Family
	guardian *guardian
	notes    *notes
	feeds    *feeds
	// retime tells watch that the flow's time limits may have changed.
	retime chan struct{}
	// pleas holds a node's request for a halt.
	pleas chan plea

	// stopping ends when the flow begins to stop, and over when no node is left.
	stopping, over context.Context
	stop, end      context.CancelFunc
	goroutines     sync.WaitGroup

	// reloads lets one reload run at a time.
	reloads sync.Mutex

	mu      sync.Mutex
	flow    *graph.Flow
	members []*member
	byID    map[string]*member
	// peers are the other machines, by name.
	peers map[string]*peer
	// senders are those of the captured outputs and the core's, by "node/output".
	senders map[string]*bus.Sender
	// stranded are the actuators that a reload has retired, and could not make safe.
	stranded []*member
	halted   bool
	epoch    uint64
	// stopBegan is when reconcile first saw the stop.
	stopBegan time.Time

	launched, hurried, held bool
	// leaving is a stop of this machine alone.
	leaving bool
	// reloading holds the flow, and reloaded records that it has once been changed.
	reloading, reloaded bool
	// changed is closed, and replaced, when there is news for await.
	changed chan struct{}
}

// Prepare runs the flow's build commands, and makes all ready for [Supervisor.Launch].
// If that is not called, [Supervisor.Discard] must be.
func Prepare(ctx context.Context, config Config) (_ *Supervisor, err error) {
	s := &Supervisor{
		config: config, family: process.NewFamily(), senders: map[string]*bus.Sender{}, epoch: 1,
		changed: make(chan struct{}), retime: make(chan struct{}, 1), pleas: make(chan plea, 1),
	}
	s.over, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.stopping, s.stop = context.WithCancel(s.over)
	s.notes, s.feeds = newNotes(s), newFeeds(s)
	defer func() {
		if err != nil {
			s.release()
		}
	}()
	members := make([]*member, len(config.Flow.Nodes))
	for i, node := range config.Flow.Nodes {
		if members[i], err = s.newMember(config.Flow, node); err != nil {
			return nil, err
		}
	}
	if err := errors.Join(s.adopt(config.Flow, members), s.offerLaunches(nil)); err != nil {
		return nil, err
	}
	if s.guardian, err = startGuardian(ctx, s.family, config.State.GuardLock(), s.notes); err != nil {
		return nil, err
	}
	if err := s.build(ctx, config.Flow, members); err != nil {
		return nil, err
	}
	if err := missingPrograms(config.Flow); err != nil {
		return nil, err
	}
	if err := bus.Listen(config.Conn, config.Conn.Report(bus.Any), s.onReport); err != nil {
		return nil, err
	}
	if err := config.Conn.Sync(ctx); err != nil {
		return nil, fmt.Errorf("reach the bus: %w", err)
	}

	return s, nil
}

// Launch starts the nodes, which run until they finish or [Supervisor.Stop] is called.
func (s *Supervisor) Launch() {
	if s.config.Halted() {
		s.Halt()
	}
	s.goroutines.Go(s.watch)
	if s.config.Halt != nil {
		s.goroutines.Go(s.heedPleas)
	}
	if !s.onBoard() {
		s.goroutines.Go(s.feeds.run)
	}
	s.update(func() { s.launched = true })
}

// onBoard reports whether this is not the hub's machine.
func (s *Supervisor) onBoard() bool { return s.config.Flow.Here != graph.Local }

// Flow returns the flow as it is now.
func (s *Supervisor) Flow() *graph.Flow {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flow
}

// member returns nil if the flow has no such node.
func (s *Supervisor) member(id string) *member {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byID[id]
}

// Discard undoes Prepare.
func (s *Supervisor) Discard() { s.release() }

// Hold keeps the flow running with no node left, until it is stopped or the hold is lifted.
// A board's part is always held.
func (s *Supervisor) Hold(held bool) { s.update(func() { s.held = held }) }

// Note adds a line to the flow's own log. It never blocks.
func (s *Supervisor) Note(level, message string) { s.notes.add(nil, level, message) }

// Emit sends an event on core/events, or from a board to [Config.OnEvent] alone. It never blocks.
func (s *Supervisor) Emit(event *pb.Event) {
	if s.onBoard() {
		event.Machine = s.config.Flow.Here
	} else {
		s.feeds.event(event)
	}
	if s.config.OnEvent != nil {
		s.config.OnEvent(event)
	}
}

// Stop ends the flow in order: actuators go safe at once, sources stop, and the
// other nodes follow as their inputs close. It does not wait. The nodes of other
// machines are waited for while those are in reach, and for a bounded time.
func (s *Supervisor) Stop() { s.update(s.stop) }

// Leave is Stop for this machine alone: it waits for no other, and its [Facts] do not
// say that its nodes have ended, so that the inputs which they feed elsewhere stay open.
func (s *Supervisor) Leave() {
	s.update(func() {
		s.leaving = s.leaving || s.stopping.Err() == nil
		s.stop()
	})
}

// Stopping returns a channel that is closed when the flow begins to stop, or has ended by itself.
func (s *Supervisor) Stopping() <-chan struct{} { return s.stopping.Done() }

// Kill is Stop with no time for nodes to finish. Actuators are still made safe.
func (s *Supervisor) Kill() {
	s.update(func() {
		s.stop()
		s.hurried = true
	})
}

// Ended returns a channel that is closed when no node is left.
func (s *Supervisor) Ended() <-chan struct{} { return s.over.Done() }

// Wait returns when no node is left and all is cleared up. Its error names the
// nodes that failed for good or may still be on. It must be called once.
func (s *Supervisor) Wait() error {
	<-s.over.Done()
	s.release()
	failures := []error{s.Unsafe()}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		if m.state == Failed {
			failures = append(failures, fmt.Errorf("%s failed: %s", m.title(), m.problem))
		}
	}
	return errors.Join(failures...)
}

func (s *Supervisor) release() {
	s.end()
	s.goroutines.Wait()
	if s.guardian != nil {
		s.guardian.dismiss()
	}
	s.notes.close()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.members {
		m.log.Close()
	}
}

// update changes facts under the lock, and acts on the outcome.
func (s *Supervisor) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.reconcile()
}

// await returns true once done, which is called under the lock, does.
func (s *Supervisor) await(ctx context.Context, done func() bool) bool {
	for {
		s.mu.Lock()
		ok, changed := done(), s.changed
		s.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// announce logs something that happened, and sends it on core/events.
// The member is nil for what concerns the whole flow.
func (s *Supervisor) announce(m *member, level string, event *pb.Event) {
	s.notes.add(m, level, event.GetMessage())
	if m != nil {
		event.Node = m.node.ID
		event.Message = fmt.Sprintf("node %q: %s", m.node.ID, event.GetMessage())
	}
	event.Message = strings.ToValidUTF8(event.GetMessage(), "\uFFFD")
	s.Emit(event)
}
