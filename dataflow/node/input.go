package node

import (
	"context"
	"fmt"
	"runtime/debug"
	"strings"
	"time"
	"unicode"
	"unsafe"

	"agentkit/dataflow/bus"
	"agentkit/internal/schema"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// In is an input that takes values of type T.
type In[T any] struct {
	inlet
	codec value.Codec[T]
}

// inlet is the part of an input that does not depend on its type.
type inlet struct {
	name string
	wire *pb.Wire // nil when the file does not wire the input
	// vet is set on an input that takes commands, and sees each as it arrives.
	vet func(*pb.Envelope) error
	// around, if set, runs the handler or refuses to.
	around func(handle func() error) error
	// watcher, if set, learns that the input has timed out or closed.
	watcher wireWatcher

	handle func(context.Context, value.Value) error
	lost   func(context.Context, bool) error

	// These are set once the node runs.
	runtime *runtime
	index   int
	event   bus.Event
	// late is that field of the last message that was handled.
	late uint32
}

// Input declares an input. T is a protobuf message pointer, []byte, [Value],
// [Tick], an [Array], other Arrow data (see package nodearrow), or any type that encoding/json can decode.
// A message of another type is converted through its JSON view; one that does not fit is logged and dropped.
func Input[T any](d *Decl, name, summary string) *In[T] {
	d.checkName("input", name, d.inputs[name] != nil)
	in := &In[T]{inlet: inlet{name: name}, codec: value.NewCodec[T]()}
	for _, wire := range d.setup.GetInputs() {
		if wire.GetInput() == name {
			in.wire = wire
		}
	}
	d.inputs[name] = &in.inlet
	d.description.Inputs = append(d.description.Inputs, &pb.Port{Name: name, Summary: summary, Schema: schema.Marshal(in.codec.Schema)})
	return in
}

// On sets the input's handler. Call it from the [Opener].
func (in *In[T]) On(handle func(ctx context.Context, v T) error) {
	in.handle = func(ctx context.Context, payload value.Value) (err error) {
		v, err := in.decode(payload)
		if err != nil {
			in.Drop()
			return fmt.Errorf("dropped a message from %s: %w", in.source(), err)
		}
		defer in.codec.Release(v)
		if payload.Lease != nil && in.codec.IsArrow() {
			defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
			defer in.explainFault(payload.Data, &err)
		}
		if in.around != nil {
			return in.around(func() error { return handle(ctx, v) })
		}
		return handle(ctx, v)
	}
}

// explainFault, when deferred, fails the node with a reason if its handler wrote to shared memory.
func (in *inlet) explainFault(shared []byte, err *error) {
	cause := recover()
	if fault, ok := cause.(interface{ Addr() uintptr }); ok && fault.Addr()-uintptr(unsafe.Pointer(unsafe.SliceData(shared))) < uintptr(len(shared)) {
		*err = Errorf(Fatal, "input %q: the handler wrote to its message, which is read-only; change a copy of it", in.name)
	} else if cause != nil {
		panic(cause)
	}
}

func (in *In[T]) decode(payload value.Value) (T, error) {
	var v T
	switch target := any(&v).(type) {
	case *Tick:
		return v, nil
	case *Value:
		target.payload = payload.Own()
		return v, nil
	}
	return in.codec.Decode(payload)
}

// OnLost sets a handler for when the input times out or, for good, closes because
// a node upstream failed. Its last value can no longer be trusted.
func (in *In[T]) OnLost(handle func(ctx context.Context, forGood bool) error) { in.lost = handle }

// Name returns the input's name.
func (in *inlet) Name() string { return in.name }

// Wired reports whether the file wires the input.
func (in *inlet) Wired() bool { return in.wire != nil }

// SourceSchema returns the JSON Schema of what is wired to the input, or "" if that is not known.
func (in *inlet) SourceSchema() string { return in.wire.GetSchema() }

// Message describes the message that the input's handler is working on.
type Message struct {
	// Source is the sender's "node/output", or "timer".
	Source string
	// Sequence counts the sender's messages from 1. It is 0 for `agentkit pub`.
	Sequence uint64
	// Time is the sender's wall clock, which on a board may be far off.
	Time     time.Time
	Metadata map[string]string
	// Missed is how many messages were dropped or lost since the previous one.
	Missed uint64
}

// Message describes the current message. Call it from the input's handler.
func (in *inlet) Message() Message {
	e := in.event.Envelope
	return Message{
		Source: in.source(), Sequence: e.GetSequence(), Time: time.Unix(0, e.GetTimeUnixNano()),
		Metadata: e.GetMetadata(), Missed: in.event.Missed,
	}
}

// Overtaken returns a channel that is closed once the current message would have
// been pushed out of a drop_oldest queue. A handler that waits to pass the
// message on can then call Drop and return, and so add no backlog of its own.
func (in *inlet) Overtaken() <-chan struct{} { return in.runtime.inbox.Overtaken(in.index) }

// Drop counts the current message as dropped. Call it from the input's handler.
func (in *inlet) Drop() { in.runtime.inbox.CountDrop(in.index) }

func (in *inlet) source() string {
	if in.wire.GetTimer() != nil {
		return "timer"
	}
	return in.wire.GetNode() + "/" + in.wire.GetOutput()
}

func isToken(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && r != '_' && r != '-'
	})
}
