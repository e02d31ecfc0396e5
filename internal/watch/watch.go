// Package watch tells any number of watchers that something has changed, and waits for none of them.
package watch

import (
	"context"
	"sync"
)

// Set is the watchers of one thing, and its zero value has none. It has a
// lock of its own, so it may be signalled while any other is held.
type Set struct {
	mu       sync.Mutex
	watchers map[chan struct{}]struct{}
}

// Add returns a channel that, until ctx ends, holds one value for all the signals since it was last read.
func (s *Set) Add(ctx context.Context) <-chan struct{} {
	changes := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.watchers == nil {
		s.watchers = map[chan struct{}]struct{}{}
	}
	s.watchers[changes] = struct{}{}
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.watchers, changes)
	})
	return changes
}

// Signal tells every watcher.
func (s *Set) Signal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for changes := range s.watchers {
		select {
		case changes <- struct{}{}:
		default:
		}
	}
}
