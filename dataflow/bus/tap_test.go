package bus_test

import (
	"context"
	"testing"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

// tap listens with the owner's rights until the function that it returns is called.
func (r *rig) tap() (*bus.Conn, context.CancelFunc) {
	r.Helper()
	owner := r.dial(broker.Subjects.OwnerRights())
	ctx, leave := context.WithCancel(r.ctx)
	r.Cleanup(leave)
	r.must(owner.TapWhile(ctx, "tx", "out", func(*pb.Envelope) {}))
	r.sync(owner)
	return owner, leave
}

// tapInto listens until the test ends.
func (r *rig) tapInto() <-chan *pb.Envelope {
	r.Helper()
	owner, tapped := r.dial(broker.Subjects.OwnerRights()), make(chan *pb.Envelope, 100)
	r.must(owner.Tap("tx", "out", func(e *pb.Envelope) { tapped <- e }))
	r.sync(owner)
	return tapped
}

func TestATapOwnsEachMessageThatItSees(t *testing.T) {
	for name, early := range map[string]bool{"there first": true, "joins later": false} {
		t.Run(name, func(t *testing.T) {
			over(t, every, func(r *rig) {
				var tapped <-chan *pb.Envelope
				if early {
					tapped = r.tapInto()
				}
				wire := lossless(2)
				rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
				if !early {
					tx.LapseTaps()
					tapped = r.tapInto()
					r.sync(tx.conn)
				}
				var kept []*pb.Envelope
				for n := 1; n <= 40; n++ { // so that buffers are used again
					r.must(<-tx.start(n, n))
					rx.expect(n, 0)
					kept = append(kept, take(r, tapped))
				}
				for i, e := range kept {
					if r.numberIn(e) != i+1 || e.GetSequence() != uint64(i+1) {
						r.Fatalf("the tap's message %d has changed, or is out of order", i+1)
					}
				}
			})
		})
	}
}

func (r *rig) countingSender(receivers ...*pb.Receiver) *sender {
	r.Helper()
	tx := r.sender(receivers...)
	tx.CountTaps()
	r.sync(tx.conn)
	return tx
}

func TestATapIsHeardFromWhenItJoinsUntilItsLeaseEnds(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tx := r.countingSender()
	if tx.Heard() {
		t.Fatal("heard with nobody listening")
	}
	_, leaveFirst := r.tap()
	tx.awaitResync()
	_, leaveSecond := r.tap()
	tx.awaitResync()
	if !tx.Heard() {
		t.Fatal("two taps are not heard")
	}
	leaveFirst()
	leaveSecond()
	r.await("the lease ends", func() bool { return !tx.Heard() })
}

func TestATapIsHeardByEachSenderThatStartsAfterIt(t *testing.T) {
	r := newRig(t)
	r.tap()
	for range 2 {
		tx := r.countingSender()
		tx.awaitResync()
		if !tx.Heard() {
			t.Fatal("the tap is not heard")
		}
		tx.send(1, 3)
		tx.conn.Close()
	}
}

func TestATapAsksForAResyncAfterAGap(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	tx := r.countingSender()
	owner, _ := r.tap()
	tx.awaitResync()
	tx.send(1, 3)
	r.sync(owner, owner, tx.conn)
	if len(tx.resyncs) > 0 {
		t.Fatal("a resync was asked for with nothing missed")
	}
	r.forge(&pb.Envelope{Boot: 2, Sequence: 1}, &pb.Envelope{Boot: 2, Sequence: 3})
	tx.awaitResync()
}

func TestATapRenewsItsWordWithoutBeingCalled(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	core, words := r.core(), make(chan string, 100)
	r.must(core.Subscribe(core.Presence(bus.Any, bus.Any), func(subject string) { words <- bus.Party(subject) }))
	r.sync(core)
	r.tap()
	for range 2 {
		if output := take(r, words); output != "out" {
			t.Fatalf("the tap spoke to the output %q", output)
		}
	}
}

func TestAWiredReceiverIsHeardUnlessItIsGone(t *testing.T) {
	r, wire := newRig(t), lossy(1)
	r.receiver("rx", wire)
	tx := r.countingSender(to("rx", wire))
	tx.awaitResync()
	if tx.SetGone([]string{"rx"}); tx.Heard() {
		t.Error("a receiver that is gone is heard")
	}
	if tx.SetGone(nil); !tx.Heard() {
		t.Error("a receiver that is back is not heard")
	}
	tx.awaitResync()
}
