package bus

import (
	"bytes"
	"context"
	"sync"
	"time"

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

// TapWithProbes is [Conn.TapWhile] with the probes too, which say how far the sender has come. It sends one as it ends.
func (c *Conn) TapWithProbes(ctx context.Context, node, output string, handle func(*pb.Envelope)) error {
	t := &tap{ctx: ctx, conn: c, subject: c.Presence(node, output), behind: true, maps: true}
	err := c.watch(ctx, c.Output(node, output), MaxPayload, t.resolve, func(_ string, e *pb.Envelope) {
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

// tap tells a sender that it listens, and whether it can map shared memory.
type tap struct {
	ctx     context.Context
	conn    *Conn
	subject string
	mapper  mapper

	mu             sync.Mutex
	boot, sequence uint64
	// behind is set until the sender has been asked for a resync.
	behind, called bool
	maps           bool
	renewal        *time.Timer
}

// resolve copies a payload out of shared memory, so that a handler owns what it gets.
func (t *tap) resolve(frame *pb.Envelope) bool {
	_, hold, err := t.mapper.resolve(frame)
	if hold != nil {
		frame.Payload = bytes.Clone(frame.GetPayload())
		hold.Release()
	}
	if err != nil && !t.mapper.maps(frame.GetBoot()) {
		t.mu.Lock()
		defer t.mu.Unlock()
		if t.maps {
			t.maps, t.behind = false, true // the resync brings a new offer
			t.announce()
		}
	}
	return err == nil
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
	mapped := t.maps
	if e.GetProbe() {
		t.mapper.try(e)
		t.maps = t.mapper.maps(e.GetBoot())
	}
	if e.GetRollCall() || t.maps != mapped {
		t.called = t.called || e.GetRollCall()
		t.announce()
	}
}

// announce is called under the lock.
func (t *tap) announce() {
	if t.ctx.Err() != nil || t.conn.nats.IsClosed() {
		return
	}
	t.behind = t.conn.publish(t.subject, &pb.Presence{Resync: t.behind, Maps: t.maps}) != nil
	if t.renewal != nil {
		t.renewal.Reset(tapRenewal)
		return
	}
	t.renewal = time.AfterFunc(tapRenewal, func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.announce()
	})
}
