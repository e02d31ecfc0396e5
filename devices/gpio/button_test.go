package gpio

import (
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

// bench is a button on a fake input, in fake time.
type bench struct {
	*Button
	batches chan []Edge

	mu      *sync.Mutex // guards the rest
	queued  []Edge      // wakes nobody
	on      bool
	failure error
	events  []Event
}

type fakeInput struct{ *bench }

func (f fakeInput) On() (on bool, err error) {
	f.locked(func() { on, err = f.on, f.failure })
	return on, err
}

func (f fakeInput) Close() error { return nil }

func (f fakeInput) Edges(ctx context.Context) ([]Edge, error) {
	var queued []Edge
	if f.locked(func() { queued, f.queued = f.queued, nil }); queued != nil {
		return queued, nil
	}
	select {
	case edges := <-f.batches:
		return edges, nil
	case <-ctx.Done():
		return nil, nil
	}
}

// onBench runs a test on a button that is prepared by setup, and whose long press takes 1.5 s.
func onBench(t *testing.T, setup bench, test func(*testing.T, *bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &setup
		b.batches, b.mu = make(chan []Edge), new(sync.Mutex)
		var err error
		if b.Button, err = NewButton(func() (Input, error) { return fakeInput{b}, nil }, 1500*time.Millisecond); err != nil {
			t.Fatal(err)
		}
		go b.Run(t.Context(), func(e Event) { b.locked(func() { b.events = append(b.events, e) }) })
		test(t, b)
	})
}

func (b *bench) locked(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
}

func (b *bench) play(edges ...Edge) {
	synctest.Wait()
	b.locked(func() { b.on = edges[len(edges)-1].On })
	b.batches <- edges
}

func (b *bench) after(t *testing.T, d time.Duration, want ...Event) {
	t.Helper()
	time.Sleep(d)
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !slices.Equal(b.events, want) {
		t.Fatalf("the events are %v, want %v", b.events, want)
	}
	b.events = nil
}

func TestLongPress(t *testing.T) {
	onBench(t, bench{on: true}, func(t *testing.T, b *bench) {
		b.after(t, time.Minute, Found) // held from the start is no press
		b.play(Edge{On: false, Sequence: 1}, Edge{On: true, Sequence: 2})
		b.after(t, 1499*time.Millisecond, Release, Press)
		b.play(Edge{On: false, Sequence: 3})
		b.after(t, time.Minute, Release)
		b.play(Edge{On: true, Sequence: 4})
		b.after(t, 1499*time.Millisecond, Press)
		b.after(t, time.Millisecond, LongPress)
		b.after(t, time.Minute)
	})
}

func TestAFloodIsCountedButNotReported(t *testing.T) {
	onBench(t, bench{}, func(t *testing.T, b *bench) {
		var edges []Edge
		for i := range uint32(1000) {
			edges = append(edges, Edge{On: i%2 == 0, Sequence: i + 1})
		}
		b.play(edges...)
		b.after(t, time.Second, Found, Press, Release, Press, Release, Press, Release, Press, Release)
		if got, _ := b.Read(); got != (Reading{Count: 500}) {
			t.Errorf("got %v", got)
		}
	})
}

func TestTheSequenceWraps(t *testing.T) {
	onBench(t, bench{}, func(t *testing.T, b *bench) {
		b.play(Edge{On: true, Sequence: math.MaxUint32}, Edge{On: true, Sequence: 3})
		synctest.Wait()
		if got, _ := b.Read(); got.Count != 1<<31+2 {
			t.Errorf("got %v", got)
		}
	})
}

func TestLostEdgesAreCounted(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var b Button
		on, presses := rapid.Bool().Draw(t, "at start"), uint64(0)
		for _, edges := range rapid.SliceOfN(rapid.Uint32Range(1, 9), 1, 20).Draw(t, "edges to the next one seen") {
			for range edges {
				if on = !on; on {
					presses++
				}
			}
			b.count(Edge{On: on}, edges)
		}
		if got, _ := b.Read(); got != (Reading{on, presses}) {
			t.Fatalf("got %v, want %v and %d", got, on, presses)
		}
	})
}

func TestALostChipIsReportedOnceAndKeepsTheCount(t *testing.T) {
	gone := errors.New("gone")
	onBench(t, bench{failure: gone}, func(t *testing.T, b *bench) {
		b.after(t, time.Minute, Lost)
		b.locked(func() { b.failure = nil })
		b.after(t, checkInterval, Found)
		b.play(Edge{On: true, Sequence: 5})
		b.after(t, 0, Press)
		b.locked(func() { b.failure = gone })
		b.after(t, time.Minute, Lost)
		if _, err := b.Read(); err == nil {
			t.Error("a lost button was read")
		}
		b.locked(func() { b.failure, b.on = nil, false })
		b.after(t, checkInterval, Found)
		b.play(Edge{On: true, Sequence: 1})
		b.after(t, 0, Press)
		if got, err := b.Read(); err != nil || got != (Reading{true, 4}) {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestOnlyAnAbsentLineIsWaitedFor(t *testing.T) {
	busy := errors.New("busy")
	if _, err := NewButton(func() (Input, error) { return nil, busy }, 0); !errors.Is(err, busy) {
		t.Errorf("got %v", err)
	}
}

func TestRate(t *testing.T) {
	onBench(t, bench{}, func(t *testing.T, b *bench) {
		b.Measure()
		b.after(t, 2*time.Second, Found) // the first has nothing to compare with

		// The process was held up: it is asked before it has read 15 pulses.
		b.locked(func() { b.queued = []Edge{{On: true, Sequence: 29}} })
		b.Measure()
		b.after(t, batchInterval, Press, Measured)
		if b.Rate() != 7.5 {
			t.Errorf("got %v", b.Rate())
		}

		// The ticks that it missed follow at once.
		b.Measure()
		b.after(t, time.Second)
		b.Measure()
		b.after(t, 0, Measured)
		if b.Rate() != 0 {
			t.Errorf("with no pulses, got %v", b.Rate())
		}
	})
}

func TestAPressFromBeforeAStallIsOnlyCounted(t *testing.T) {
	onBench(t, bench{}, func(t *testing.T, b *bench) {
		b.after(t, time.Second, Found)
		b.play(Edge{true, 1, 4 * time.Second}, Edge{false, 2, 3 * time.Second}, Edge{true, 3, 2 * time.Second})
		b.after(t, time.Minute, Found)
		if got, _ := b.Read(); got != (Reading{State: true, Count: 2}) {
			t.Errorf("got %+v", got)
		}
	})
}
