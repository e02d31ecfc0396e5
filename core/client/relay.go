package client

import (
	"sync"
	"time"

	"agentkit/core/gate"
)

const (
	// relayDelay is shorter than a person notices, and saves waking the client twice for each quick step.
	relayDelay = 20 * time.Millisecond
	maxRelayed = 256
)

// relay passes on one question's progress in bursts, and in order.
type relay struct {
	send func(gate.Event)

	mu      sync.Mutex
	waiting []gate.Event
	timer   *time.Timer
}

func (r *relay) add(event gate.Event) {
	r.mu.Lock()
	r.waiting = append(r.waiting, event)
	if r.timer == nil {
		r.timer = time.AfterFunc(relayDelay, r.flush)
	}
	now := event.Step == nil || len(r.waiting) >= maxRelayed
	r.mu.Unlock()
	if now {
		r.flush()
	}
}

// flush must also be called before the answer is sent.
func (r *relay) flush() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.timer != nil {
		r.timer.Stop()
	}
	for _, event := range r.waiting {
		r.send(event)
	}
	r.waiting, r.timer = nil, nil
}
