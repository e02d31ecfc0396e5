package node

import (
	"context"
	"fmt"
	"time"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// Safety is the part of a config that every actuator has. Embed it in yours.
type Safety[T comparable] struct {
	Safe    T             `json:"safe" doc:"The value at start, at stop, on halt and after a crash (default: off)"`
	OnFault *T            `json:"on_fault" doc:"The value while the input is timed out or closed, or the supervisor is silent (default: safe)"`
	MaxOn   time.Duration `json:"max_on" doc:"The longest time at a stretch away from the safe value"`
}

// Driver is how an [Actuator] moves its hardware.
type Driver[T comparable] struct {
	state *safeState[T]
}

// Drive sets the function that puts the hardware at a value. Call it from the
// [Opener], having opened the hardware at the safe value. Calls of drive never
// overlap one another, but may overlap handlers. An error from it fails the node.
func (d Driver[T]) Drive(drive func(T) error) {
	d.state.mu.Lock()
	defer d.state.mu.Unlock()
	d.state.drive = drive
}

type setParams[T any] struct {
	State T             `json:"state" required:"true" doc:"The value to drive"`
	Hold  time.Duration `json:"hold" doc:"Keep the value for this long whatever the wire says, then let go"`
}

type actuatorStatus[T any] struct {
	State   T      `json:"state" doc:"The value being driven"`
	Cause   string `json:"cause" doc:"Why: start, idle, wire, action, hold, fault, max_on, halt or stop"`
	Warning string `json:"warning,omitempty" doc:"What will change the value again"`
}

// Actuator declares that the node drives a value of type T. It declares the input
// "set", the output "state" and the actions "set" and "get", and keeps the rules
// of docs/safety.md. A node has at most one.
func Actuator[T comparable](d *Decl, safety Safety[T]) Driver[T] {
	in := Input[T](d, "set", "The value to drive.")
	out := Output[T](d, "state", "The value being driven, after every command and change.")
	set := Action[setParams[T], actuatorStatus[T]](d, "set", Act, "Drives a value, such as true for on and false for off.").Repeatable()
	get := Action[None, actuatorStatus[T]](d, "get", Read, "Returns the value being driven.")

	s := newSafeState(safety)
	if in.wire != nil {
		s.wire = in.source()
	}
	a := &actuator[T]{safeState: s, out: out, states: make(chan T, stateBacklog), published: make(chan struct{})}
	d.actuator = a
	d.description.Actuator, d.description.ActsOnFault = true, s.onFault != s.safe

	in.vet = func(e *pb.Envelope) error {
		v, err := in.decode(value.In(e))
		if err == nil {
			if err = a.fresh(e); err != nil {
				s.missed(v)
			}
		}
		return err
	}
	in.On(func(_ context.Context, v T) error {
		// Asked again under the actuator's lock, where no halt can come between.
		if err := s.follow(v, func() error { return a.fresh(in.event.Envelope) }); err != nil {
			s.missed(v)
			in.Drop()
			a.runtime.log.Warn(fmt.Sprintf("refused a command from %s: %v", in.source(), err))
		}
		return nil
	})
	// Not OnResync: a state repeated for `agentkit echo` would fire the triggers on this output.
	out.resync = func(context.Context) error { s.repeat(); return nil }
	set.Serve(func(ctx context.Context, p setParams[T]) (actuatorStatus[T], error) {
		return s.set(ctx, p.State, p.Hold)
	})
	get.Serve(func(context.Context, None) (actuatorStatus[T], error) { return s.status(), nil })
	return Driver[T]{state: s}
}

// guarded is an actuator as the runtime sees it, whatever the type of its value.
type guarded interface {
	attach(*runtime)
	begin() error
	setHalted(bool)
	setOrphaned(bool)
	checkWire()
	release()
	wireClosed(failed, ending bool)
	holdsFault() bool
	ping()
	stop()
	finish() error
}

const (
	// stateBacklog bounds the states that wait for a slow receiver. The oldest give way.
	stateBacklog = 64
	// lastStateWait is how long an ending node tries to send its last states.
	lastStateWait = 500 * time.Millisecond
)

// actuator ties a safeState to the bus. Nothing that it does can hold up the hardware.
type actuator[T comparable] struct {
	*safeState[T]
	runtime   *runtime
	out       *Out[T]
	states    chan T
	published chan struct{}
}

func (a *actuator[T]) attach(r *runtime) {
	a.runtime = r
	if r.launch.GetSafeOnly() {
		return
	}
	a.timedOut = func() bool { return r.inbox.TimedOut("set") }
	a.fail = r.end
	a.announce = a.queueState
	r.work = append(r.work, a.publish)
}

func (a *actuator[T]) fresh(e *pb.Envelope) error { return a.runtime.clock.CheckMessage(e) }

// queueState is called under the safeState's lock, so there is one writer.
func (a *actuator[T]) queueState(v T, cause string, changed bool) {
	if len(a.states) == cap(a.states) {
		select {
		case <-a.states:
		default:
		}
	}
	a.states <- v
	if changed {
		a.runtime.log.Info(fmt.Sprintf("%s (%s)", spell(v), cause))
	}
}

// publish sends the states, and goes on briefly past the node's end for the last, safe one.
func (a *actuator[T]) publish(ctx context.Context) error {
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	context.AfterFunc(ctx, func() { time.AfterFunc(lastStateWait, cancel) })
	for {
		select {
		case v := <-a.states:
			if err := a.out.Send(lasting, v); err != nil {
				return err
			}
		case <-a.published:
			if len(a.states) == 0 {
				return nil
			}
		}
	}
}

// finish makes the hardware safe for good, and reports if that failed.
func (a *actuator[T]) finish() error {
	a.stop()
	close(a.published)
	return a.failure()
}

func spell(v any) string {
	switch v {
	case true:
		return "on"
	case false:
		return "off"
	}
	return fmt.Sprint(v)
}
