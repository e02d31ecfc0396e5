package node

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"agentkit/dataflow/bus"
	"agentkit/internal/schema"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// Out is an output that sends values of type T. Its Send methods are safe for concurrent use.
type Out[T any] struct {
	outlet
	codec value.Codec[T]
}

// outlet is the part of an output that does not depend on its type.
type outlet struct {
	port       *pb.Port
	resync     func(context.Context) error
	resyncDue  atomic.Bool
	countsTaps bool
	// running is nil until the node is open.
	running atomic.Pointer[runtime]
	sender  *bus.Sender
}

// Output declares an output. T is a protobuf message pointer, []byte, [Value], an [Array],
// other Arrow data (see package nodearrow), or any type that encoding/json can encode.
func Output[T any](d *Decl, name, summary string) *Out[T] {
	d.checkName("output", name, slices.ContainsFunc(d.outputs, func(o *outlet) bool { return o.port.GetName() == name }))
	out := &Out[T]{codec: value.NewCodec[T]()}
	out.port = &pb.Port{Name: name, Summary: summary, Schema: schema.Marshal(out.codec.Schema)}
	d.outputs = append(d.outputs, &out.outlet)
	d.description.Outputs = append(d.description.Outputs, out.port)
	return out
}

// Narrow states the JSON Schema of an untyped output, where the config settles it.
// Call it while declaring.
func (out *Out[T]) Narrow(jsonSchema string) { out.port.Schema = jsonSchema }

// OnResync sets a handler for when a receiver or a tap, such as `agentkit echo`, joins
// or misses a message. A node that sends changes can then send its whole state again.
// Call it from the [Opener].
func (out *Out[T]) OnResync(handle func(ctx context.Context) error) {
	out.resync, out.countsTaps = handle, true
}

// Heard reports whether anyone listens, so that a node can spare costly work. Taps
// count only on an output with an [Out.OnResync] handler, and until five seconds after
// they leave. That handler runs whenever Heard turns true, so there is no need to poll.
func (out *Out[T]) Heard() bool { return out.running.Load() != nil && out.sender.Heard() }

// Send sends v. It waits until the receivers listen, and while a backpressure
// receiver has no room. It keeps no reference to v.
func (out *Out[T]) Send(ctx context.Context, v T) error { return out.SendWith(ctx, v, nil) }

// SendFrom sends what read returns, or else returns its error.
func (out *Out[T]) SendFrom(ctx context.Context, read func(context.Context) (T, error)) error {
	v, err := read(ctx)
	if err != nil {
		return err
	}
	return out.Send(ctx, v)
}

// SendWith is [Out.Send] with metadata.
func (out *Out[T]) SendWith(ctx context.Context, v T, metadata map[string]string) error {
	if out.codec.IsArrow() {
		draft, err := out.codec.Draft(v)
		if err == nil {
			err = out.lend(ctx, draft.Size, pb.Encoding_ENCODING_ARROW, metadata, draft.Write)
		}
		return out.blame(err)
	}
	payload, err := out.encode(v)
	if err == nil {
		err = out.send(ctx, payload, metadata)
	}
	return out.blame(err)
}

// Borrow lends fill n items, in shared memory where that serves, and sends them if fill
// returns nil. Otherwise it returns fill's error as it is. T is an [Array] or []byte.
//
// The items hold what an earlier message left, so fill must write them all. It must not keep them.
func (out *Out[T]) Borrow(ctx context.Context, n int, metadata map[string]string, fill func(items T) error) error {
	size, encoding, err := out.codec.Room(n)
	if err != nil {
		return out.blame(err)
	}
	var unfilled error
	err = out.lend(ctx, size, encoding, metadata, func(room []byte) error {
		unfilled = fill(out.codec.Lay(room, n))
		return unfilled
	})
	if unfilled != nil {
		return unfilled
	}
	return out.blame(err)
}

func (out *outlet) blame(err error) error {
	if err != nil {
		return fmt.Errorf("output %q: %w", out.port.GetName(), err)
	}
	return nil
}

func (out *Out[T]) encode(v T) (value.Value, error) {
	if untyped, ok := any(v).(Value); ok {
		return untyped.payload, nil
	}
	return out.codec.Encode(v)
}

// drain waits for the last messages to reach other machines, for as long as they make headway.
func (r *runtime) drain(ctx context.Context) {
	r.sending.Add(1)
	defer r.sending.Add(-1)
	var draining sync.WaitGroup
	for _, out := range r.decl.outputs {
		draining.Go(func() { out.sender.Drain(ctx) })
	}
	draining.Wait()
}

func (out *outlet) send(ctx context.Context, payload value.Value, metadata map[string]string) error {
	r, err := out.awaitStart(ctx)
	if err != nil {
		return err
	}
	r.sending.Add(1)
	defer r.sending.Add(-1)
	return out.sender.Send(ctx, payload, metadata)
}

// lend sends the size bytes that fill writes.
func (out *outlet) lend(ctx context.Context, size int, encoding pb.Encoding, metadata map[string]string, fill func([]byte) error) error {
	r, err := out.awaitStart(ctx)
	if err != nil {
		return err
	}
	loan, err := out.sender.Borrow(size)
	if err != nil {
		return err
	}
	defer loan.Return()
	if err := fill(loan.Data); err != nil {
		return err
	}
	// Only now, or a fill that hangs would pass for a wait for a receiver.
	r.sending.Add(1)
	defer r.sending.Add(-1)
	return loan.Send(ctx, encoding, metadata)
}

// awaitStart waits until the node may send.
func (out *outlet) awaitStart(ctx context.Context) (*runtime, error) {
	r := out.running.Load()
	if r == nil {
		return nil, errors.New("the node is not open yet; send from a handler or under node.Go")
	}
	if r.started.Err() != nil {
		return r, nil
	}
	r.sending.Add(1)
	defer r.sending.Add(-1)
	select {
	case <-r.started.Done():
		return r, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
