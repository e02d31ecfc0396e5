package browser

import (
	"context"
	"crypto/rand"
	"slices"
	"time"

	"agentkit/bridges/uitree"
)

const (
	// lapseAfter ends a recording that nobody asks about, so that a person is not watched for ever.
	lapseAfter = 15 * time.Second
	// maxBacklog bounds the events that wait to become steps.
	maxBacklog = 256
	// holdTime is how long a click or a key waits for what may change its meaning, such as a second click.
	holdTime = 600 * time.Millisecond
	// lookPause is the least time between two looks at a tab that is being recorded.
	lookPause = 200 * time.Millisecond
	// lookTimeout bounds one such look.
	lookTimeout = 3 * time.Second
	// closingTime is how long a browser that was closed to end a recording stays away, in case the node ends too.
	closingTime = 3 * time.Second
)

// Recording turns what a person does in the browser into the steps that would repeat it.
type Recording struct {
	// ID tells it from any other.
	ID string

	b    *Browser
	link *link
	// events run one at a time, in order, on the recording's goroutine.
	events chan func(context.Context)
	stop   context.CancelFunc
	done   chan struct{}
	lapse  *time.Timer

	// The browser's lock guards these.
	tabs     map[*tab]*followed
	steps    []Step
	overrun  bool
	finished *Ending

	// These belong to the goroutine.
	script script
	// at is the tab that would be current if the steps so far were replayed.
	at *followed
	// touched is when the last click or key came.
	touched time.Time
}

// Ending is how a recording ended.
type Ending struct {
	// Before and After are the page before the last gesture and at the end. Either may be nil.
	Before, After *uitree.Tree
	// Typed holds the texts that were typed or chosen, which another run may change.
	Typed []string
}

// Record starts a recording, in place of any other. target writes the target of an element, or nil if it has none.
func (b *Browser) Record(ctx context.Context, target func(*uitree.Tree, uitree.ID) any) (*Recording, error) {
	if !b.o.Launch.Visible && b.o.Connect == "" {
		return nil, uitree.Refuse(uitree.Malformed, "this browser is headless, so nobody can work it; give the node `config: {visible: true}`")
	}
	if old := b.Recording(); old != nil {
		old.Stop()
	}
	t, err := b.showing(ctx)
	if err != nil {
		return nil, err
	}
	r := &Recording{
		ID: rand.Text(), b: b, link: t.link, events: make(chan func(context.Context), maxBacklog),
		done: make(chan struct{}), tabs: map[*tab]*followed{},
	}
	r.script = script{target: target, publish: func(steps []Step) { b.update(func() { r.steps = append(r.steps, steps...) }) }}
	life, stop := context.WithCancel(b.life)
	r.stop = stop
	r.lapse = time.AfterFunc(lapseAfter, func() {
		b.update(func() {
			r.post(func(context.Context) { r.script.warn("the recording ended here, because nothing asked for its steps") })
		})
		stop()
	})
	b.update(func() {
		b.recording = r
		for _, each := range t.link.tabs {
			if each.page != nil {
				r.follow(each, false)
			}
		}
		r.at = r.tabs[t]
	})
	b.workers.Go(func() { r.run(life) })
	// The first gesture must find the helpers listening, and the history known.
	r.lookAround(ctx)
	ready := make(chan struct{})
	b.update(func() { r.post(func(context.Context) { close(ready) }) })
	select {
	case <-ready:
	case <-r.done:
	case <-ctx.Done():
	}
	return r, nil
}

// Recording returns the latest recording, which may have ended, or nil.
func (b *Browser) Recording() *Recording {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.recording
}

// Steps waits so long for steps beyond the first skip, and returns them. ended is nil
// unless no more will come. A recording lapses if this is not called for 15 s.
func (r *Recording) Steps(ctx context.Context, skip int, wait time.Duration) (steps []Step, ended *Ending) {
	r.lapse.Reset(wait + lapseAfter)
	defer r.lapse.Reset(lapseAfter)
	r.b.await(ctx, wait, func() bool {
		steps, ended = slices.Clone(r.steps[min(skip, len(r.steps)):]), r.finished
		return len(steps) > 0 || ended != nil
	})
	return steps, ended
}

// Stop ends the recording, and returns once its last steps are known.
func (r *Recording) Stop() {
	r.stop()
	<-r.done
}

// post queues an event. The caller holds the browser's lock.
func (r *Recording) post(event func(context.Context)) {
	select {
	case r.events <- event:
	default:
		r.overrun = true
	}
}

// recorded returns the recording that is going on in a link, or nil. The caller holds the lock.
func (b *Browser) recorded(l *link) *Recording {
	if r := b.recording; r != nil && r.link == l && r.finished == nil {
		return r
	}
	return nil
}

func (r *Recording) run(life context.Context) {
	defer close(r.done)
	looking := make(chan struct{})
	go func() {
		defer close(looking)
		r.keepLooking(life)
	}()
	idle := time.NewTimer(holdTime)
	for life.Err() == nil && r.script.count < maxSteps {
		select {
		case event := <-r.events:
			event(r.b.life)
			idle.Reset(holdTime)
		case <-idle.C:
			r.script.rest()
		case <-r.link.root.Conn().Done():
			r.stop()
		case <-life.Done():
		}
	}
	r.stop()
	<-looking
	r.finish()
}

func (r *Recording) finish() {
	// The reply to a look comes after all that the page has told of.
	r.lookAround(r.b.life)
	var overrun bool
	r.b.update(func() {
		for _, f := range r.tabs {
			f.release()
		}
		overrun = r.overrun
	})
	for len(r.events) > 0 {
		(<-r.events)(r.b.life)
	}
	if overrun {
		r.script.warn("some gestures came faster than they could be recorded, and are missing")
	}
	r.script.flush()
	r.b.update(func() {
		last := r.at
		if last.closedItself && r.tabs[last.tab.opener] != nil {
			last = r.tabs[last.tab.opener]
		}
		r.finished = &Ending{Before: last.before, After: last.seen}
		for _, step := range r.steps {
			for _, key := range [...]string{"text", "option"} {
				if text, ok := step.Params[key].(string); ok {
					r.finished.Typed = append(r.finished.Typed, text)
				}
			}
		}
	})
}

// keepLooking keeps each tab's tree fresh. A look also completes the helper in a new document,
// and the last one is all that is left when the window closes.
func (r *Recording) keepLooking(ctx context.Context) {
	for changes := r.b.Watch(ctx); ctx.Err() == nil; {
		select {
		case <-changes:
		case <-time.After(time.Second):
		case <-ctx.Done():
			return
		}
		began := time.Now()
		r.lookAround(ctx)
		sleep(ctx, max(lookPause, time.Since(began)))
	}
}

func (r *Recording) lookAround(ctx context.Context) {
	var open []*followed
	r.b.mu.Lock()
	for t, f := range r.tabs {
		if t.fate == nil && !t.inDialog() {
			open = append(open, f)
		}
	}
	r.b.mu.Unlock()
	for _, f := range open {
		ctx, cancel := context.WithTimeout(ctx, lookTimeout)
		tree, err := f.tab.page.Look(ctx)
		cancel()
		f.tab.page.Rewitness()
		if err == nil && r.link.reach.mayShow(tree.Root().URL) == nil {
			r.b.update(func() { f.seen = tree })
		}
	}
}

// closedByPerson reports whether the browser has just been closed to end a recording. It then waits closingTime.
func (b *Browser) closedByPerson() bool {
	b.mu.Lock()
	closed := time.Since(b.closedAt) < 2*closingTime
	b.mu.Unlock()
	if closed {
		sleep(b.life, closingTime)
	}
	return closed
}
