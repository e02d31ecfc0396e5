package bus_test

import (
	"bytes"
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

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
	// transport is the bus, unless the rig is from [over].
	transport transport
	receivers []*receiver
	unmapping *oldListener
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

// raw connects without this package.
func (r *rig) raw(rights bus.Rights) *nats.Conn {
	r.Helper()
	access := r.broker.Issue(rand.Text(), rights)
	conn, err := nats.Connect(access.GetUrl(), nats.UserInfo(access.GetUser(), access.GetPassword()), nats.NoReconnect(),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
	r.must(err)
	r.Cleanup(conn.Close)
	return conn
}

// forge publishes frames on the output exactly as they are given.
func (r *rig) forge(frames ...*pb.Envelope) {
	r.Helper()
	conn := r.raw(broker.Subjects.CoreRights())
	defer conn.Close()
	for _, frame := range frames {
		r.must(conn.Publish(broker.Subjects.Output("tx", "out"), r.marshal(frame)))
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
	// link is set on another machine.
	link     *link
	troubles chan error
	// wasDirect records that a report has said so.
	wasDirect bool
	// unshared counts the messages that the test knows to have gone past shared memory.
	unshared uint64
}

type vetter func(*bus.Clock, *pb.Envelope) bool

// receiver starts a node on the rig's transport.
func (r *rig) receiver(node string, wire *pb.Wire) *receiver { return r.receiverWith(node, wire, nil) }

// receiverWith makes the input one that takes commands, if vet is not nil and it is on this machine.
func (r *rig) receiverWith(node string, wire *pb.Wire, vet vetter) (rx *receiver) {
	r.Helper()
	if wire = r.transport.wire(wire); wire.GetRemote() {
		rx = r.far(node, wire).receiver
	} else {
		rx = r.listen(node, wire, vet)
	}
	r.receivers = append(r.receivers, rx)
	return rx
}

// listen starts a node with the wire as it is, and with only that node's rights.
func (r *rig) listen(node string, wire *pb.Wire, vet vetter) *receiver {
	r.Helper()
	rx := &receiver{rig: r, clock: bus.NewClock(), troubles: make(chan error, 16)}
	rx.conn = r.dial(broker.Subjects.NodeRights(&pb.Setup{Id: node, Inputs: []*pb.Wire{wire}}))
	rx.Inbox = bus.NewInbox(rx.conn, node, rx.clock, false)
	r.Cleanup(rx.Close)
	hooks := bus.Hooks{Trouble: func(err error) {
		select {
		case rx.troubles <- err:
		default:
		}
	}}
	if vet != nil {
		hooks.Command = func(e *pb.Envelope) bool { return vet(rx.clock, e) }
	}
	r.must(rx.Add(wire, hooks))
	r.sync(rx)
	return rx
}

func (rx *receiver) kill() {
	rx.report()
	rx.Close()
	rx.conn.Close()
}

func (rx *receiver) report() *pb.InputReport {
	report := rx.Reports()[0]
	rx.wasDirect = rx.wasDirect || report.GetDirect()
	return report
}

func (rx *receiver) next() bus.Event {
	event, err := rx.Next(rx.rig.ctx)
	if err != nil {
		rx.rig.Helper()
		rx.rig.Fatalf("%v, with %v", err, rx.report())
	}
	if rx.rig.transport.direct && !rx.wasDirect {
		rx.report()
	}
	return event
}

// expect takes the message that stands for the number n, and checks what it says was missed.
func (rx *receiver) expect(n int, missed uint64) {
	event := rx.next()
	if got := event.Envelope.GetPayload(); event.Kind != bus.Received || !bytes.Equal(got, rx.rig.message(n).Data) || event.Missed != missed {
		rx.rig.Helper()
		rx.rig.Fatalf("got event %d holding %.40q after %d missed; want message %d after %d missed", event.Kind, got, event.Missed, n, missed)
	}
}

// follow takes what is left of the messages after one number, up to another. Each must be whole, and tell of its gap.
func (rx *receiver) follow(after, last int) {
	rx.rig.Helper()
	for n := after; n < last; {
		event := rx.next()
		n += int(event.Missed) + 1
		if got := rx.rig.numberIn(event.Envelope); got != n {
			rx.rig.Fatalf("got message %d after %d missed, want %d", got, event.Missed, n)
		}
	}
}

func (rx *receiver) expectCounts(received, dropped uint64) {
	rx.rig.Helper()
	if got := rx.report(); got.GetReceived() != received || got.GetDropped() != dropped {
		rx.rig.Fatalf("got %v; want %d received and %d dropped", got, received, dropped)
	}
}

func (rx *receiver) awaitCounts(received, dropped uint64) {
	rx.rig.Helper()
	rx.rig.await("the messages have come", func() bool { return rx.report().GetReceived() >= received })
	rx.expectCounts(received, dropped)
}

func (rx *receiver) expectTrouble(want string) {
	rx.rig.Helper()
	if err := take(rx.rig, rx.troubles); !strings.Contains(err.Error(), want) {
		rx.rig.Fatalf("the input says %q, want %q", err, want)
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
	tx.Sender, err = tx.conn.NewSender("tx", "out", r.transport.receivers(receivers), func() {
		select {
		case tx.resyncs <- struct{}{}:
		default:
		}
	})
	r.must(err)
	if r.unmapping != nil {
		r.sync(tx.conn, r.unmapping, tx.conn)
	}
	return tx
}

func (tx *sender) rewire(receivers ...*pb.Receiver) {
	tx.rig.Helper()
	tx.rig.must(tx.SetReceivers(tx.rig.transport.receivers(receivers)))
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
			err = tx.Send(tx.rig.ctx, tx.rig.message(n), nil)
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

// deliver returns once a receiver has queued or counted the numbers from first to last.
func (tx *sender) deliver(first, last int, rx *receiver) {
	r := tx.rig
	r.Helper()
	if tx.send(first, last); r.transport.remote {
		tx.Drain(r.ctx)
	}
	r.sync(rx)
}

func (tx *sender) awaitResync() {
	tx.rig.Helper()
	select {
	case <-tx.resyncs:
	case <-tx.rig.ctx.Done():
		tx.rig.Fatal("the sender was never asked to resync")
	}
}
