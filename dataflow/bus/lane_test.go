package bus_test

import (
	"bytes"
	"context"
	"strconv"
	"testing"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

func farPair(t *testing.T, wire *pb.Wire) (*rig, *sender, far) {
	t.Parallel()
	r := newRig(t)
	rx, tx := r.far("rx", remote(wire)), r.sender(to("rx", wire))
	tx.Epoch = func() uint64 { return 3 }
	tx.awaitResync()
	return r, tx, rx
}

// timely sends until a message crosses in time, which on a busy machine may not be the first.
func timely(rx *receiver, send func()) *pb.Envelope {
	for {
		send()
		if e := rx.next().Envelope; e.GetLate() != 1 {
			return e
		}
	}
}

func TestASlowLinkGivesWholeFramesAndHoldsUpNothing(t *testing.T) {
	t.Parallel()
	const count, size = 100, 200 << 10
	r, slowWire, nearWire := newRig(t), remote(lossy(count)), lossless(count)
	slow, near := r.far("slow", slowWire), r.receiver("near", nearWire)
	tx := r.sender(to("slow", slowWire), to("near", nearWire))
	tx.send(0, 0)
	slow.expect(0, 0)
	near.expect(0, 0)

	slow.rate.Store(1 << 20)
	frame := make([]byte, size) // used again, as a camera does
	slow.stall.Lock()
	for n := 1; n <= count; n++ {
		copy(frame, bytes.Repeat([]byte{byte(n)}, size))
		r.must(tx.Send(r.ctx, blob(frame), map[string]string{"n": strconv.Itoa(n)}))
		if event := near.next(); event.Missed != 0 || event.Envelope.GetPayload()[0] != byte(n) {
			t.Errorf("the near receiver missed %d before frame %d", event.Missed, n)
		}
	}
	slow.stall.Unlock()
	clear(frame)

	got := 0
	for n := 0; n < count; got++ {
		event := slow.next()
		n += int(event.Missed) + 1
		if e := event.Envelope; !bytes.Equal(e.GetPayload(), bytes.Repeat([]byte{byte(n)}, size)) || e.GetMetadata()["n"] != strconv.Itoa(n) {
			t.Fatalf("frame %d is damaged, or its gap was miscounted", n)
		}
	}
	if carried := slow.carried.Load(); got > 10 || carried > int64(got+1)*size {
		t.Errorf("the link carried %d bytes for %d whole frames", carried, got)
	}
}

func TestTheWindowFollowsTheSpeedOfTheLink(t *testing.T) {
	r, tx, rx := farPair(t, lossy(1))
	cross := func(size int) {
		r.must(tx.Send(r.ctx, blob(make([]byte, size)), nil))
		rx.next()
	}
	for tx.Window("rx") < 4*bus.ChunkSize {
		cross(1 << 20)
	}
	rx.rate.Store(256 << 10)
	cross(512 << 10)
	if got := tx.Window("rx"); got > 128<<10 {
		t.Errorf("the window is %d bytes, which takes over half a second", got)
	}
}

func TestAWireWorksAgainAfterAWholeWindowWasLost(t *testing.T) {
	r, tx, rx := farPair(t, lossy(2))
	rx.stall.Lock()
	r.must(tx.Send(r.ctx, blob(make([]byte, 1<<20)), nil))
	r.sync(tx.conn)
	rx.cut()
	rx.stall.Unlock()
	tx.send(2, 2)
	rx.expect(2, 1)
}

func TestBackpressureSendsAgainWhatAReconnectLost(t *testing.T) {
	r, tx, rx := farPair(t, lossless(20))
	lose := func(send func()) {
		rx.stall.Lock()
		defer rx.stall.Unlock()
		send()
		r.sync(tx.conn)
		rx.cut()
	}
	frame := bytes.Repeat([]byte("frame"), 200_000)
	lose(func() { r.must(tx.Send(r.ctx, blob(frame), nil)) })
	tx.send(2, 2)
	if event := rx.next(); !bytes.Equal(event.Envelope.GetPayload(), frame) || event.Missed > 0 {
		t.Fatalf("got %d bytes after %d missed", len(event.Envelope.GetPayload()), event.Missed)
	}
	rx.expect(2, 0)

	// Nothing follows these, and their sender reuses its buffer.
	lose(func() {
		for data := []byte("3"); data[0] <= '5'; data[0]++ {
			r.must(tx.Send(r.ctx, blob(data), nil))
		}
	})
	const count = 1000
	for n := 3; n <= 5; n++ {
		rx.expect(n, 0)
	}
	done := tx.start(6, count)
	for n := 6; n <= count; n++ {
		if rx.expect(n, 0); n%300 == 0 {
			lose(func() {})
		}
	}
	r.must(<-done)
	rx.expectCounts(count, 0)
}

func TestAReceiverThatStartsAgainIsSentNothingTwice(t *testing.T) {
	r, tx, rx := farPair(t, lossless(20))
	rx.stall.Lock() // so nothing is confirmed
	tx.send(1, 2)
	rx.kill()
	rx.cut()
	rx.stall.Unlock()
	rx = r.far("rx", remote(lossless(20)))
	tx.awaitResync()
	tx.send(3, 3)
	rx.expect(3, 0)
}

func TestALostLastMessageIsFoundOut(t *testing.T) {
	_, tx, rx := farPair(t, lossy(2))
	rx.stall.Lock()
	tx.send(1, 1)
	rx.cut()
	rx.stall.Unlock()
	tx.awaitResync()
	rx.expectCounts(0, 1)
}

func TestOnlyAFreshMessageGetsItsReceiversEpoch(t *testing.T) {
	r, tx, rx := farPair(t, lossy(5))
	cause := bus.Cause{Epoch: 3}
	tx.Cause = func(context.Context) bus.Cause { return cause }
	send := func() { tx.send(1, 1) }
	want := func(what string, e *pb.Envelope, epoch uint64, late uint32) {
		t.Helper()
		if e.GetEpoch() != epoch || e.GetLate() != late || epoch == 0 && rx.clock.CheckMessage(e) == nil {
			t.Errorf("%s has epoch %d and late %d, want %d and %d", what, e.GetEpoch(), e.GetLate(), epoch, late)
		}
	}
	want("a fresh message", timely(rx.receiver, send), farEpoch, 0)
	cause = bus.Cause{Epoch: 2}
	want("one from before the sender's halt", timely(rx.receiver, send), 0, 0)
	cause = bus.Cause{Late: 2}
	want("one made of a late one", timely(rx.receiver, send), 0, 2)

	// The second waits in the sender, and could there pick up a new beacon.
	cause = bus.Cause{Epoch: 3}
	rx.stall.Lock()
	r.must(tx.Send(r.ctx, blob(make([]byte, 1<<20)), nil))
	send()
	beacon := rx.clock.Beacon()
	r.await("a command would be too old", func() bool { return rx.clock.Check(beacon) != nil })
	rx.stall.Unlock()
	want("one that was stalled", rx.next().Envelope, 0, 1)
	want("one that waited behind it", rx.next().Envelope, 0, 1)

	want("one that waited through the receiver's halt", timely(rx.receiver, func() {
		rx.stall.Lock()
		r.must(tx.Send(r.ctx, blob(make([]byte, 300<<10)), nil))
		send()
		rx.clock.SetEpoch(rx.clock.Epoch() + 1)
		rx.stall.Unlock()
		rx.next()
	}), 0, 0)
}

func TestAnUnreachableReceiverIsSentNothingAndThenGetsAResync(t *testing.T) {
	for name, wire := range map[string]*pb.Wire{"drop_oldest": lossy(2), "backpressure": lossless(2)} {
		t.Run(name, func(t *testing.T) {
			_, tx, rx := farPair(t, wire)
			tx.SetGone([]string{"rx"})
			tx.send(1, 100)
			tx.SetGone(nil)
			tx.awaitResync()
			tx.send(101, 101)
			rx.expect(101, 100)
		})
	}
}

func TestDrainWaitsForASlowLinkButNotForADeadOne(t *testing.T) {
	r, tx, rx := farPair(t, lossy(5))
	rx.rate.Store(1 << 20)
	r.must(tx.Send(r.ctx, blob(make([]byte, 300<<10)), nil))
	tx.send(2, 2)
	tx.Drain(r.ctx)
	rx.expectCounts(2, 0)

	rx.stall.Lock()
	defer rx.stall.Unlock()
	tx.send(3, 3)
	tx.Drain(r.ctx)
	r.must(r.ctx.Err())
}

func TestWhatTheOwnerInjectsAcrossALinkIsJudgedByItsBeacon(t *testing.T) {
	t.Parallel()
	for name, wire := range map[string]*pb.Wire{"a remote wire": remote(lossy(5)), "a board's own": lossy(5)} {
		r := newRig(t)
		core, rx := r.core(), &receiver{rig: r, clock: bus.NewClock()}
		rx.clock.SetEpoch(farEpoch)
		rx.Inbox = bus.NewInbox(core, "rx", rx.clock, false)
		t.Cleanup(rx.Close)
		rx.OnBoard = !wire.GetRemote()
		r.must(rx.Add(wire, bus.Hooks{}))
		r.sync(rx)
		r.must(core.Inject("tx", "out", number(1), farEpoch, nil))
		if e := rx.next().Envelope; e.GetEpoch() != 0 || e.GetLate() != 1 {
			t.Errorf("%s: with no beacon, got %v", name, e)
		}
		if e := timely(rx, func() { r.must(core.Inject("tx", "out", number(2), 1, []*pb.Beacon{rx.clock.Beacon()})) }); e.GetEpoch() != farEpoch {
			t.Errorf("%s: with a fresh beacon, got %v", name, e)
		}
	}
}
