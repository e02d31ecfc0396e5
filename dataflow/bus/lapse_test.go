package bus_test

import (
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/shm"
	pb "agentkit/proto/agentkit/v1"
)

// These tests are of what a lapse on one side must not cost: a tap that pauses, a socket that breaks, a send that fails.

func TestATapThatPausesGetsAllOfABurst(t *testing.T) {
	over(t, shared, func(r *rig) {
		const count = 2 * shm.MaxBuffers
		owner, tapped, paused := r.dial(broker.Subjects.OwnerRights()), make(chan *pb.Envelope, count), make(chan struct{})
		resume := sync.OnceFunc(func() { close(paused) })
		defer resume()
		wire := lossless(4)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		r.sync(tx.conn)
		r.must(owner.Tap("tx", "out", func(e *pb.Envelope) { <-paused; tapped <- e }))
		r.sync(owner, tx.conn, owner)

		began, done := time.Now(), tx.start(1, count)
		for n := 1; n <= count; n++ {
			rx.expect(n, 0)
		}
		r.must(<-done)
		resume()
		r.sync(tx.conn, owner)
		rx.unshared = count - rx.report().GetShared()
		// On a machine so busy that this was no burst, a tap's time has run out.
		if len(tapped) != count && time.Since(began) < 500*time.Millisecond {
			r.Fatalf("the tap got %d of %d messages", len(tapped), count)
		}
	})
}

func TestATapsTimeCountsFromWhenAMessageLeft(t *testing.T) {
	over(t, []transport{overBusShared}, func(r *rig) {
		wire := lossless(1)
		rx, _, tx := r.receiver("rx", wire), r.tapInto(), r.sender(to("rx", wire))
		tx.send(1, 1)
		done := r.fullWait(tx, 2)
		time.Sleep(500 * time.Millisecond)
		room := time.Now()
		rx.expect(1, 0)
		r.must(<-done)
		if tx.Drain(r.ctx); time.Since(room) < 500*time.Millisecond {
			r.Errorf("the sender was ready to end %v after its last message", time.Since(room))
		}
	})
}

func TestASendThatIsRefusedIsNotALoss(t *testing.T) {
	over(t, local, func(r *rig) {
		wire := lossless(4)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		if tx.Send(r.ctx, r.message(9), map[string]string{"not text": "\xff"}) == nil {
			r.Fatal("metadata that is not UTF-8 was sent")
		}
		tx.send(1, 1)
		rx.expect(1, 0)
	})
}

// answer plays the receiver "rx" for one feedback.
func (r *rig) answer(feedback *pb.Feedback) {
	r.Helper()
	conn := r.raw(broker.Subjects.CoreRights())
	r.must(conn.Publish(broker.Subjects.Feedback("tx", "out", "rx"), r.marshal(feedback)))
	r.must(conn.FlushWithContext(r.ctx))
}

func TestAReceiverThatJoinsOnAMessageIsShownTheOffer(t *testing.T) {
	needLinux(t)
	t.Parallel()
	r := newRig(t)
	spy := &oldListener{conn: r.raw(broker.Subjects.CoreRights())}
	frames, err := spy.conn.SubscribeSync(broker.Subjects.Output("tx", "out"))
	r.must(err)
	probes := func() (all []*pb.Envelope) {
		r.sync(spy)
		for m, err := frames.NextMsg(0); err == nil; m, err = frames.NextMsg(0) {
			all = append(all, new(pb.Envelope))
			r.must(proto.Unmarshal(m.Data, all[len(all)-1]))
		}
		return all
	}
	probes()
	tx := r.sender(to("rx", lossy(4)))
	r.sync(tx.conn)
	boot := probes()[0].GetBoot()
	for _, want := range []int{1, 0} { // one that still does not map is not asked again
		r.answer(&pb.Feedback{Input: "in", SenderBoot: boot, ReceiverBoot: 7})
		r.sync(tx.conn, tx.conn)
		if got := probes(); len(got) != want || want > 0 && got[0].GetShared() == nil {
			r.Fatalf("got %v, want %d offers", got, want)
		}
	}
}

func TestGoingBackToASocketLosesNothingThatIsOnTheBus(t *testing.T) {
	over(t, direct, func(r *rig) {
		wire := lossless(8)
		rx := r.receiver("rx", wire)
		key, tx := r.directKey(), r.sender(to("rx", wire))
		tx.send(1, 1)
		rx.expect(1, 0)

		answers, err := r.raw(broker.Subjects.CoreRights()).SubscribeSync(broker.Subjects.Feedback("tx", "out", "rx"))
		r.must(err)
		usurper, old := r.callDirect(key), new(pb.Feedback)
		r.write(usurper, asRecord([]byte{0xff, 0xff}))
		rx.expectTrouble("is back on the bus")
		r.await("the input has answered on the bus", func() bool {
			tx.Probe()
			m, err := answers.NextMsg(100 * time.Millisecond)
			return err == nil && proto.Unmarshal(m.Data, old) == nil || rx.report().GetDirect()
		})
		r.sync(tx.conn, rx, tx.conn, rx, tx.conn)

		thaw := r.freeze(rx)
		tx.send(2, 4)
		time.Sleep(time.Second) // the pause between two dials
		r.answer(old)
		r.sync(tx.conn)
		time.Sleep(50 * time.Millisecond) // a sender that dials has been let in by now
		thaw()
		for n := 2; n <= 4; n++ {
			rx.expect(n, 0)
		}
		r.await("the edge is back on its socket", func() bool { tx.Probe(); r.sync(tx.conn, rx); return rx.report().GetDirect() })
		tx.send(5, 5)
		rx.expect(5, 0)
	})
}
