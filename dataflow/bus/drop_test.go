package bus_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

// numbered is the frame that a sender makes of its nth message.
func numbered(n int) *pb.Envelope {
	return &pb.Envelope{Boot: 1, Sequence: uint64(n), Encoding: pb.Encoding_ENCODING_JSON, Payload: number(n).Data}
}

func TestDropOldestKeepsTheNewestAndCountsTheRest(t *testing.T) {
	const sent = 20_000
	for _, size := range []int{1, 3} {
		r, wire := newRig(t), lossy(uint32(size))
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, sent)
		r.sync(rx)
		rx.expectCounts(sent, uint64(sent-size))
		rx.expect(sent-size+1, uint64(sent-size))
		for n := sent - size + 2; n <= sent; n++ {
			rx.expect(n, 0)
		}
	}
}

func TestMissedIsToldByTheMessageAfterTheGap(t *testing.T) {
	r := newRig(t)
	rx := r.receiver("rx", lossy(3))
	r.forge(numbered(1), numbered(2), numbered(5), numbered(5), numbered(2))
	r.sync(rx)
	rx.expectCounts(3, 2)
	rx.expect(1, 0)
	rx.expect(2, 0)
	rx.expect(5, 2)

	// A message that is pushed out hands on the gap before it.
	r.forge(numbered(8), numbered(9), numbered(10), numbered(11))
	r.sync(rx)
	rx.expect(9, 3)
	rx.CountDrop(0)
	rx.expect(10, 1)
}

func TestAProbeShowsLossAtTheEndOfAStream(t *testing.T) {
	r := newRig(t)
	rx := r.receiver("rx", lossy(3))
	r.forge(numbered(1), &pb.Envelope{Boot: 1, Sequence: 4, Probe: true})
	r.sync(rx)
	rx.expectCounts(1, 3)
}

func TestASenderIsAskedToResyncOnAJoinAndOnAGap(t *testing.T) {
	r, wire := newRig(t), lossy(1)
	rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
	tx.awaitResync()

	tx.send(1, 1)
	rx.expect(1, 0)
	tx.Probe()
	r.sync(tx.conn, rx, rx, tx.conn)
	if len(tx.resyncs) > 0 {
		t.Fatal("a resync was asked for with nothing missed")
	}

	tx.send(2, 3)
	tx.awaitResync()
	rx.expect(3, 1)
}

func TestASilentReceiverDoesNotStallTheOthers(t *testing.T) {
	const count = 10_000 // several windows
	for _, joined := range []bool{false, true} {
		r, wire := newRig(t), lossless(100)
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
		chatter.Go(func() {
			for ticks := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-ticks {
				tx.Probe()
			}
		})
		done := tx.start(1, count)
		for n := 1; n <= count; n++ {
			live.expect(n, 0)
		}
		r.must(<-done)
		stop()
		chatter.Wait()
	}
}

func TestOvertakenClosesWhenTheQueueWouldHaveDroppedTheMessage(t *testing.T) {
	r, wire := newRig(t), lossy(2)
	rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
	tx.send(1, 1)
	rx.expect(1, 0)
	overtaken := rx.Overtaken(0)
	for n, want := range []bool{false, true} {
		tx.send(n+2, n+2)
		r.sync(rx)
		if isClosed(overtaken) != want {
			t.Fatalf("with %d queued, overtaken is not %v", n+1, want)
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestClosedComesAfterTheLastMessage(t *testing.T) {
	r, wire := newRig(t), lossy(5)
	rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
	tx.send(1, 2)
	r.sync(rx)
	rx.CloseInput("in", true)
	tx.send(3, 3)
	r.sync(rx)
	rx.expect(1, 0)
	rx.expect(2, 0)
	if event := rx.next(); event.Kind != bus.Closed || !event.Failed || !rx.Drained() {
		t.Fatalf("got %+v, want a failed close that drains the inbox", event)
	}
	rx.expectCounts(2, 1)
}

func TestAReceiverAsksForAResyncByCountingADrop(t *testing.T) {
	r, wire := newRig(t), lossy(4)
	rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
	tx.awaitResync()
	tx.send(1, 1)
	rx.expect(1, 0)
	rx.CountDrop(0)
	tx.awaitResync()
}
