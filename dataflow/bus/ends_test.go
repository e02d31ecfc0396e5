package bus_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

// These tests are of ends that come late, freeze, start again, change or finish.

func TestTheFirstMessageWaitsForALateReceiver(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossless(4)
		tx := r.sender(to("rx", wire))
		done := tx.start(1, 1)
		r.sync(tx.conn)
		r.receiver("rx", wire).expect(1, 0)
		r.must(<-done)
	})
}

func TestARestartedReceiverGetsWhatTheSenderHeldBack(t *testing.T) {
	over(t, every, func(r *rig) {
		wire, last := lossless(4), r.many(100, 20)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 4)
		tx.awaitResync()
		rx.awaitCounts(4, 0)
		done := tx.start(5, last)
		rx.kill()

		rx = r.receiver("rx", wire)
		for n := 5; n <= last; n++ {
			rx.expect(n, 0)
		}
		r.must(<-done)
		tx.awaitResync()
	})
}

func TestARestartedSenderRespectsWhatIsStillQueued(t *testing.T) {
	over(t, every, func(r *rig) {
		wire, last := lossless(4), r.many(100, 20)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 3)
		rx.awaitCounts(3, 0)
		tx.conn.Close()

		tx = r.sender(to("rx", wire))
		done := tx.start(4, last)
		rx.awaitCounts(4, 0)
		r.sync(tx.conn, rx)
		rx.expectCounts(4, 0)
		for n := 1; n <= last; n++ {
			rx.expect(n, 0)
		}
		r.must(<-done)
	})
}

func TestAGoneReceiverIsNotWaitedFor(t *testing.T) {
	over(t, every, func(r *rig) {
		const last = 80 // more than a pool has buffers
		wire := lossless(2)
		stuck, live := r.receiver("stuck", wire), r.receiver("live", wire)
		tx := r.sender(to("stuck", wire), to("live", wire))
		done := tx.start(1, last)
		live.expect(1, 0)
		live.expect(2, 0)
		stuck.kill()
		tx.SetGone([]string{"stuck"})
		for n := 3; n <= last; n++ {
			live.expect(n, 0)
		}
		r.must(<-done)
	})
}

// freeze stops an end as SIGSTOP would, until the function that it returns is called or the test ends.
func (r *rig) freeze(end interface{ Guard() sync.Locker }) (thaw func()) {
	end.Guard().Lock()
	thaw = sync.OnceFunc(end.Guard().Unlock)
	r.Cleanup(thaw)
	return thaw
}

func TestAFrozenDropOldestReceiverStallsNobodyAndThenGetsTheNewest(t *testing.T) {
	over(t, every, func(r *rig) {
		// That is several windows, more than a pool, and in chunks more than a socket keeps.
		count, liveWire, frozenWire := r.many(5000, 100), lossless(10), lossy(3)
		live, frozen := r.receiver("live", liveWire), r.receiver("frozen", frozenWire)
		tx := r.sender(to("live", liveWire), to("frozen", frozenWire))
		tx.send(1, 1)
		live.expect(1, 0)
		frozen.expect(1, 0)

		thaw := r.freeze(frozen)
		done := tx.start(2, count)
		for n := 2; n <= count; n++ {
			live.expect(n, 0)
		}
		r.must(<-done)
		thaw()
		frozen.follow(1, count)
		if report := frozen.report(); r.transport.oldTap { // chunks stood in for the buffers that had been used again
			frozen.unshared = report.GetReceived() - max(1, report.GetShared())
		}
	})
}

func TestAFrozenBackpressureReceiverLosesNothing(t *testing.T) {
	over(t, every, func(r *rig) {
		const last = 30
		wire := lossless(last - 10)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 1)
		rx.expect(1, 0)

		thaw := r.freeze(rx)
		done := tx.start(2, last)
		select {
		case err := <-done:
			r.Fatalf("the sender went on without the receiver: %v", err)
		case <-time.After(pastPatience):
		}
		thaw()
		for n := 2; n <= last; n++ {
			rx.expect(n, 0)
		}
		r.must(<-done)
	})
}

func TestAFrozenSenderDoesNotHoldUpItsReceiver(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossless(2)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 2)
		rx.awaitCounts(2, 0)

		thaw := r.freeze(tx)
		rx.expect(1, 0)
		rx.expect(2, 0)
		r.sync(rx)
		thaw()
		tx.send(3, 4)
		rx.expect(3, 0)
		rx.expect(4, 0)
	})
}

func TestWhatASenderSentOutlivesItOnceItHasDrained(t *testing.T) {
	for name, wire := range map[string]*pb.Wire{"drop_oldest": lossy(8), "backpressure": lossless(8)} {
		t.Run(name, func(t *testing.T) {
			transports := every
			if !wire.GetBackpressure() {
				transports = local // a lane keeps only the newest for a receiver that is slow
			}
			over(t, transports, func(r *rig) {
				rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
				tx.send(1, 1)
				rx.expect(1, 0)

				thaw, ended := r.freeze(rx), make(chan error, 1)
				go func() {
					err := <-tx.start(2, 3)
					tx.Drain(r.ctx)
					ended <- errors.Join(err, tx.conn.Flush(r.ctx))
					tx.conn.Close()
				}()
				time.Sleep(100 * time.Millisecond) // a sender that does not wait has gone by now
				thaw()
				r.must(take(r, ended))
				rx.expect(2, 0)
				rx.expect(3, 0)
			})
		})
	}
}

func TestDrainGivesUpOnAFrozenDropOldestReceiver(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossy(2)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 1)
		rx.expect(1, 0)
		thaw := r.freeze(rx)
		tx.send(2, 2)
		tx.Drain(r.ctx)
		r.must(r.ctx.Err())
		thaw()
		rx.expect(2, 0)
	})
}

func TestClosedComesAfterTheLastMessage(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossy(5)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		for n := 1; n <= 2; n++ {
			tx.deliver(n, n, rx)
		}
		rx.CloseInput("in", true)
		tx.deliver(3, 3, rx)
		rx.expect(1, 0)
		rx.expect(2, 0)
		if event := rx.next(); event.Kind != bus.Closed || !event.Failed || !rx.Drained() {
			r.Fatalf("got %+v, want a failed close that drains the inbox", event)
		}
		rx.expectCounts(2, 1)
	})
}

func TestReceiversChangeWhileTheSenderRuns(t *testing.T) {
	over(t, every, func(r *rig) {
		wire, farWire := lossless(2), remote(lossless(2))
		tx := r.sender()
		tx.send(1, 1)
		stays, stuck := r.epochReceiver("stays", wire), r.epochReceiver("stuck", wire)
		tx.rewire(to("stuck", wire), to("stays", wire))
		tx.send(2, 3)
		stays.expect(2, 0)
		stays.expect(3, 0)
		done := r.fullWait(tx, 4)
		stuck.kill()

		added := r.far("added", farWire)
		tx.rewire(to("stays", wire), to("added", farWire))
		r.must(<-done)
		stays.expect(4, 0)
		added.expect(4, 0)

		// A wire that is removed and put back counts its bytes afresh.
		tx.rewire()
		tx.rewire(to("stays", wire), to("added", farWire))
		done = tx.start(5, 20)
		for n := 5; n <= 20; n++ {
			stays.expect(n, 0)
			added.expect(n, 0)
		}
		r.must(<-done)
	})
}

func TestACancelledSendLeavesTheNextMessageWhole(t *testing.T) {
	over(t, local, func(r *rig) {
		wire := lossless(4)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		ctx, cancel := context.WithCancel(r.ctx)
		cancel()
		for range 100 { // more than a pool has buffers
			if err := tx.Send(ctx, r.message(99), nil); !errors.Is(err, context.Canceled) {
				r.Fatalf("got %v", err)
			}
		}
		tx.send(1, 1)
		rx.expect(1, 0)
	})
}
