package bus_test

import (
	"context"
	"crypto/rand"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// hangLimit only turns a hang into a failure.
const hangLimit = time.Minute

// rig is a real broker. In it node "tx" has the output "out", and each receiver the input "in".
type rig struct {
	*testing.T
	ctx    context.Context
	broker *broker.Broker
}

func newRig(t *testing.T) *rig {
	t.Helper()
	b, err := broker.Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	ctx, cancel := context.WithTimeout(t.Context(), hangLimit)
	t.Cleanup(cancel)
	return &rig{T: t, ctx: ctx, broker: b}
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) dial(rights bus.Rights) *bus.Conn {
	r.Helper()
	conn, err := bus.Dial(r.broker.Issue(rand.Text(), rights))
	r.must(err)
	r.Cleanup(conn.Close)
	return conn
}

func (r *rig) core() *bus.Conn { return r.dial(broker.Subjects.CoreRights()) }

// sync returns once each connection, in turn, has sent and heard all that is under way.
func (r *rig) sync(parties ...interface{ Sync(context.Context) error }) {
	r.Helper()
	for _, party := range parties {
		for party.Sync(r.ctx) != nil { // a busy machine may miss Sync's own deadline
			r.must(r.ctx.Err())
		}
	}
}

// await polls, for conditions that nothing announces.
func (r *rig) await(what string, holds func() bool) {
	r.Helper()
	for !holds() {
		select {
		case <-time.After(time.Millisecond):
		case <-r.ctx.Done():
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

// forge publishes frames on the output exactly as they are given.
func (r *rig) forge(frames ...*pb.Envelope) {
	r.Helper()
	access := r.broker.Issue(rand.Text(), broker.Subjects.CoreRights())
	conn, err := nats.Connect(access.GetUrl(), nats.UserInfo(access.GetUser(), access.GetPassword()))
	r.must(err)
	defer conn.Close()
	for _, frame := range frames {
		data, err := proto.Marshal(frame)
		r.must(err)
		r.must(conn.Publish(broker.Subjects.Output("tx", "out"), data))
	}
	r.must(conn.FlushWithContext(r.ctx))
}

func lossy(size uint32) *pb.Wire {
	return &pb.Wire{Input: "in", Node: "tx", Output: "out", QueueSize: size}
}

func lossless(size uint32) *pb.Wire {
	wire := lossy(size)
	wire.Backpressure = true
	return wire
}

func to(node string, wire *pb.Wire) *pb.Receiver {
	return &pb.Receiver{Output: "out", Node: node, Input: "in", Backpressure: wire.GetBackpressure(), Remote: wire.GetRemote()}
}

type receiver struct {
	*bus.Inbox
	rig   *rig
	conn  *bus.Conn
	clock *bus.Clock
}

// receiver starts a node, with only that node's rights.
func (r *rig) receiver(node string, wire *pb.Wire) *receiver { return r.receiverWith(node, wire, nil) }

// receiverWith makes the input one that takes commands, if vet is not nil.
func (r *rig) receiverWith(node string, wire *pb.Wire, vet func(*bus.Clock, *pb.Envelope) bool) *receiver {
	r.Helper()
	rx := &receiver{rig: r, clock: bus.NewClock()}
	rx.conn = r.dial(broker.Subjects.NodeRights(&pb.Setup{Id: node, Inputs: []*pb.Wire{wire}}))
	rx.Inbox = bus.NewInbox(rx.conn, node, rx.clock, false)
	r.Cleanup(rx.Close)
	var hooks bus.Hooks
	if vet != nil {
		hooks.Command = func(e *pb.Envelope) bool { return vet(rx.clock, e) }
	}
	r.must(rx.Add(wire, hooks))
	r.sync(rx)
	return rx
}

func (rx *receiver) kill() {
	rx.Close()
	rx.conn.Close()
}

func (rx *receiver) next() bus.Event {
	rx.rig.Helper()
	event, err := rx.Next(rx.rig.ctx)
	rx.rig.must(err)
	return event
}

// expect takes the message that holds the number n, and checks what it says was missed.
func (rx *receiver) expect(n int, missed uint64) {
	rx.rig.Helper()
	event := rx.next()
	if got := string(event.Envelope.GetPayload()); event.Kind != bus.Received || got != strconv.Itoa(n) || event.Missed != missed {
		rx.rig.Fatalf("got event %d holding %q after %d missed; want message %d after %d missed", event.Kind, got, event.Missed, n, missed)
	}
}

func (rx *receiver) expectCounts(received, dropped uint64) {
	rx.rig.Helper()
	if got := rx.Reports()[0]; got.GetReceived() != received || got.GetDropped() != dropped {
		rx.rig.Fatalf("got %v; want %d received and %d dropped", got, received, dropped)
	}
}

type sender struct {
	*bus.Sender
	rig     *rig
	conn    *bus.Conn
	resyncs chan struct{}
}

func (r *rig) sender(receivers ...*pb.Receiver) *sender {
	r.Helper()
	tx := &sender{rig: r, conn: r.dial(broker.Subjects.NodeRights(&pb.Setup{Id: "tx"})), resyncs: make(chan struct{}, 1)}
	var err error
	tx.Sender, err = tx.conn.NewSender("tx", "out", receivers, func() {
		select {
		case tx.resyncs <- struct{}{}:
		default:
		}
	})
	r.must(err)
	return tx
}

func number(n int) value.Value { return value.FromJSON([]byte(strconv.Itoa(n))) }

func blob(data []byte) value.Value {
	return value.Value{Encoding: pb.Encoding_ENCODING_BYTES, Data: data}
}

// start sends the numbers from first to last in the background.
func (tx *sender) start(first, last int) <-chan error {
	done := make(chan error, 1)
	go func() {
		var err error
		for n := first; n <= last && err == nil; n++ {
			err = tx.Send(tx.rig.ctx, number(n), nil)
		}
		done <- err
	}()
	return done
}

// send returns once the server has the numbers from first to last.
func (tx *sender) send(first, last int) {
	tx.rig.Helper()
	tx.rig.must(<-tx.start(first, last))
	tx.rig.sync(tx.conn)
}

func (tx *sender) awaitResync() {
	tx.rig.Helper()
	select {
	case <-tx.resyncs:
	case <-tx.rig.ctx.Done():
		tx.rig.Fatal("the sender was never asked to resync")
	}
}
