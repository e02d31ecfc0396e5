package bus_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"
	"time"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

func TestBackpressureLosesNothingAndKeepsItsBound(t *testing.T) {
	for _, c := range []struct{ size, count int }{{1, 1000}, {10, 10_000}, {100, 100_000}} {
		t.Run(fmt.Sprintf("%d messages, queue of %d", c.count, c.size), func(t *testing.T) {
			r, wire := newRig(t), lossless(uint32(c.size))
			rx := r.receiver("rx", wire)
			done := r.sender(to("rx", wire)).start(1, c.count)
			for n := 1; n <= c.count; n++ {
				queued := func() int { return int(rx.Reports()[0].GetReceived()) - (n - 1) }
				if n%(c.count/10) == 1 { // the reader stalls now and then
					r.await("the queue is half full", func() bool { return 2*queued() >= c.size })
					r.sync(rx)
				}
				if got := queued(); got > c.size {
					t.Fatalf("%d messages are queued", got)
				}
				rx.expect(n, 0)
			}
			r.must(<-done)
			rx.expectCounts(uint64(c.count), 0)
		})
	}
}

func TestSendWaitsForRoomUntilItsContextEnds(t *testing.T) {
	r, wire := newRig(t), lossless(2)
	rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
	tx.send(1, 2)
	ctx, cancel := context.WithTimeout(r.ctx, 600*time.Millisecond) // past the patience with drop_oldest
	defer cancel()
	if err := tx.Send(ctx, number(99), nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("sending to a full queue: %v", err)
	}
	rx.expect(1, 0)
	rx.expect(2, 0)
	tx.send(3, 3)
	rx.expect(3, 0)
}

func TestTheFirstMessageWaitsForALateReceiver(t *testing.T) {
	r, wire := newRig(t), lossless(4)
	tx := r.sender(to("rx", wire))
	done := tx.start(1, 1)
	r.sync(tx.conn)
	r.receiver("rx", wire).expect(1, 0)
	r.must(<-done)
}

func TestARestartedReceiverGetsWhatTheSenderHeldBack(t *testing.T) {
	r, wire := newRig(t), lossless(4)
	rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
	tx.send(1, 4)
	tx.awaitResync()
	done := tx.start(5, 100)
	rx.kill()

	rx = r.receiver("rx", wire)
	for n := 5; n <= 100; n++ {
		rx.expect(n, 0)
	}
	r.must(<-done)
	tx.awaitResync()
}

func TestARestartedSenderRespectsWhatIsStillQueued(t *testing.T) {
	r, wire := newRig(t), lossless(4)
	rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
	tx.send(1, 3)
	tx.conn.Close()

	tx = r.sender(to("rx", wire))
	done := tx.start(4, 100)
	r.await("the queue is full", func() bool { return rx.Reports()[0].GetReceived() >= 4 })
	r.sync(tx.conn, rx)
	rx.expectCounts(4, 0)
	for n := 1; n <= 100; n++ {
		rx.expect(n, 0)
	}
	r.must(<-done)
}

func TestAGoneReceiverIsNotWaitedFor(t *testing.T) {
	r, wire := newRig(t), lossless(2)
	stuck, live := r.receiver("stuck", wire), r.receiver("live", wire)
	tx := r.sender(to("stuck", wire), to("live", wire))
	done := tx.start(1, 50)
	live.expect(1, 0)
	live.expect(2, 0)
	stuck.kill()
	tx.SetGone([]string{"stuck"})
	for n := 3; n <= 50; n++ {
		live.expect(n, 0)
	}
	r.must(<-done)
}

func TestConcurrentSendsKeepEachCallersOrder(t *testing.T) {
	const callers, each = 4, 500
	r, wire := newRig(t), lossless(16)
	rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
	var done []<-chan error
	for caller := range callers {
		done = append(done, tx.start(caller*each, (caller+1)*each-1))
	}
	var seen [callers]int
	for sequence := uint64(1); sequence <= callers*each; sequence++ {
		e := rx.next().Envelope
		n, err := strconv.Atoi(string(e.GetPayload()))
		if err != nil || e.GetSequence() != sequence || n%each != seen[n/each] {
			t.Fatalf("message %d is %v, after %v", sequence, e, seen)
		}
		seen[n/each]++
	}
	for _, d := range done {
		r.must(<-d)
	}
}

func TestASenderThatIgnoresCreditsCannotGrowTheQueue(t *testing.T) {
	const sent = 1000
	r := newRig(t)
	rx := r.receiver("rx", lossless(4))
	var frames []*pb.Envelope
	for n := 1; n <= sent; n++ {
		frames = append(frames, numbered(n))
	}
	r.forge(frames...)
	r.sync(rx)
	if event := rx.next(); event.Kind != bus.Received || event.Missed < sent-50 {
		t.Fatalf("only %d of %d were dropped", event.Missed, sent)
	}
}
