package bus

import "time"

const (
	// quickHandler is the most that a consumer may take per message, and be waited for.
	quickHandler = 50 * time.Microsecond
	// longestCatchUp bounds that wait for a large queue.
	longestCatchUp = 2 * time.Millisecond
)

// awaitQuickConsumer lets a consumer that keeps up empty a full drop_oldest queue.
// One read of the socket brings hundreds of messages, which would otherwise push
// one another out before the consumer had even been scheduled. A consumer that turns
// out to be slow is left behind, so it never works through a backlog.
// The inbox's lock is held, and is released during the wait.
func (in *input) awaitQuickConsumer() {
	b := in.inbox
	if in.queue.count < in.size || in.lossless() || !b.idled {
		return
	}
	began := time.Now()
	if began.Before(in.slowUntil) {
		return
	}
	b.idled = false
	select {
	case <-in.caughtUp:
	default:
	}
	budget := time.Duration(min(int64(in.size)*int64(quickHandler), int64(longestCatchUp)))
	b.mu.Unlock()
	timer := time.NewTimer(budget)
	select {
	case <-in.caughtUp:
	case <-timer.C:
	}
	timer.Stop()
	b.mu.Lock()
	// Timers fire late, so the clock decides. The pause is long enough to run through what has piled up.
	if took := time.Since(began); took > budget {
		in.slowUntil = time.Now().Add(min(took, longestCatchUp))
	}
}

// noteIdle is called under the lock when the consumer has nothing left to do.
func (b *Inbox) noteIdle() {
	if !b.idled {
		b.idled = true
		for _, in := range b.inputs {
			wake(in.caughtUp)
		}
	}
}
