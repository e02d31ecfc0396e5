package screen

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentkit/bridges/uitree"
)

const (
	// answerTime is kept back from a call's deadline, after which the SDK would call any error unknown.
	answerTime = 500 * time.Millisecond
	// stepTime is kept back from one step of an action for those that follow.
	stepTime = 2 * time.Second
	// pollEvery bounds how late a change is seen that Watch does not report, such as the end of an animation.
	pollEvery = 200 * time.Millisecond
	// leastRest keeps the tries on a screen that changes all the time from starving it.
	leastRest = 15 * time.Millisecond
	// keyboardGrace is how long a target may be missing before a soft keyboard is closed,
	// which would also close suggestions that are on their way.
	keyboardGrace = time.Second
)

// inTime returns a context that ends early enough for the call to be answered.
func inTime(ctx context.Context) (context.Context, context.CancelFunc) {
	return keepBack(ctx, answerTime)
}

// keepBack returns a context that ends some time before ctx, but has at least three quarters of what is left.
func keepBack(ctx context.Context, most time.Duration) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-min(most, time.Until(deadline)/4)))
}

// final marks a refusal that no further try can change.
type final struct{ error }

func (f final) Unwrap() error { return f.error }

// passing reports whether another try may end differently. Stale is among the causes,
// since a locator may find the element's successor.
func passing(err error) bool {
	if _, ok := errors.AsType[final](err); ok {
		return false
	}
	cause := causeOf(err)
	return cause == uitree.NotFound || cause == uitree.Unready || cause == uitree.Obscured || cause == uitree.Stale
}

func (a *Actor) look(ctx context.Context) (*uitree.Tree, error) {
	tree, err := a.screen.Look(ctx)
	if err == nil {
		a.passwords.learn(tree)
	}
	return tree, refusal(err)
}

// search says what an action looks for, and for how long.
type search struct {
	timeout time.Duration
	// targets may hold nil.
	targets []*Target
	again   func(error) bool
	// clears is set while a soft keyboard may yet be closed for the targets' sake.
	clears bool
	eye    *eye
}

func (s search) with(e *eye) search {
	s.eye = e
	return s
}

func (s search) look(ctx context.Context, a *Actor) (*uitree.Tree, error) {
	if s.eye.pictures() {
		return s.eye.look(ctx)
	}
	return a.look(ctx)
}

func seek(timeout time.Duration, targets ...*Target) search {
	return search{timeout: timeout, targets: targets, again: passing}
}

// seekToAct is seek for an action that may change the screen.
func seekToAct(timeout time.Duration, targets ...*Target) search {
	s := seek(timeout, targets...)
	s.clears = slices.ContainsFunc(targets, func(t *Target) bool { return t != nil && !t.isPoint() })
	return s
}

// makeRoom closes a soft keyboard, if the screen has one open.
func (a *Actor) makeRoom(ctx context.Context) (closed bool, err error) {
	if crowded, ok := a.screen.(Crowded); ok {
		closed, err = crowded.MakeRoom(ctx)
	}
	return closed, refusal(err)
}

// persist looks and tries until a try ends in anything but a passing refusal, or time is
// up. It returns the tree of the last try. There is always one, even with no timeout.
func (a *Actor) persist(ctx context.Context, s search, try func(*uitree.Tree) error) (*uitree.Tree, error) {
	start := time.Now()
	waiting, cancel := keepBack(ctx, s.eye.reserve())
	defer cancel()
	waiting, cancel = context.WithTimeout(waiting, s.timeout)
	defer cancel()

	var changes <-chan struct{}
	var last error
	for {
		began := time.Now()
		oneMore := s.beginLook(waiting.Err() != nil)
		a.prime(ctx, s.targets)
		tree, err := s.look(ctx, a)
		took := time.Since(began)
		if err == nil {
			err = try(tree)
		}
		if errors.Is(err, errLookAgain) {
			continue
		} else if s.eye.pictures() {
			took = time.Since(began)
		}
		if last != nil && ctx.Err() != nil && causeOf(err) == uitree.Unavailable {
			err = last // running out of time says less than the try before did
		}
		if cause := causeOf(err); s.clears && (cause == uitree.NotFound || cause == uitree.Stale) &&
			(!s.again(err) || waiting.Err() != nil || time.Since(start) >= keyboardGrace) {
			s.clears = false
			if closed, err := a.makeRoom(ctx); err != nil {
				return tree, err
			} else if closed {
				continue
			}
		}
		if err == nil || !s.again(err) {
			return tree, err
		}
		if waiting.Err() != nil {
			if last = err; oneMore {
				continue
			}
			return tree, gaveUp(s.eye.hint(tree, err), start, s.timeout)
		}
		if last = err; changes == nil {
			// What changed before the watch began is seen by trying again at once.
			if changes = a.screen.Watch(waiting); changes != nil {
				continue
			}
		}
		rest(waiting, max(leastRest, took))
		select {
		case <-changes:
		case <-time.After(pollEvery):
		case <-waiting.Done():
		}
	}
}

func gaveUp(err error, start time.Time, timeout time.Duration) error {
	switch waited := time.Since(start); {
	case timeout == 0:
		return err
	case waited < timeout:
		return fmt.Errorf("after %s, all that the call's own timeout allows: %w", waited.Round(10*time.Millisecond), err)
	}
	return fmt.Errorf("after %s: %w", timeout, err)
}

// rest limits the rate of looks.
func rest(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
