package mqtt

import (
	"context"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"agentkit/bridges/mqtt"
	"agentkit/dataflow/node"
)

const (
	laneMessages = 1000
	laneBytes    = 2 << 20
	// overtakenAfter is how long a message may wait with a newer one behind it, and
	// staleAfter how long the newest may. The gap lets the newest through at any max_rate.
	overtakenAfter = 500 * time.Millisecond
	staleAfter     = 2 * time.Second
)

// signal wakes one goroutine, once for any number of raises.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait returns false when ctx ends.
func (s signal) wait(ctx context.Context) bool {
	select {
	case <-s:
		return true
	case <-ctx.Done():
		return false
	}
}

// lane carries one port's messages at a bounded rate, so that no port holds up
// another. What has to give way is the oldest: a flood's last word gets through.
type lane struct {
	port    string
	limiter *rate.Limiter
	deliver func(ctx context.Context, m mqtt.Message) error
	filled  signal
	emptied signal

	mu      sync.Mutex
	queue   []waiting
	bytes   int
	busy    bool
	dropped bool
}

type waiting struct {
	mqtt.Message
	// since is zero for a message that does not age, and is not counted against the rate.
	since time.Time
}

// newLane makes a lane that runs with the node.
func (b *bridge) newLane(port string, deliver func(context.Context, mqtt.Message) error) *lane {
	l := &lane{port: port, limiter: b.newLimiter(), deliver: deliver, filled: newSignal(), emptied: newSignal()}
	b.attach = append(b.attach, func(ctx context.Context) { node.Go(ctx, l.run) })
	return l
}

func (b *bridge) newLimiter() *rate.Limiter { return rate.NewLimiter(rate.Limit(b.MaxRate), b.MaxRate) }

func (l *lane) add(w waiting) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue, l.bytes, l.busy = append(l.queue, w), l.bytes+w.size(), true
	for len(l.queue) > laneMessages || l.bytes > laneBytes {
		l.pop()
		l.dropped = true
	}
	l.filled.raise()
}

func (w waiting) size() int { return len(w.Topic) + len(w.Payload) }

func (l *lane) pop() waiting {
	w := l.queue[0]
	l.queue[0] = waiting{}
	l.queue, l.bytes = l.queue[1:], l.bytes-w.size()
	return w
}

// next returns the first message that is still worth delivering, and whether any was dropped before it.
func (l *lane) next() (w waiting, ok, dropped bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	dropped, l.dropped = l.dropped, false
	for len(l.queue) > 0 {
		w = l.pop()
		if age := time.Since(w.since); w.since.IsZero() || age < overtakenAfter || age < staleAfter && len(l.queue) == 0 {
			return w, true, dropped
		}
		dropped = true
	}
	l.busy = false
	l.emptied.raise()
	return waiting{}, false, dropped
}

func (l *lane) run(ctx context.Context) error {
	warning := rate.Sometimes{Interval: time.Minute}
	for l.filled.wait(ctx) {
		for {
			w, ok, dropped := l.next()
			if dropped {
				warning.Do(func() {
					node.Log(ctx).Warn(fmt.Sprintf("%s drops messages: they come faster than max_rate (%d a second), or than they are taken", l.port, l.limiter.Burst()))
				})
			}
			if !ok {
				break
			}
			report(ctx, l.deliver(ctx, w.Message))
			// After the delivery, so that a message's age is judged once the waiting is over.
			if !w.since.IsZero() && l.limiter.Wait(ctx) != nil {
				return nil
			}
		}
	}
	return nil
}

// flush waits until the lane has nothing left to deliver.
func (l *lane) flush(ctx context.Context) {
	for {
		l.mu.Lock()
		busy := l.busy
		l.mu.Unlock()
		if !busy || !l.emptied.wait(ctx) {
			return
		}
	}
}

// clear forgets what waits.
func (l *lane) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.queue, l.bytes = nil, 0
}
