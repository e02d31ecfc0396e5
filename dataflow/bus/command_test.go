package bus_test

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

func TestClockTakesOnlyItsOwnRecentBeacons(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clock, other := bus.NewClock(), bus.NewClock()
		check := func(want string, beacons ...*pb.Beacon) {
			t.Helper()
			err := clock.Check(beacons...)
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		beacon := clock.Beacon()
		check("before this node started")
		check("before this node started", other.Beacon())
		check("", other.Beacon(), beacon)
		check("old", &pb.Beacon{Boot: clock.Boot(), UptimeNanos: 1}) // from the future

		time.Sleep(time.Second)
		check("", beacon)
		time.Sleep(time.Nanosecond)
		check("old", beacon)

		beacon = clock.Beacon()
		clock.SetEpoch(1)
		check("halt", beacon)
		check("", clock.Beacon())
	})
}

// epochReceiver vets by boot and epoch alone, so that a slow machine cannot age a command.
func (r *rig) epochReceiver(node string, wire *pb.Wire) *receiver {
	return r.receiverWith(node, wire, func(clock *bus.Clock, e *pb.Envelope) bool {
		if size := r.transport.size; size > 0 && len(e.GetPayload()) != size {
			r.Errorf("a command is vetted with %d of its %d bytes", len(e.GetPayload()), size)
		}
		err := clock.Check(e.GetBeacons()...)
		return err == nil || strings.Contains(err.Error(), "old")
	})
}

func TestEachReceiverOfACommandFindsItsOwnBeacon(t *testing.T) {
	over(t, local, func(r *rig) {
		wire := lossless(4)
		a, b := r.epochReceiver("a", wire), r.epochReceiver("b", wire)
		tx := r.sender(to("a", wire), to("b", wire))
		for n := 1; n <= 3; n++ {
			tx.send(n, n)
			a.expect(n, 0)
			if got := b.next().Envelope.GetBeacons(); len(got) != 2 {
				r.Fatalf("message %d echoes %v", n, got)
			}
			a.Beacon()
			b.Beacon()
		}
	})
}

func TestACommandThatEchoesAnEarlierEpochIsRefused(t *testing.T) {
	over(t, local, func(r *rig) {
		wire := lossy(4)
		rx, tx := r.epochReceiver("rx", wire), r.sender(to("rx", wire))
		tx.awaitResync()
		rx.clock.SetEpoch(1)
		tx.send(1, 1)
		r.sync(rx)
		rx.expectCounts(0, 1)

		rx.Beacon()
		r.sync(rx, tx.conn)
		tx.send(2, 2)
		rx.expect(2, 1)
	})
}

// watchedContext tells when someone begins to wait on it.
type watchedContext struct {
	context.Context
	waiting chan struct{}
}

func (c *watchedContext) Done() <-chan struct{} {
	select {
	case c.waiting <- struct{}{}:
	default:
	}
	return c.Context.Done()
}

// fullWait starts a Send into a full queue, and returns once it has begun to wait.
func (r *rig) fullWait(tx *sender, n int) <-chan error {
	ctx := &watchedContext{Context: r.ctx, waiting: make(chan struct{}, 1)}
	done := make(chan error, 1)
	go func() { done <- tx.Send(ctx, r.message(n), nil) }()
	<-ctx.waiting
	return done
}

func TestACommandThatWaitedThroughAHaltIsRefused(t *testing.T) {
	over(t, local, func(r *rig) {
		wire := lossless(1)
		rx, tx := r.epochReceiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 1)
		r.sync(rx)
		forRoom, forItsTurn := r.fullWait(tx, 2), r.fullWait(tx, 3)
		rx.clock.SetEpoch(1)
		rx.expect(1, 0) // this gives room, and a beacon of the new epoch
		r.must(<-forRoom)
		r.must(<-forItsTurn)
		r.sync(tx.conn, rx)
		rx.expectCounts(1, 2)
		tx.send(4, 4)
		rx.expect(4, 2)
	})
}

func TestACommandThatWaitedThroughARestartIsRefused(t *testing.T) {
	over(t, local, func(r *rig) {
		wire := lossless(1)
		rx, tx := r.epochReceiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 1)
		done := r.fullWait(tx, 2)
		rx.kill()
		rx = r.epochReceiver("rx", wire)
		r.must(<-done)
		tx.send(3, 3)
		rx.expect(3, 1)
	})
}
