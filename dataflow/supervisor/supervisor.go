// Package supervisor starts, watches, restarts and stops the node processes of one machine.
//
// It keeps the facts about each node under one lock. After every change, reconcile
// works out from those facts what each node should be told, and tells it.
package supervisor

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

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
	Flow  *graph.Flow
	State home.Flow
	// SimDir is the simulated board, or "" for real hardware.
	SimDir string
	// Conn has the rights of the core.
	Conn *bus.Conn
	// Issue makes a node's credentials.
	Issue func(user string, rights bus.Rights) *pb.BusAccess
	// Halted says whether a halt is saved. It is asked after the build, which may be
	// long, and after this process has been frozen.
	Halted func() bool
	// OnHalt is called when the flow becomes halted. It must not call the supervisor.
	OnHalt func()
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
	members  []*member
	byID     map[string]*member

	// stopping ends when the flow begins to stop, and over when no node is left.
	stopping, over context.Context
	stop, end      context.CancelFunc
	goroutines     sync.WaitGroup

	mu      sync.Mutex
	halted  bool
	epoch   uint64
	hurried bool
	held    bool
	// changed is closed, and replaced, when there is news for await.
	changed chan struct{}
}

// Prepare runs the flow's build commands, and makes all ready for [Supervisor.Launch].
// If that is not called, [Supervisor.Discard] must be.
func Prepare(ctx context.Context, config Config) (_ *Supervisor, err error) {
	s := &Supervisor{
		config: config, family: process.NewFamily(), byID: map[string]*member{},
		changed: make(chan struct{}),
	}
	s.over, s.end = context.WithCancel(context.WithoutCancel(ctx))
	s.stopping, s.stop = context.WithCancel(s.over)
	s.notes = newNotes(s)
	defer func() {
		if err != nil {
			s.release()
		}
	}()
	if s.feeds, err = newFeeds(s); err != nil {
		return nil, err
	}
	for _, node := range config.Flow.Nodes {
		m, err := s.newMember(node)
		if err != nil {
			return nil, fmt.Errorf("node %q: %w", node.ID, err)
		}
		s.members, s.byID[node.ID] = append(s.members, m), m
	}
	if s.guardian, err = startGuardian(ctx, s.family, config.State.GuardLock(), s.notes); err != nil {
		return nil, err
	}
	if err := s.build(ctx); err != nil {
		return nil, err
	}
	if problems := config.Flow.MissingPrograms(); problems.Failed() {
		return nil, problems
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
	for _, m := range s.members {
		if !m.node.Dynamic {
			s.goroutines.Go(func() { s.supervise(m) })
		} else {
			s.notes.add(m, logs.Info, "waits to be started by hand, with AGENTKIT_NODE="+m.node.ID)
		}
	}
	s.goroutines.Go(s.watch)
	s.goroutines.Go(s.feeds.run)
	s.update(func() {})
}

// Discard undoes Prepare.
func (s *Supervisor) Discard() { s.release() }

// Hold keeps the flow running with no node left, until it is stopped or the hold is lifted.
func (s *Supervisor) Hold(held bool) { s.update(func() { s.held = held }) }

// Note adds a line to the flow's own log. It never blocks.
func (s *Supervisor) Note(level, message string) { s.notes.add(nil, level, message) }

// Emit sends an event on core/events. It never blocks.
func (s *Supervisor) Emit(event *pb.Event) { s.feeds.event(event) }

// Stop ends the flow in order: actuators go safe at once, sources stop, and the
// other nodes follow as their inputs close. It does not wait.
func (s *Supervisor) Stop() { s.update(s.stop) }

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
			failures = append(failures, fmt.Errorf("node %q failed: %s", m.node.ID, m.problem))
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
	s.feeds.event(event)
}
