package bus_test

import (
	"bytes"
	"runtime"
	"slices"
	"strconv"
	"testing"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/bus"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// transport is one way for a message to reach an input. A test that runs [over] several
// states a rule once: its rig sets each wire and each payload to suit.
type transport struct {
	name string
	// size is that of each payload, or 0 for a few bytes.
	size           int
	direct, remote bool
	// oldTap adds a listener that cannot map, so that chunks travel with each descriptor.
	oldTap bool
}

const (
	sharedSize  = bus.LeastShared + 1
	chunkedSize = max(bus.LeastShared, chunk) + 1
)

var (
	overBus          = transport{name: "bus"}
	overBusShared    = transport{name: "bus shared", size: sharedSize}
	overDirect       = transport{name: "direct", direct: true}
	overDirectShared = transport{name: "direct shared", direct: true, size: sharedSize}
	overLane         = transport{name: "lane", remote: true}

	shared = []transport{overBusShared, overDirectShared}
	// plain are the transports of one machine when every listener can map.
	plain = []transport{overBus, overBusShared, overDirect, overDirectShared}
	local = append(slices.Clip(plain),
		transport{name: "bus shared and chunked", size: chunkedSize, oldTap: true},
		transport{name: "direct shared and chunked", size: chunkedSize, oldTap: true, direct: true})
	every = append(slices.Clip(local), overLane, transport{name: "lane large", remote: true, size: sharedSize})
	// forgeable are those that a [forger] speaks.
	forgeable = append(slices.Clip(plain), overLane)
)

func (tr transport) shares() bool { return tr.size > 0 && !tr.remote }

func needLinux(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has direct edges and shared memory")
	}
}

// over runs a test once for each transport, and fails it unless that transport carried its messages.
func over(t *testing.T, transports []transport, test func(r *rig)) {
	t.Parallel()
	for _, tr := range transports {
		t.Run(tr.name, func(t *testing.T) {
			if tr.direct || tr.shares() {
				needLinux(t)
			}
			t.Parallel()
			r := newRig(t)
			if r.transport = tr; tr.oldTap {
				r.unmapping = r.oldTap()
			}
			test(r)
			r.checkTransport()
		})
	}
}

// many picks a count of messages that suits their size.
func (r *rig) many(small, large int) int {
	if r.transport.size > 0 {
		return large
	}
	return small
}

// message is the value that stands for the number n. All through a large one, the bytes depend on n.
func (r *rig) message(n int) value.Value {
	size := r.transport.size
	if size == 0 {
		return number(n)
	}
	word := []byte(strconv.Itoa(n) + " ")
	return blob(bytes.Repeat(word, size/len(word)+1)[:size])
}

// numberIn returns the number that a message stands for, and fails if it is not whole.
func (r *rig) numberIn(e *pb.Envelope) int {
	r.Helper()
	word, _, _ := bytes.Cut(e.GetPayload(), []byte(" "))
	n, err := strconv.Atoi(string(word))
	if err != nil || !bytes.Equal(e.GetPayload(), r.message(n).Data) {
		r.Fatalf("message %d is damaged: it has %d bytes, starting %.40q", e.GetSequence(), len(e.GetPayload()), e.GetPayload())
	}
	return n
}

func (tr transport) wire(wire *pb.Wire) *pb.Wire {
	wire = proto.CloneOf(wire)
	wire.Direct, wire.Remote = tr.direct, tr.remote
	return wire
}

func (tr transport) receivers(receivers []*pb.Receiver) (adapted []*pb.Receiver) {
	for _, receiver := range receivers {
		receiver = proto.CloneOf(receiver)
		receiver.Remote = receiver.Remote || tr.remote
		adapted = append(adapted, receiver)
	}
	return adapted
}

func (r *rig) checkTransport() {
	r.Helper()
	tr, received := r.transport, uint64(0)
	for _, rx := range r.receivers {
		report, wantShared := rx.Reports()[0], uint64(0)
		if tr.shares() {
			wantShared = report.GetReceived() - rx.unshared
		}
		if report.GetShared() != wantShared {
			r.Errorf("got %v; want %d messages through shared memory", report, wantShared)
		}
		if report.GetReceived() > 0 && rx.wasDirect != tr.direct {
			r.Errorf("got %v; a socket of its own was in use: %v", report, rx.wasDirect)
		}
		if tr.remote && rx.link.carried.Load() < int64(report.GetReceived())*int64(max(1, tr.size)) {
			r.Errorf("got %v, but its link carried only %d bytes", report, rx.link.carried.Load())
		}
		received += report.GetReceived()
	}
	if received == 0 {
		r.Error("nothing was received, so no transport was tried")
	}
	if tr.oldTap {
		r.await("the listener that cannot map has joined a message's chunks", func() bool { return r.unmapping.joined.Load() > 0 })
	}
}
