package gate

import (
	"sync"
	"time"
)

// waits adds up the time that a run has spent waiting for the owner, which no
// timeout of the run counts.
type waits struct {
	mu    sync.Mutex
	open  int
	since time.Time
	past  time.Duration
}

// begin starts a wait, and returns what ends it.
func (w *waits) begin() (end func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.open++; w.open == 1 {
		w.since = time.Now()
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if w.open--; w.open == 0 {
			w.past += time.Since(w.since)
		}
	}
}

func (w *waits) total() time.Duration {
	if w.open > 0 {
		return w.past + time.Since(w.since)
	}
	return w.past
}

// after calls expire once limit has passed outside waits, unless stop is called first.
func (w *waits) after(limit time.Duration, expire func()) (stop func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	began, before, stopped := time.Now(), w.total(), false
	var timer *time.Timer
	timer = time.AfterFunc(limit, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		switch left := limit - time.Since(began) + w.total() - before; {
		case stopped:
		case left > 0:
			timer.Reset(max(left, time.Millisecond))
		default:
			expire()
		}
	})
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		stopped = true
		timer.Stop()
	}
}
