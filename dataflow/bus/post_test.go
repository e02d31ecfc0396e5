package bus_test

import (
	"bytes"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

func take[T any](r *rig, from <-chan T) T {
	r.Helper()
	select {
	case got := <-from:
		return got
	case <-r.ctx.Done():
		r.Fatal("nothing came")
		panic("unreachable")
	}
}

func TestListenGetsPostsInOrderWithTheirParty(t *testing.T) {
	r := newRig(t)
	core, node := r.core(), r.dial(broker.Subjects.NodeRights(&pb.Setup{Id: "led"}))
	results := make(chan *pb.ActionResult, 3)
	r.must(bus.Listen(core, core.Result(bus.Any), func(party string, m *pb.ActionResult) {
		if party != "led" {
			t.Errorf("a post came from %q", party)
		}
		results <- m
	}))
	r.sync(core)
	r.must(node.Post(node.Result("other"), &pb.ActionResult{Id: "not its subject"}))
	r.must(node.Post(node.Result("led"), []byte("not a result")))
	posts := []*pb.ActionResult{{Id: "1"}, {Id: "2", Result: strings.Repeat("x", 2<<20)}, {Id: "3"}}
	for _, post := range posts {
		r.must(node.Post(node.Result("led"), post))
	}
	for _, want := range posts {
		if got := take(r, results); !proto.Equal(got, want) {
			t.Fatalf("got post %q, want %q", got.GetId(), want.GetId())
		}
	}
}

func TestPostCarriesPlainStructs(t *testing.T) {
	type question struct{ Verb string }
	r := newRig(t)
	core, questions := r.core(), make(chan question, 1)
	r.must(bus.Listen(core, core.Question(bus.Any), func(_ string, q question) { questions <- q }))
	r.must(core.Post(core.Question("cli"), question{"halt"}))
	if got := take(r, questions); got.Verb != "halt" {
		t.Fatalf("got %+v", got)
	}
}

func TestTapSeesWholeMessagesAndNoProbes(t *testing.T) {
	r := newRig(t)
	owner, tapped := r.dial(broker.Subjects.OwnerRights()), make(chan *pb.Envelope, 2)
	r.must(owner.Tap("tx", "out", func(e *pb.Envelope) { tapped <- e }))
	r.sync(owner)
	tx := r.sender()
	tx.Probe()
	payloads := [][]byte{pattern(3*chunk + 1), pattern(5)}
	for _, payload := range payloads {
		r.must(tx.Send(r.ctx, blob(payload), nil))
	}
	for i, want := range payloads {
		if got := take(r, tapped); got.GetSequence() != uint64(i+1) || got.GetSource() != "tx/out" || !bytes.Equal(got.GetPayload(), want) {
			t.Fatalf("got message %d of %d bytes from %q", got.GetSequence(), len(got.GetPayload()), got.GetSource())
		}
	}
}

func TestInjectLeavesTheSendersSequenceAlone(t *testing.T) {
	over(t, every, func(r *rig) {
		wire := lossless(4)
		rx, tx, core := r.receiver("rx", wire), r.sender(to("rx", wire)), r.core()
		tx.deliver(1, 1, rx)
		large := pattern(2 * chunk)
		r.must(core.Inject("tx", "out", blob(large), 0, []*pb.Beacon{{Boot: 7}}))
		rx.unshared++
		r.sync(core, rx)
		tx.send(2, 2)

		rx.expect(1, 0)
		got := rx.next().Envelope
		if got.GetSequence() != 0 || len(got.GetBeacons()) != 1 && !r.transport.remote || !bytes.Equal(got.GetPayload(), large) {
			r.Fatalf("got sequence %d, beacons %v and %d bytes", got.GetSequence(), got.GetBeacons(), len(got.GetPayload()))
		}
		rx.expect(2, 0)
	})
}

func TestOversizedMessagesAreRefusedWithTheLimit(t *testing.T) {
	r, wire := newRig(t), lossless(1)
	rx, tx, core := r.receiver("rx", wire), r.sender(to("rx", wire)), r.core()
	huge := make([]byte, bus.MaxPayload+1)
	for i, c := range []struct {
		err  error
		want string
	}{
		{tx.Send(r.ctx, blob(huge), nil), "a value of 268435457 bytes is over the limit of 268435456"},
		{tx.Send(r.ctx, number(0), map[string]string{"k": strings.Repeat("v", 64<<10)}), "over the limit of 65536"},
		{tx.Send(r.ctx, number(0), map[string]string{"k": "\xff"}), "UTF-8"},
		{core.Post(core.Answer("cli"), huge[:bus.MaxPost+1]), "over the limit of 8388608"},
		{core.Inject("tx", "out", blob(huge[:bus.MaxPost+1]), 0, nil), "over the limit of 8388608"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, c.err, c.want)
		}
	}
	tx.send(1, 1)
	rx.expect(1, 0)
}
