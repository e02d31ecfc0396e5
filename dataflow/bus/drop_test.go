package bus_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

func TestDropOldestKeepsTheNewestAndCountsTheRest(t *testing.T) {
	// A lane drops in the sender too, so only the very newest is sure to cross.
	for size, transports := range map[int][]transport{1: every, 3: local} {
		t.Run(fmt.Sprintf("queue of %d", size), func(t *testing.T) {
			over(t, transports, func(r *rig) {
				wire, sent := lossy(uint32(size)), r.many(20_000, 100)
				rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
				tx.deliver(1, sent, rx)
				received := uint64(sent)
				if r.transport.remote || r.transport.shares() { // it may have fallen behind on a busy machine
					received = rx.report().GetReceived()
				}
				rx.expectCounts(received, uint64(sent-size))
				rx.expect(sent-size+1, uint64(sent-size))
				for n := sent - size + 2; n <= sent; n++ {
					rx.expect(n, 0)
				}
			})
		})
	}
}

func TestMissedIsToldByTheMessageAfterTheGap(t *testing.T) {
	over(t, forgeable, func(r *rig) {
		rx, tx := r.receiver("rx", lossy(3)), r.forger()
		tx.sendNumbers(1, 2, 5, 5, 2)
		r.sync(rx)
		rx.expectCounts(3, 2)
		rx.expect(1, 0)
		rx.expect(2, 0)
		rx.expect(5, 2)

		// A message that is pushed out hands on the gap before it.
		tx.sendNumbers(8, 9, 10, 11)
		r.sync(rx)
		rx.expect(9, 3)
		rx.CountDrop(0)
		rx.expect(10, 1)
	})
}

func TestAProbeShowsLossAtTheEndOfAStream(t *testing.T) {
	over(t, forgeable, func(r *rig) {
		rx, tx := r.receiver("rx", lossy(3)), r.forger()
		tx.send(tx.numbered(1), &pb.Envelope{Boot: forgedBoot, Sequence: 4, Probe: true})
		r.sync(rx)
		rx.expectCounts(1, 3)
	})
}

func TestASenderIsAskedToResyncOnAJoinAndOnAGap(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossy(1)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.awaitResync()

		tx.send(1, 1)
		rx.expect(1, 0)
		tx.Probe()
		r.sync(tx.conn, rx, rx, tx.conn)
		if len(tx.resyncs) > 0 {
			r.Fatal("a resync was asked for with nothing missed")
		}

		tx.deliver(2, 3, rx)
		tx.awaitResync()
		rx.expect(3, 1)
	})
}

func TestAReceiverAsksForAResyncByCountingADrop(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossy(4)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.awaitResync()
		tx.send(1, 1)
		rx.expect(1, 0)
		rx.CountDrop(0)
		tx.awaitResync()
	})
}

func TestASilentReceiverDoesNotStallTheOthers(t *testing.T) {
	for name, joined := range map[string]bool{"never there": false, "killed": true} {
		t.Run(name, func(t *testing.T) {
			over(t, every, func(r *rig) {
				wire, count := lossless(20), r.many(5000, 80) // over a window, and over a pool
				live := r.receiver("live", wire)
				tx := r.sender(to("live", wire), to("silent", lossy(1)))
				if joined {
					silent := r.receiver("silent", lossy(1))
					tx.send(0, 0)
					live.expect(0, 0)
					silent.kill()
				}
				// Feedback that comes more often than the sender's patience must not renew it.
				ctx, stop := context.WithCancel(r.ctx)
				var chatter sync.WaitGroup
				defer chatter.Wait()
				defer stop()
				chatter.Go(func() {
					for ticks := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-ticks {
						tx.Probe()
					}
				})
				done := tx.start(1, count)
				for n := 1; n <= count; n++ {
					live.expect(n, 0)
				}
				r.must(<-done)
			})
		})
	}
}

func TestASlowConsumerDoesNotStallAFastOne(t *testing.T) {
	over(t, every, func(r *rig) {
		count, fastWire, slowWire := r.many(5000, 100), lossless(10), lossy(50)
		fast, slow := r.receiver("fast", fastWire), r.receiver("slow", slowWire)
		tx := r.sender(to("fast", fastWire), to("slow", slowWire))
		tx.send(1, 1)
		fast.expect(1, 0)
		dweltOn := slow.next().Envelope

		done := tx.start(2, count)
		for n := 2; n <= count; n++ {
			fast.expect(n, 0)
		}
		r.must(<-done)
		if n := r.numberIn(dweltOn); n != 1 {
			r.Fatalf("the message that the slow consumer has in hand became %d", n)
		}
		slow.follow(1, count)
	})
}

func TestOvertakenClosesWhenTheQueueWouldHaveDroppedTheMessage(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossy(2)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.deliver(1, 1, rx)
		rx.expect(1, 0)
		overtaken := rx.Overtaken(0)
		for n, want := range []bool{false, true} {
			tx.deliver(n+2, n+2, rx)
			if isClosed(overtaken) != want {
				r.Fatalf("with %d queued, overtaken is not %v", n+1, want)
			}
		}
	})
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
