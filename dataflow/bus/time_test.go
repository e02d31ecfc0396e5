package bus_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

func timer(name string, period time.Duration, size uint32) *pb.Wire {
	return &pb.Wire{Input: name, Timer: durationpb.New(period), QueueSize: size}
}

// ticking is an inbox of timers, which needs no bus and so can run on a fake clock.
type ticking struct {
	*bus.Inbox
	t     *testing.T
	began time.Time
	start chan struct{}
	stop  context.CancelFunc
}

func newTicking(t *testing.T, hooks bus.Hooks, wires ...*pb.Wire) *ticking {
	b := &ticking{Inbox: bus.NewInbox(nil, "rx", bus.NewClock(), false), t: t, began: time.Now(), start: make(chan struct{})}
	t.Cleanup(b.Close)
	for _, wire := range wires {
		if err := b.Add(wire, hooks); err != nil {
			t.Fatal(err)
		}
	}
	var ctx context.Context
	ctx, b.stop = context.WithCancel(t.Context())
	go b.RunTimers(ctx, b.start)
	return b
}

// expect takes the next event, and checks when it came. Those times stay under the
// gap between two pulses, after which Next would turn to the bus.
func (b *ticking) expect(kind bus.EventKind, at time.Duration) bus.Event {
	b.t.Helper()
	event, err := b.Next(b.t.Context())
	if took := time.Since(b.began); err != nil || event.Kind != kind || took != at {
		b.t.Fatalf("got %+v, %v at %s; want kind %d at %s", event, err, took, kind, at)
	}
	return event
}

const ms = time.Millisecond

func TestATimerTicksFromTheStartAndKeepsOnlyItsNewest(t *testing.T) {
	for _, backpressure := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			wire := timer("tick", 10*ms, 1)
			wire.Backpressure = backpressure
			b := newTicking(t, bus.Hooks{}, wire)
			time.Sleep(5 * ms)
			close(b.start)
			b.expect(bus.Received, 5*ms)
			b.expect(bus.Received, 15*ms)
			time.Sleep(45 * ms)
			if event := b.expect(bus.Received, 60*ms); string(event.Envelope.GetPayload()) != "6" || event.Missed != 3 {
				t.Errorf("got %+v, want tick 6 after 3 missed", event)
			}
		})
	}
}

func TestATickIsAFreshCommandUntilItHasWaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock := bus.NewClock()
		inbox := bus.NewInbox(nil, "rx", clock, false)
		t.Cleanup(inbox.Close)
		if err := inbox.Add(timer("pulse", time.Hour, 1), bus.Hooks{Command: func(*pb.Envelope) bool { return true }}); err != nil {
			t.Fatal(err)
		}
		start := make(chan struct{})
		close(start)
		go inbox.RunTimers(t.Context(), start)
		event, err := inbox.Next(t.Context())
		if err = errors.Join(err, clock.CheckMessage(event.Envelope)); err != nil {
			t.Error(err)
		}
		if time.Sleep(2 * time.Second); clock.CheckMessage(event.Envelope) == nil {
			t.Error("an old tick counts as fresh")
		}
	})
}

func TestMessagesComeInOrderOfArrivalAndAWakeBeforeThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newTicking(t, bus.Hooks{}, timer("slow", 25*ms, 9), timer("fast", 10*ms, 9))
		close(b.start)
		b.expect(bus.Received, 0)
		b.expect(bus.Received, 0)
		time.Sleep(45 * ms)
		b.Wake()
		b.expect(bus.Woken, 45*ms)
		for i, want := range []int{1, 1, 0, 1, 1} {
			if got := b.expect(bus.Received, 45*ms).Input; got != want {
				t.Errorf("message %d is from input %d, want %d", i, got, want)
			}
		}
	})
}

func TestAStoppedTimerDiscardsItsTicksAndDrainsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newTicking(t, bus.Hooks{}, timer("tick", 10*ms, 9))
		close(b.start)
		time.Sleep(35 * ms)
		b.stop()
		synctest.Wait()
		b.expect(bus.Closed, 35*ms)
		if _, err := b.Next(t.Context()); !errors.Is(err, bus.ErrDrained) {
			t.Fatalf("got %v, want ErrDrained", err)
		}
		time.AfterFunc(ms, b.Wake)
		b.expect(bus.Woken, 36*ms)
	})
}

func TestATimeoutRunsFromStartUpAndAgainFromEachMessage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := timer("tick", 200*ms, 1)
		wire.Timeout = durationpb.New(30 * ms)
		var told atomic.Int32
		b := newTicking(t, bus.Hooks{Silence: func() { told.Add(1) }}, wire)
		check := func(timedOut bool, timeouts uint64, hookCalls int32) {
			t.Helper()
			synctest.Wait()
			report := b.Reports()[0]
			if b.TimedOut("tick") != timedOut || report.GetTimedOut() != timedOut || report.GetTimeouts() != timeouts || told.Load() != hookCalls {
				t.Fatalf("got %v after %d calls of the hook", report, told.Load())
			}
		}
		b.expect(bus.TimedOut, 30*ms)
		check(true, 1, 1)
		time.AfterFunc(70*ms, func() { close(b.start) })
		b.expect(bus.Received, 100*ms)
		check(false, 1, 2)
		b.expect(bus.TimedOut, 130*ms)
		check(true, 2, 3)
		b.expect(bus.Received, 300*ms)
	})
}

func TestOnlyMessagesThatAreTakenInHoldOffATimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wire := timer("tick", 10*ms, 1)
		wire.Timeout = durationpb.New(25 * ms)
		b := newTicking(t, bus.Hooks{Command: func(e *pb.Envelope) bool { return e.GetSequence() <= 10 }}, wire)
		close(b.start)
		for at := 0 * ms; at < 100*ms; at += 10 * ms {
			b.expect(bus.Received, at)
		}
		b.expect(bus.TimedOut, 115*ms)
	})
}

func TestAWiredInputTimesOutAndRecovers(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossy(1)
		wire.Timeout = durationpb.New(20 * ms)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		for n := 1; n <= 2; n++ {
			if event := rx.next(); event.Kind != bus.TimedOut || !rx.TimedOut("in") {
				r.Fatalf("got %+v, want a timeout", event)
			}
			tx.send(n, n)
			rx.expect(n, 0)
		}
	})
}

func TestAFullBackpressureQueueDoesNotTimeOut(t *testing.T) {
	over(t, every, func(r *rig) {
		const timeout = 20 * ms
		wire := lossless(2)
		wire.Timeout = durationpb.New(timeout)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 2)
		rx.awaitCounts(2, 0)
		if time.Sleep(5 * timeout); rx.TimedOut("in") {
			r.Fatal("it timed out while it held its sender back")
		}
		rx.expect(1, 0)
		rx.expect(2, 0)
		if event := rx.next(); event.Kind != bus.TimedOut {
			r.Fatalf("got %+v, want a timeout", event)
		}
	})
}

func TestATimerOutlivesTheWiredInputsUnlessToldNotTo(t *testing.T) {
	for _, finishDespiteTimers := range []bool{false, true} {
		r := newRig(t)
		inbox := bus.NewInbox(r.core(), "rx", bus.NewClock(), finishDespiteTimers)
		t.Cleanup(inbox.Close)
		if inbox.Drained() {
			t.Error("an inbox with no inputs counts as drained")
		}
		r.must(inbox.Add(timer("tick", time.Hour, 1), bus.Hooks{}))
		r.must(inbox.Add(lossy(1), bus.Hooks{}))
		inbox.CloseInput("in", false)
		if inbox.Drained() {
			t.Error("drained before the close was handed out")
		}
		event, err := inbox.Next(r.ctx)
		if err != nil || event.Kind != bus.Closed || event.Input != 1 || event.Failed || inbox.Drained() != finishDespiteTimers {
			t.Errorf("finishDespiteTimers %v: got %+v, %v, drained %v", finishDespiteTimers, event, err, inbox.Drained())
		}
	}
}
