package bus_test

import (
	"bytes"
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

// oldListener is a tap or an input of protocol revision 1, which knows of no shared memory and no socket.
type oldListener struct {
	conn *nats.Conn
	// messages holds the first that came whole. Joined counts those that came in chunks.
	messages chan *pb.Envelope
	joined   atomic.Int64
}

func (r *rig) oldListener(rights bus.Rights, answer func(conn *nats.Conn, frame *pb.Envelope)) *oldListener {
	r.Helper()
	l := &oldListener{conn: r.raw(rights), messages: make(chan *pb.Envelope, 16)}
	join := bus.NewAssembler()
	_, err := l.conn.Subscribe(broker.Subjects.Output("tx", "out"), func(m *nats.Msg) {
		frame := new(pb.Envelope)
		if proto.Unmarshal(m.Data, frame) != nil {
			return
		}
		frame.Shared = nil
		if answer(l.conn, frame); frame.GetProbe() {
			return
		}
		chunked := frame.GetChunk() != nil
		if whole := join(frame, bus.MaxPayload); whole != nil {
			if chunked {
				l.joined.Add(1)
			}
			select {
			case l.messages <- whole:
			default:
			}
		}
	})
	r.must(err)
	r.sync(l)
	return l
}

// Sync returns once the listener has handled all that was under way, and the server has its answers.
func (l *oldListener) Sync(ctx context.Context) error {
	if err := l.conn.FlushWithContext(ctx); err != nil {
		return err
	}
	handled := make(chan struct{})
	if err := l.conn.Barrier(func() { close(handled) }); err != nil {
		return err
	}
	<-handled
	return l.conn.FlushWithContext(ctx)
}

func (r *rig) oldTap() *oldListener {
	r.Helper()
	announce := func(conn *nats.Conn) { _ = conn.Publish(broker.Subjects.Presence("tx", "out"), nil) } // it is renewed
	var called atomic.Bool
	l := r.oldListener(broker.Subjects.OwnerRights(), func(conn *nats.Conn, frame *pb.Envelope) {
		if frame.GetRollCall() {
			called.Store(true)
			announce(conn)
		}
	})
	r.must(l.conn.Publish(broker.Subjects.Presence("tx", "out"), r.marshal(&pb.Presence{Resync: true})))
	ctx, leave := context.WithCancel(r.ctx)
	var renewing sync.WaitGroup
	r.Cleanup(func() { leave(); renewing.Wait() })
	renewing.Go(func() {
		for ticks := time.Tick(time.Second); ctx.Err() == nil; {
			select {
			case <-ticks:
				if called.Load() {
					announce(l.conn)
				}
			case <-ctx.Done():
			}
		}
	})
	return l
}

// oldReceiver is a backpressure input that always has room.
func (r *rig) oldReceiver(node string) *oldListener {
	r.Helper()
	rights := broker.Subjects.NodeRights(&pb.Setup{Id: node, Inputs: []*pb.Wire{lossless(1)}})
	return r.oldListener(rights, func(conn *nats.Conn, frame *pb.Envelope) {
		feedback, _ := proto.Marshal(&pb.Feedback{
			Input: "in", ReceiverBoot: 1, SenderBoot: frame.GetBoot(), Credit: frame.GetSequence() + 8, Position: frame.GetPosition(),
		})
		_ = conn.Publish(broker.Subjects.Feedback("tx", "out", node), feedback) // a waiting sender asks again
	})
}

// sizes lie on both sides of each size at which a payload is sent in another way.
var sizes = []int{0, bus.LeastShared - 1, bus.LeastShared, chunk, chunk + 1, 5*chunk + 1}

func TestAListenerOfRevision1GetsEverySizeBesideANewReceiver(t *testing.T) {
	for name, join := range map[string]func(r *rig) (*oldListener, []*pb.Receiver){
		"receiver": func(r *rig) (*oldListener, []*pb.Receiver) {
			return r.oldReceiver("old"), []*pb.Receiver{to("old", lossless(1))}
		},
		"tap": func(r *rig) (*oldListener, []*pb.Receiver) { return r.oldTap(), nil },
	} {
		t.Run(name, func(t *testing.T) {
			over(t, shared, func(r *rig) {
				wire := lossless(2)
				old, receivers := join(r)
				rx, tx := r.receiver("rx", wire), r.sender(append(receivers, to("rx", wire))...)
				r.sync(tx.conn, old, tx.conn)
				for _, size := range sizes {
					payload := pattern(size)
					r.must(tx.Send(r.ctx, blob(payload), map[string]string{"k": "v"}))
					for _, e := range []*pb.Envelope{take(r, old.messages), rx.next().Envelope} {
						if !bytes.Equal(e.GetPayload(), payload) || e.GetMetadata()["k"] != "v" {
							r.Fatalf("sent %d bytes, and got %d others with %v", size, len(e.GetPayload()), e.GetMetadata())
						}
					}
					if size <= chunk { // what fits one frame is sent plainly
						rx.unshared++
					}
				}
			})
		})
	}
}

func TestASenderOfRevision1ReachesADirectInputAndATap(t *testing.T) {
	t.Parallel()
	r, wire := newRig(t), lossless(uint32(len(sizes)))
	wire.Direct = true
	rx, tapped := r.listen("rx", wire, nil), r.tapInto()
	for i, size := range sizes {
		r.forge(bus.Frames(&pb.Envelope{Boot: forgedBoot, Sequence: uint64(i + 1), Payload: pattern(size)})...)
		for _, e := range []*pb.Envelope{rx.next().Envelope, take(r, tapped)} {
			if !bytes.Equal(e.GetPayload(), pattern(size)) {
				t.Fatalf("sent %d bytes, and got %d others", size, len(e.GetPayload()))
			}
		}
	}
	if report := rx.report(); report.GetDirect() || report.GetShared() > 0 || report.GetDropped() > 0 {
		t.Errorf("got %v", report)
	}

	// That the input does not get what it asked for is said, once.
	more := func() {
		r.forge(&pb.Envelope{Boot: forgedBoot, Sequence: rx.report().GetReceived() + 1})
		rx.next()
	}
	for ticks := time.Tick(100 * time.Millisecond); len(rx.troubles) == 0; <-ticks {
		more()
	}
	rx.expectTrouble("has `transport: direct`, but uses the bus")
	if more(); len(rx.troubles) > 0 {
		t.Errorf("it is said again: %v", <-rx.troubles)
	}
}
