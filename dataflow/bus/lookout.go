package bus

import (
	"context"
	"runtime"
	"slices"
	"sync/atomic"
	"time"
)

// lookoutLimit is how long an idle consumer waits on the sockets itself. By then the runtime
// has taken its processor, and waking it costs as much as being handed a message does.
const lookoutLimit = 20 * time.Millisecond

// lookout lets the consumer of a tight loop read its direct inputs itself, asleep in the kernel between
// messages. That spares the hand-off from the socket's goroutine, which reads only while the consumer is away.
type lookout struct {
	// poller is nil without a direct input, and with only one processor, which the consumer must not hold.
	poller *poller
	// active is set by each frame on a socket, and cleared when the consumer has waited for one in vain.
	active atomic.Bool
	// waiting is set while the consumer would miss a signal on the inbox's channel.
	waiting atomic.Bool
	ready   []int
}

func (l *lookout) open() {
	if l.poller == nil && runtime.GOMAXPROCS(0) > 1 {
		l.poller, _ = newPoller() // all works without one
	}
}

// alert makes the consumer look for an event.
func (b *Inbox) alert() {
	wake(b.ready)
	if b.lookout.waiting.CompareAndSwap(true, false) {
		b.lookout.poller.interrupt()
	}
}

// await returns when there may be an event, or ctx has ended.
func (b *Inbox) await(ctx context.Context) {
	if b.lookout.poller != nil && b.lookout.active.Load() && b.lookOut() {
		return
	}
	select {
	case <-b.ready:
	case <-ctx.Done():
	}
}

// lookOut reports whether something may have happened.
func (b *Inbox) lookOut() (happened bool) {
	l := &b.lookout
	l.waiting.Store(true)
	select {
	case <-b.ready:
		l.waiting.Store(false)
		return true
	default:
	}
	var early bool
	l.ready, early = l.poller.wait(lookoutLimit, l.ready[:0])
	l.waiting.Store(false)
	if !early {
		l.active.Store(false)
	}
	for _, in := range b.inputs {
		if line := in.door.current(); line != nil && slices.Contains(l.ready, line.fd) && line.readOne() {
			happened = true
		}
	}
	return happened || early && len(l.ready) == 0
}
