package sysfs

import (
	"context"
	"fmt"
)

// Cancellable puts read, which may block in the kernel, under a context. The kernel
// cannot be interrupted, so an abandoned read runs on and keeps its turn: a hung bus
// costs one thread, not one for every tick. Two reads never run at once.
func Cancellable[T any](what string, read func() (T, error)) func(context.Context) (T, error) {
	turn := make(chan struct{}, 1)
	return func(ctx context.Context) (none T, _ error) {
		if err := ctx.Err(); err != nil {
			return none, err
		}
		select {
		case turn <- struct{}{}:
		case <-ctx.Done():
			return none, fmt.Errorf("waiting for an earlier reading to end: %w", context.Cause(ctx))
		}
		var value T
		done := make(chan error, 1)
		go func() {
			defer func() { <-turn }()
			var err error
			value, err = read()
			done <- err
		}()
		select {
		case err := <-done:
			return value, err
		case <-ctx.Done():
			return none, fmt.Errorf("waiting for %s: %w", what, context.Cause(ctx))
		}
	}
}
