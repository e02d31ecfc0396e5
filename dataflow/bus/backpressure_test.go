package bus_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"
)

// pastPatience is longer than a sender waits for a drop_oldest receiver.
const pastPatience = 600 * time.Millisecond

func TestBackpressureLosesNothingAndKeepsItsBound(t *testing.T) {
	for _, c := range []struct{ size, small, large int }{{1, 300, 30}, {10, 2000, 100}, {100, 20_000, 300}} {
		t.Run(fmt.Sprintf("queue of %d", c.size), func(t *testing.T) {
			over(t, every, func(r *rig) { r.keepsItsBound(c.size, r.many(c.small, c.large)) })
		})
	}
	t.Run("a long run", func(t *testing.T) {
		over(t, []transport{overBus, overDirect}, func(r *rig) { r.keepsItsBound(100, 100_000) })
	})
}

func (r *rig) keepsItsBound(size, count int) {
	wire := lossless(uint32(size))
	rx := r.receiver("rx", wire)
	done := r.sender(to("rx", wire)).start(1, count)
	for n := 1; n <= count; n++ {
		queued := func() int { return int(rx.report().GetReceived()) - (n - 1) }
		if n%(count/10) == 1 { // the reader stalls now and then
			r.await("the queue is half full", func() bool { return 2*queued() >= min(size, count-n) })
			r.sync(rx)
		}
		if got := queued(); got > size {
			r.Fatalf("%d messages are queued", got)
		}
		rx.expect(n, 0)
	}
	r.must(<-done)
	rx.expectCounts(uint64(count), 0)
}

func TestSendWaitsForRoomUntilItsContextEnds(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossless(2)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		tx.send(1, 2)
		ctx, cancel := context.WithTimeout(r.ctx, pastPatience)
		defer cancel()
		if err := tx.Send(ctx, r.message(99), nil); !errors.Is(err, context.DeadlineExceeded) {
			r.Fatalf("sending to a full queue: %v", err)
		}
		rx.expect(1, 0)
		rx.expect(2, 0)
		tx.send(3, 3)
		rx.expect(3, 0)
	})
}

func TestConcurrentSendsKeepEachCallersOrder(t *testing.T) {
	over(t, every, func(r *rig) {
		const callers = 4
		wire, each := lossless(16), r.many(500, 25)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		var done []<-chan error
		for caller := range callers {
			done = append(done, tx.start(caller*each, (caller+1)*each-1))
		}
		var seen [callers]int
		for sequence := 1; sequence <= callers*each; sequence++ {
			e := rx.next().Envelope
			n := r.numberIn(e)
			if e.GetSequence() != uint64(sequence) || n%each != seen[n/each] {
				r.Fatalf("message %d has the sequence number %d and holds %d, after %v", sequence, e.GetSequence(), n, seen)
			}
			seen[n/each]++
		}
		for _, d := range done {
			r.must(<-d)
		}
	})
}

func TestASenderThatIgnoresCreditsCannotGrowTheQueue(t *testing.T) {
	over(t, forgeable, func(r *rig) {
		rx, sent := r.receiver("rx", lossless(4)), r.many(1000, 60)
		numbers := make([]int, sent)
		for i := range numbers {
			numbers[i] = i + 1
		}
		r.forger().sendNumbers(numbers...)
		r.sync(rx)
		if event := rx.next(); event.Missed < uint64(sent-24) || r.numberIn(event.Envelope) != int(event.Missed)+1 {
			r.Fatalf("only %d of %d were dropped", event.Missed, sent)
		}
	})
}
