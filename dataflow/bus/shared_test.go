package bus_test

import (
	"bytes"
	"math"
	"os"
	"sync/atomic"
	"testing"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/shm"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// spy counts what crosses the server, without the word of a tap that would change it.
type spy struct {
	rig  *rig
	conn *oldListener
	// frames leaves out probes.
	frames, bytes atomic.Int64
}

func (r *rig) spy(subject string) *spy {
	r.Helper()
	s := &spy{rig: r, conn: &oldListener{conn: r.raw(broker.Subjects.CoreRights())}}
	_, err := s.conn.conn.Subscribe(subject, func(m *nats.Msg) {
		if frame := new(pb.Envelope); proto.Unmarshal(m.Data, frame) != nil || !frame.GetProbe() {
			s.frames.Add(1)
			s.bytes.Add(int64(len(m.Data)))
		}
	})
	r.must(err)
	r.sync(s.conn)
	return s
}

// take returns the counts since it was last called.
func (s *spy) take() (frames, bytes int64) {
	s.rig.sync(s.conn)
	return s.frames.Swap(0), s.bytes.Swap(0)
}

func TestOnlyADescriptorCrossesTheBus(t *testing.T) {
	over(t, []transport{overBusShared}, func(r *rig) {
		wire, spy := lossless(1), r.spy(broker.Subjects.Output("tx", "out"))
		rx, tapped, tx := r.receiver("rx", wire), r.tapInto(), r.sender(to("rx", wire))
		for _, size := range []int{sharedSize, 4 << 20} {
			payload := pattern(size)
			r.must(tx.Send(r.ctx, blob(payload), nil))
			if v := rx.next().Value(); v.Lease == nil || !bytes.Equal(v.Data, payload) || !bytes.Equal(take(r, tapped).GetPayload(), payload) {
				r.Fatalf("%d bytes came as %d others, with the lease %v", size, len(v.Data), v.Lease)
			}
			if frames, bytes := spy.take(); frames != 1 || bytes > 200 {
				r.Errorf("for %d bytes, the bus carried %d in %d frames", size, bytes, frames)
			}
		}
	})
}

func TestABorrowedBufferArrivesAsItWasFilled(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossless(4)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		for n := 1; n <= 70; n++ { // more than a pool has buffers
			v := r.message(n)
			unsent, err := tx.Borrow(len(v.Data))
			r.must(err)
			loan, err := tx.Borrow(len(v.Data))
			r.must(err)
			copy(loan.Data, v.Data)
			clear(unsent.Data)
			unsent.Return()
			r.must(loan.Send(r.ctx, v.Encoding, nil))
			if loan.Return(); loan.Send(r.ctx, v.Encoding, nil) == nil {
				r.Fatal("a loan was sent twice")
			}
			rx.expect(n, 0)
		}
	})
}

func TestAReceiverThatKeepsEveryMessagePaysForItself(t *testing.T) {
	over(t, shared, func(r *rig) {
		const count = 3 * shm.MaxBuffers
		wire := lossless(4)
		hoarder, fast := r.receiver("hoarder", wire), r.receiver("fast", wire)
		done := r.sender(to("hoarder", wire), to("fast", wire)).start(1, count)
		var hoard []value.Value
		leases := 0
		for n := 1; n <= count; n++ {
			v := hoarder.next().Value()
			if hoard = append(hoard, v); v.Lease != nil {
				v.Lease.Retain()
				defer v.Lease.Release()
				leases++
			}
			if event := fast.next(); r.numberIn(event.Envelope) != n || event.Value().Lease == nil {
				r.Fatalf("the other receiver did not get message %d in place", n)
			}
		}
		r.must(<-done)
		hoarder.kill()
		for i, v := range hoard {
			if !bytes.Equal(v.Data, r.message(i+1).Data) {
				r.Fatalf("message %d changed while it was kept", i+1)
			}
		}
		if leases == 0 || leases > 12 {
			r.Errorf("it holds %d of the sender's buffers", leases)
		}
	})
}

func TestASenderWhosePoolIsEmptyGoesOnWithoutIt(t *testing.T) {
	over(t, shared, func(r *rig) {
		wire := lossless(4)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		var giveBack func()
		for range shm.MaxBuffers {
			loan, err := tx.Borrow(sharedSize)
			r.must(err)
			giveBack = loan.Return
			defer loan.Return()
		}
		tx.send(1, 1)
		rx.expect(1, 0)
		rx.unshared++
		giveBack()
		tx.send(2, 2)
		rx.expect(2, 0)
	})
}

// Each descriptor names this process, so no other is looked at.
func TestADamagedDescriptorIsACountedLoss(t *testing.T) {
	over(t, shared, func(r *rig) {
		file, err := os.Create(r.TempDir() + "/not shared memory")
		r.must(err)
		defer file.Close()
		pipe, writer, err := os.Pipe()
		r.must(err)
		defer pipe.Close()
		r.must(writer.Close()) // to open the other end would now block for good
		elsewhere := func(fd uint32) func(*pb.Envelope) {
			return func(e *pb.Envelope) { e.Shared.Fd, e.Shared.Id = fd, e.Shared.Id+1 }
		}

		rx, tapped, tx, n := r.receiver("rx", lossless(4)), r.tapInto(), r.forger(), 1
		tx.sendNumbers(n)
		rx.expect(n, 0)
		for _, c := range []struct {
			damage func(*pb.Envelope)
			want   string
		}{
			{elsewhere(uint32(file.Fd())), "not there"},
			{elsewhere(uint32(pipe.Fd())), "not there"},
			{elsewhere(math.MaxInt32), "not there"},
			{func(e *pb.Envelope) { e.Shared.Id++ }, "not there"},
			{func(e *pb.Envelope) { e.Shared = shm.Offer() }, "damaged"},
			{func(e *pb.Envelope) { e.Shared.Generation++ }, "damaged"},
			{func(e *pb.Envelope) { e.Chunk.Total-- }, "damaged"},
			{func(e *pb.Envelope) { e.Chunk.Total *= 2 }, "damaged"},
			{func(e *pb.Envelope) { e.Chunk.Total = math.MaxUint64 }, "damaged"},
			{func(e *pb.Envelope) { e.Chunk = nil }, "damaged"},
			// A buffer that has been used again is the usual loss of a receiver that lags.
			{func(e *pb.Envelope) { e.Shared.Generation-- }, ""},
		} {
			damaged := tx.numbered(n + 1)
			c.damage(damaged)
			n += 2
			tx.send(damaged, tx.numbered(n))
			if rx.expect(n, 1); c.want != "" {
				rx.expectTrouble(c.want)
			}
		}
		if rx.expectCounts(uint64(n/2+1), uint64(n/2)); len(rx.troubles) > 0 {
			r.Errorf("it also said: %v", <-rx.troubles)
		}
		for want := 1; want <= n && !r.transport.direct; want += 2 {
			if got := r.numberIn(take(r, tapped)); got != want {
				r.Fatalf("the tap got %d, want %d", got, want)
			}
		}
	})
}

func TestChunksStandInForADamagedDescriptor(t *testing.T) {
	over(t, shared, func(r *rig) {
		rx, tx := r.receiver("rx", lossless(4)), r.forger()
		damaged := tx.numbered(2)
		damaged.Shared.Id++
		damaged.Payload = r.message(2).Data
		tx.send(&pb.Envelope{Boot: forgedBoot, Probe: true, Shared: shm.Offer()}, tx.numbered(1), damaged)
		rx.expect(1, 0)
		rx.expect(2, 0)
		rx.unshared++
	})
}

func TestAnInputSaysThatItMapsOnlyAfterAnOfferThatItCanOpen(t *testing.T) {
	over(t, []transport{overBusShared}, func(r *rig) {
		rx, tx := r.receiver("rx", lossless(4)), r.forger()
		answers, err := tx.conn.SubscribeSync(broker.Subjects.Feedback("tx", "out", "rx"))
		r.must(err)
		elsewhere := proto.CloneOf(shm.Offer()) // as one from another PID namespace looks
		elsewhere.Id++
		for i, offer := range []*pb.SharedBuffer{nil, elsewhere, shm.Offer(), elsewhere} {
			tx.send(&pb.Envelope{Boot: uint64(10 + i), Probe: true, Shared: offer})
			answer, err := answers.NextMsgWithContext(r.ctx)
			r.must(err)
			feedback := new(pb.Feedback)
			if r.must(proto.Unmarshal(answer.Data, feedback)); feedback.GetMaps() != (offer == shm.Offer()) {
				r.Errorf("to the offer %v it answers %v", offer, feedback)
			}
		}
		tx.sendNumbers(1)
		rx.expect(1, 0)
	})
}
