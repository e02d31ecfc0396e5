package bus

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

const (
	// tapRenewal spaces a tap's word to its sender, and so the resyncs that a slow tap can cause.
	tapRenewal = time.Second
	// tapLease is how long a sender believes that word.
	tapLease = 5 * tapRenewal
)

// Tap calls handle with each message of an output, without slowing its sender.
// A handler that lags loses messages, which shows in their sequence numbers.
func (c *Conn) Tap(node, output string, handle func(*pb.Envelope)) error {
	return c.TapWhile(context.Background(), node, output, handle)
}

// TapWhile is [Conn.Tap] until ctx ends.
func (c *Conn) TapWhile(ctx context.Context, node, output string, handle func(*pb.Envelope)) error {
	return c.TapWithProbes(ctx, node, output, func(e *pb.Envelope) {
		if !e.GetProbe() {
			handle(e)
		}
	})
}

// TapWithProbes is [Conn.TapWhile] for a handler that also wants the probes, which say how far the sender has come.
func (c *Conn) TapWithProbes(ctx context.Context, node, output string, handle func(*pb.Envelope)) error {
	t := &tap{ctx: ctx, conn: c, subject: c.Presence(node, output), behind: true}
	err := c.watch(ctx, c.Output(node, output), MaxPayload, func(_ string, e *pb.Envelope) {
		t.follow(e)
		handle(e)
	})
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.announce()
	}
	return err
}

// tap tells a sender that it listens: once, and regularly only after a roll call,
// so that it is idle on every other output.
type tap struct {
	ctx     context.Context
	conn    *Conn
	subject string

	mu             sync.Mutex
	boot, sequence uint64
	// behind is set until the sender has been asked for a resync.
	behind, called bool
	renewal        *time.Timer
}

// follow notes gaps and roll calls.
func (t *tap) follow(e *pb.Envelope) {
	before := e.GetSequence()
	if !e.GetProbe() {
		if before == 0 {
			return // injected
		}
		before--
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if e.GetBoot() != t.boot {
		t.boot, t.sequence = e.GetBoot(), 0
	}
	if t.called && before > t.sequence {
		t.behind = true
	}
	t.sequence = e.GetSequence()
	if e.GetRollCall() {
		t.called = true
		t.announce()
	}
}

// announce is called under the lock.
func (t *tap) announce() {
	if t.ctx.Err() != nil || t.conn.nats.IsClosed() {
		return
	}
	t.behind = t.conn.publish(t.subject, &pb.Presence{Resync: t.behind}) != nil
	switch {
	case !t.called && !t.behind:
	case t.renewal != nil:
		t.renewal.Reset(tapRenewal)
	default:
		t.renewal = time.AfterFunc(tapRenewal, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			t.announce()
		})
	}
}

// CountTaps makes taps count for [Sender.Heard] and for resync, which must not be nil.
// They are still never waited for.
func (s *Sender) CountTaps() error {
	if err := s.conn.subscribe(s.presence, s.hearTap); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.countsTaps = true
	s.callRoll()
	return nil
}

// Heard reports whether a counted tap, or a receiver that is not gone, listens.
func (s *Sender) Heard() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.peers, func(p *peer) bool { return !p.gone }) || time.Now().Before(s.tappedUntil)
}

// hearTap keeps one lease for all taps, so that their number costs nothing.
func (s *Sender) hearTap(m *nats.Msg) {
	presence := new(pb.Presence)
	if proto.Unmarshal(m.Data, presence) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	lapsed := !now.Before(s.tappedUntil)
	s.tappedUntil = now.Add(tapLease)
	if presence.GetResync() {
		s.callRoll()
	}
	if lapsed || presence.GetResync() {
		s.resync()
	}
}

// callRoll starts the renewals of taps that are new to this sender.
func (s *Sender) callRoll() {
	_ = s.publish(s.subject, &pb.Envelope{Source: s.source, Probe: true, RollCall: true, Boot: s.boot, Sequence: s.sequence, Position: s.position})
}
