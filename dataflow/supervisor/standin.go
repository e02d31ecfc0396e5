package supervisor

import (
	"context"
	"slices"

	"agentkit/dataflow/bus"
)

// A stand-in is a member with no process, whose outputs a replay sends from this one.
// It finishes when it is told to, when its inputs have closed, or when the flow stops.

// StandIn returns the sender of a stand-in's output, once its receivers listen.
func (s *Supervisor) StandIn(ctx context.Context, id, output string) (sender *bus.Sender, err error) {
	m := s.member(id)
	if !s.await(ctx, func() bool { return isOpen(m.started) }) {
		return nil, context.Cause(ctx)
	}
	s.update(func() {
		if sender, err = s.sender(id, output, m.receivers); err == nil {
			m.played = append(m.played, sender)
		}
	})
	return sender, err
}

// Finish ends stand-ins, and so closes the inputs that they feed.
func (s *Supervisor) Finish(ids []string) {
	s.update(func() {
		for _, id := range ids {
			s.byID[id].state = Finished
		}
	})
}

// AwaitNodes reports whether these nodes have ended for good before ctx has.
func (s *Supervisor) AwaitNodes(ctx context.Context, ids []string) bool {
	return s.await(ctx, func() bool {
		return !slices.ContainsFunc(ids, func(id string) bool { return s.byID[id].live() })
	})
}

// Probe has the outputs that this process sends say how far they have come, as a node's do when it ends.
func (s *Supervisor) Probe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, sender := range s.senders {
		sender.Probe()
	}
}
