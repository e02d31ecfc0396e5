package gpio

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	// Of the edges that come within one batchInterval, only the last maxReported
	// become events. So a fast meter, or a loose wire, cannot flood a flow.
	batchInterval = 10 * time.Millisecond
	maxReported   = 8
	// An edge that has waited longer than maxAge is only counted, since a press may be a command.
	maxAge = time.Second
)

// Event is something that happened to a [Button].
type Event int

// The events.
const (
	// Found means that the state is known, at the start, after Lost or after a stall. It is never a press.
	Found Event = iota
	// Lost means that [Button.Read] fails from now on, or fails for a new reason.
	Lost
	Press
	Release
	// LongPress comes once in a press, while it lasts.
	LongPress
	// Measured answers [Button.Measure]: [Button.Rate] is new.
	Measured
)

// Reading is the state of a [Button].
type Reading struct {
	State bool   `json:"state" doc:"Whether it is pressed"`
	Count uint64 `json:"count" doc:"The presses or pulses since the node started"`
}

// Button follows an input, and opens it again whenever it fails.
type Button struct {
	open      func() (Input, error)
	longPress time.Duration
	input     Input // nil while lost

	mu      sync.Mutex
	reading Reading
	err     error
	rate    float64
	// asked means that a measurement is due. Interrupt ends the wait for edges.
	asked     bool
	interrupt func()
}

// NewButton opens an input. An [AbsentError] is not returned, but left for [Button.Run]
// to report and retry. A longPress of 0 means that no press is long.
func NewButton(open func() (Input, error), longPress time.Duration) (*Button, error) {
	b := &Button{open: open, longPress: longPress, interrupt: func() {}}
	if b.err = b.attach(); b.err != nil && !errors.As(b.err, new(AbsentError)) {
		return nil, b.err
	}
	return b, nil
}

// Read returns the state, or why it is not known. It may overlap [Button.Run].
func (b *Button) Read() (Reading, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.reading, b.err
}

// Measure asks [Button.Run] for the rate since the previous measurement. Only Run can
// tell, since edges that it has yet to read belong to that time. There is no answer to
// the first request after [Found], or to one within 50 ms of the previous measurement.
func (b *Button) Measure() {
	b.update(func() {
		b.asked = true
		b.interrupt()
	})
}

// Rate returns the pulses per second of the latest [Measured].
func (b *Button) Rate() float64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.rate
}

// Run reports events until ctx ends. [Button.Read] already shows an event when it is
// reported. While report blocks, edges wait in the kernel and none goes uncounted.
func (b *Button) Run(ctx context.Context, report func(Event)) {
	reported := ""
	for ctx.Err() == nil {
		err := b.attach()
		if err == nil {
			reported = ""
			report(Found)
			if err = b.follow(ctx, report); err == nil {
				return
			}
			_ = b.Close() // it has failed already
		}
		b.update(func() { b.err = err })
		if err.Error() != reported {
			reported = err.Error()
			report(Lost)
		}
		pause(ctx, checkInterval)
	}
}

// Close gives the line up. It must not overlap [Button.Run].
func (b *Button) Close() error {
	input := b.input
	if b.input = nil; input == nil {
		return nil
	}
	return input.Close()
}

func (b *Button) attach() error {
	if b.input != nil {
		return nil
	}
	input, err := b.open()
	if err != nil {
		return err
	}
	on, err := input.On()
	if err != nil {
		return AbsentError{errors.Join(err, input.Close())}
	}
	b.input = input
	b.update(func() { b.reading.State, b.err = on, nil })
	return nil
}

// follow returns nil when ctx ends.
func (b *Button) follow(ctx context.Context, report func(Event)) error {
	var last uint32
	var pulses meter
	var longAt time.Time // zero unless a press may yet become long
	for ctx.Err() == nil {
		wait := checkInterval
		if !longAt.IsZero() {
			wait = min(wait, time.Until(longAt))
		}
		edges, measuring, err := b.await(ctx, wait)
		if err != nil {
			return err
		}
		readAt := time.Now()
		if len(edges) == 0 {
			on, err := b.input.On()
			if err != nil {
				return err
			}
			if !longAt.IsZero() && !time.Now().Before(longAt) {
				if longAt = (time.Time{}); on {
					report(LongPress)
				}
			}
		} else if longAt = (time.Time{}); edges[len(edges)-1].On && edges[len(edges)-1].Age <= maxAge && b.longPress > 0 {
			longAt = time.Now().Add(b.longPress)
		}
		for i, edge := range edges {
			wasOn := b.count(edge, edge.Sequence-last)
			last = edge.Sequence
			switch {
			case edge.Age > maxAge && i == len(edges)-1:
				report(Found)
			case edge.Age > maxAge, len(edges)-i > maxReported:
			case edge.On:
				report(Press)
			case wasOn:
				report(Release)
			}
		}
		if measuring {
			b.measure(&pulses, readAt, report)
		}
		if len(edges) > 0 {
			pause(ctx, batchInterval)
		}
	}
	return nil
}

// await waits for edges. If a measurement is due, it only takes those that are queued.
func (b *Button) await(ctx context.Context, wait time.Duration) (edges []Edge, measuring bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	b.update(func() { measuring, b.asked, b.interrupt = b.asked, false, cancel })
	if measuring {
		cancel()
	}
	edges, err = b.input.Edges(ctx)
	return edges, measuring, err
}

func (b *Button) measure(pulses *meter, at time.Time, report func(Event)) {
	now, _ := b.Read() // it has no error while its input is followed
	if rate, ok := pulses.next(now.Count, at); ok {
		b.update(func() { b.rate = rate })
		report(Measured)
	}
}

// count takes an edge that is the last of so many. The lost ones before it went
// on and off in turn, so every second one, counting back, was a press.
func (b *Button) count(edge Edge, edges uint32) (wasOn bool) {
	presses := uint64(edges) / 2
	if edge.On {
		presses = (uint64(edges) + 1) / 2
	}
	b.update(func() {
		wasOn = b.reading.State
		b.reading = Reading{State: edge.On, Count: b.reading.Count + presses}
	})
	return wasOn
}

func (b *Button) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
