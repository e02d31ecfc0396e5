package skill

import (
	"bytes"
	"context"
	"maps"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/gate"
	"agentkit/internal/value"
)

// The most messages that wait for a core.wait to look at them, and their most bytes.
const (
	maxHeld      = 10_000
	maxHeldBytes = 8 << 20
)

type waitParams struct {
	Source  string        `json:"source" required:"true" doc:"The output to listen to, as node/output."`
	Until   string        `json:"until" doc:"An expression over value that ends the wait. Without it, any message does."`
	FailOn  string        `json:"fail_on" doc:"An expression over value that fails the wait. It is tested before until."`
	Since   string        `json:"since" doc:"An earlier step of the skill. Messages count from just before it."`
	Timeout time.Duration `json:"timeout" doc:"How long to wait. Without it, the call's own timeout applies."`
}

type waitResult struct {
	Value value.Value `json:"value" doc:"The message that ended the wait."`
}

func (e *Engine) serveWait(ctx context.Context, p waitParams) (waitResult, error) {
	if err := gate.PermitOutput(ctx, p.Source); err != nil {
		return waitResult{}, err
	}
	s := scopeOf(ctx)
	until, err := s.condition("until", p.Until, valueName)
	if err != nil {
		return waitResult{}, err
	}
	failOn, err := s.condition("fail_on", p.FailOn, valueName)
	if err != nil {
		return waitResult{}, err
	}
	box := s.inbox
	if box == nil && p.Since != "" {
		return waitResult{}, catalog.Errorf(catalog.Invalid, "since: no step %s has run before this call", quoteID(p.Since))
	} else if box == nil {
		box = openInbox(ctx, e.host, p.Source)
		defer box.close()
	}
	if p.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, p.Timeout, catalog.Errorf(catalog.Business, "no result within %v", p.Timeout))
		defer cancel()
	}
	vars := maps.Collect(maps.All(s.vars))
	for seen := 0; ; seen++ {
		message, err := box.next(ctx)
		if err != nil && ctx.Err() != nil {
			return waitResult{}, waitedInVain(s.classOfEnd(err), err, p, seen, e.host.show(vars[valueName]))
		} else if err != nil {
			return waitResult{}, err
		}
		if vars[valueName], err = message.View(); err != nil {
			return waitResult{}, catalog.Errorf(catalog.Invalid, "%s sent a message that cannot be read: %v", p.Source, err)
		}
		if done, err := e.ends(until, failOn, vars); done || err != nil {
			return waitResult{Value: message}, err
		}
	}
}

// ends reports whether the message in vars ends a wait.
func (e *Engine) ends(until, failOn *condition, vars map[string]any) (bool, error) {
	if failOn != nil {
		bad, err := failOn.Test(vars)
		if err != nil {
			return false, catalog.Errorf(catalog.Invalid, "fail_on: %v", err)
		}
		if bad {
			return false, catalog.Errorf(catalog.Business, "fail_on: %s is true for %s", failOn.text, e.host.show(vars[valueName]))
		}
	}
	if until == nil {
		return true, nil
	}
	done, err := until.Test(vars)
	if err != nil {
		return false, catalog.Errorf(catalog.Invalid, "until: %v", err)
	}
	return done, nil
}

func waitedInVain(class catalog.Class, cause error, p waitParams, seen int, last string) error {
	if seen == 0 {
		return catalog.Errorf(class, "%v: %s sent nothing", cause, p.Source)
	}
	return catalog.Errorf(class, "%v: %s was false for every message of %s (%d, the last being %s)",
		cause, p.Until, p.Source, seen, last)
}

// listen starts to keep messages for the waits that count from step s. They are
// kept through a cancel, since finally may wait too.
func (r *run) listen(ctx context.Context, s *step) {
	for _, wait := range s.waits {
		if earlier := r.inboxes[wait]; earlier != nil {
			earlier.close()
		}
		r.inboxes[wait] = openInbox(context.WithoutCancel(ctx), r.host, wait.source)
	}
}

// An inbox holds the messages of a source in order, with no gaps: once one does
// not fit it takes no more, and reading past what it holds is an error.
type inbox struct {
	source  string
	close   context.CancelFunc
	arrived chan struct{}

	mu       sync.Mutex
	messages []value.Value
	size     int
	// broken says why no more messages will come.
	broken error
}

// openInbox leaves a failure to listen for the reader to find.
func openInbox(ctx context.Context, host Host, source string) *inbox {
	ctx, cancel := context.WithCancel(ctx)
	box := &inbox{source: source, close: cancel, arrived: make(chan struct{}, 1)}
	err := catalog.Errorf(catalog.Invalid, "there is no flow to listen to here")
	if host.Watch != nil {
		err = host.Watch(ctx, source, box.put)
	}
	if err != nil {
		box.mu.Lock()
		defer box.mu.Unlock()
		box.broken = err
	}
	return box
}

func (b *inbox) put(message value.Value) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.broken != nil:
	case len(b.messages) >= maxHeld || len(b.messages) > 0 && b.size+len(message.Data) > maxHeldBytes:
		b.broken = catalog.Errorf(catalog.Perception, "messages of %s were lost: more than %d, or %d MiB, were waiting to be read", b.source, maxHeld, maxHeldBytes>>20)
	default:
		message.Data = bytes.Clone(message.Data)
		b.messages, b.size = append(b.messages, message), b.size+len(message.Data)
	}
	select {
	case b.arrived <- struct{}{}:
	default:
	}
}

func (b *inbox) next(ctx context.Context) (value.Value, error) {
	for ctx.Err() == nil {
		if message, ok, err := b.take(); ok || err != nil {
			return message, err
		}
		select {
		case <-b.arrived:
		case <-ctx.Done():
		}
	}
	return value.Value{}, context.Cause(ctx)
}

func (b *inbox) take() (message value.Value, ok bool, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.messages) == 0 {
		return message, false, b.broken
	}
	message, b.messages[0] = b.messages[0], value.Value{}
	b.messages, b.size = b.messages[1:], b.size-len(message.Data)
	return message, true, nil
}
