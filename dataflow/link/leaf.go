package link

import (
	"context"
	"net"
	"sync"
	"time"

	"agentkit/dataflow/broker"
)

// leaf is the state of a machine's leaf link.
type leaf struct {
	mu sync.Mutex
	// on lasts until off is called. It is nil while the switch is off.
	on  context.Context
	off context.CancelFunc
	up  bool
	// grace takes the link down, unless a new connection has replaced the one that ended.
	grace   *time.Timer
	changed chan struct{}
}

// StartBroker starts this machine's bus, which works with no hub in reach. It is a
// leaf of the hub's bus while [Spoke.Carry] says so and the hub can be reached.
func (s *Spoke) StartBroker() (*broker.Broker, error) { return broker.StartLeaf(s.carry) }

// Carry switches the leaf link on or off. It starts off, so that a daemon
// can learn of a halt before any command crosses.
func (s *Spoke) Carry(on bool) {
	l := &s.leaf
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case on && l.on == nil:
		l.on, l.off = context.WithCancel(context.Background())
		l.announce()
	case !on && l.on != nil:
		l.off()
		l.on = nil
		l.set(false)
	}
}

// Linked reports whether the bus reaches the hub, and returns a channel that is closed when that may
// have changed. A connection that the hub ends and accepts again at once, as for new rights, is no change.
func (s *Spoke) Linked() (up bool, changed <-chan struct{}) {
	s.leaf.mu.Lock()
	defer s.leaf.mu.Unlock()
	return s.leaf.up, s.leaf.next()
}

// next, announce and set are called under the lock.
func (l *leaf) next() <-chan struct{} {
	if l.changed == nil {
		l.changed = make(chan struct{})
	}
	return l.changed
}

func (l *leaf) announce() {
	if l.changed != nil {
		close(l.changed)
		l.changed = nil
	}
}

func (l *leaf) set(up bool) {
	if l.grace != nil {
		l.grace.Stop()
		l.grace = nil
	}
	if l.up != up {
		l.up = up
		l.announce()
	}
}

// report is ignored from a connection that was switched off meanwhile.
func (l *leaf) report(on context.Context, up bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if on.Err() == nil {
		l.set(up)
	}
}

func (l *leaf) beginGrace() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.up || l.grace != nil {
		return
	}
	var grace *time.Timer
	grace = time.AfterFunc(relinkGrace, func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.grace == grace {
			l.set(false)
		}
	})
	l.grace = grace
}

// awaitOn returns what lasts while the switch stays on, or nil if ctx ends first.
func (l *leaf) awaitOn(ctx context.Context) context.Context {
	for ctx.Err() == nil {
		l.mu.Lock()
		on, changed := l.on, l.next()
		l.mu.Unlock()
		if on != nil {
			return on
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return nil
}

// carry is the [broker.Carrier].
func (s *Spoke) carry(ctx context.Context, local net.Conn, begin func() error) {
	for {
		on := s.leaf.awaitOn(ctx)
		if on == nil || s.carryWhile(ctx, on, local, begin) {
			return
		}
	}
}

// carryWhile dials once, and reports whether local has been used up.
func (s *Spoke) carryWhile(serving, on context.Context, local net.Conn, begin func() error) bool {
	ctx, cancel := context.WithCancel(on)
	defer cancel()
	defer context.AfterFunc(serving, cancel)()
	remote, err := s.dial(ctx, Leaf, nil)
	if err != nil {
		s.leaf.report(on, false)
		pause(ctx, RetryAfter(err))
		return false
	}
	defer remote.abort()
	defer context.AfterFunc(ctx, remote.abort)()
	linked := false
	if begin() == nil {
		relay(local, remote, func() {
			linked = true
			s.leaf.report(on, true)
		})
	}
	if linked && ctx.Err() == nil && remote.socket.lively() {
		s.leaf.beginGrace()
		return true
	}
	s.leaf.report(on, false)
	if !linked {
		pause(ctx, RetryAfter(nil))
	}
	return true
}
