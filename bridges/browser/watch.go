package browser

import (
	"context"
	"slices"
	"sync"
)

// watchers has a lock of its own, so that a page may signal while any other is held.
type watchers struct {
	mu   sync.Mutex
	list []chan struct{}
}

func (w *watchers) signal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range w.list {
		select {
		case c <- struct{}{}:
		default:
		}
	}
}

// Watch returns a channel that gets a value when the current tab may have changed, or is another.
func (b *Browser) Watch(ctx context.Context) <-chan struct{} {
	w, c := &b.watchers, make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.list = append(w.list, c)
	context.AfterFunc(ctx, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.list = slices.DeleteFunc(w.list, func(other chan struct{}) bool { return other == c })
	})
	return c
}
