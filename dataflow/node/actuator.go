package node

import (
	"context"
	"errors"
	"fmt"
	"time"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// Safety is the part of a config that every actuator has. Embed it in yours.
type Safety[T comparable] struct {
	Safe    T             `json:"safe" doc:"The value at start, at stop, on halt and after a crash (default: off, or 0 for a number)"`
	OnFault *T            `json:"on_fault" doc:"The value while the input is timed out or closed, or the supervisor is silent (default: safe)"`
	MaxOn   time.Duration `json:"max_on" doc:"The longest time at a stretch away from the safe value"`
}

// Driver is how an [Actuator] moves its hardware.
type Driver[T comparable] struct {
	decl  *Decl
	state *actuator[T]
}

// Drive sets the function that puts the hardware at a value. Call it from the
// [Opener], having opened the hardware at the safe value. Calls of drive never
// overlap one another, but may overlap handlers. An error from it fails the node.
//
// A device that may be out of reach for a while returns a [Transient] error within half a
// second, and one that refuses a value a [Business] error. The command is then dropped, and the
// value is unknown until a later command or the resting value is driven. That is tried every
// second, and is on_fault if the input is wired, and otherwise safe.
func (d Driver[T]) Drive(drive func(T) error) {
	d.state.mu.Lock()
	defer d.state.mu.Unlock()
	d.state.drive = drive
}

// Lost says that the device was unplugged or reset, with the same effect as a
// [Transient] error from drive. Do not call it under a lock that drive takes.
func (d Driver[T]) Lost(err error) { d.state.noteLoss(err) }

// Limit refuses the values for which check returns an error: in the config, from
// the wire and from an action. Call it while declaring.
func (d Driver[T]) Limit(check func(T) error) {
	a := d.state
	a.limit = check
	key, err := "safe", check(a.safe)
	if err == nil {
		key, err = "on_fault", check(a.onFault)
	}
	if err != nil && a.name != "" {
		d.decl.Reject("", fmt.Errorf("%s: %s: %w", a.name, key, err))
	} else if err != nil {
		d.decl.Reject(key, err)
	}
}

// MinOff keeps the value at T's zero for at least length at a time, the first of which
// begins at the start. It never delays the safe value. Call it while declaring.
func (d Driver[T]) MinOff(length time.Duration) {
	d.state.minOff = length
	if safeIsOn, _ := any(d.state.safe).(bool); safeIsOn && length > 0 {
		d.decl.Reject("min_off", errors.New("it would do nothing, since safe is on and is never delayed; to run the load when its input fails, use on_fault: on"))
	}
}

type setParams[T any] struct {
	State T             `json:"state" required:"true" doc:"The value to drive"`
	Hold  time.Duration `json:"hold" doc:"Keep the value for this long whatever the wire says, then let go"`
}

type actuatorStatus[T any] struct {
	State   T      `json:"state" doc:"The value being driven"`
	Cause   string `json:"cause" doc:"Why: start, idle, wire, action, hold, fault, max_on, min_off, hub_lost, halt or stop"`
	Warning string `json:"warning,omitempty" doc:"What will change the value again"`
}

// Actuator declares that the node drives a value of type T. It declares the input
// "set", the output "state" and the actions "set" and "get", and keeps the rules
// of docs/safety.md. A node that drives several values uses [NamedActuator].
func Actuator[T comparable](d *Decl, safety Safety[T]) Driver[T] {
	return declareActuator(d, actuatorNames{input: "set", output: "state", set: "set", get: "get"}, safety)
}

// NamedActuator is like [Actuator], for one of several values. The name "pump" gives the
// input "pump", the output "pump_state" and the actions "set_pump" and "get_pump".
// The drive functions of a node's actuators may run at the same time.
func NamedActuator[T comparable](d *Decl, name string, safety Safety[T]) Driver[T] {
	return declareActuator(d, actuatorNames{name, name, name + "_state", "set_" + name, "get_" + name}, safety)
}

type actuatorNames struct{ name, input, output, set, get string }

func declareActuator[T comparable](d *Decl, names actuatorNames, safety Safety[T]) Driver[T] {
	in := Input[T](d, names.input, "The value to drive.")
	out := Output[T](d, names.output, "The value being driven, after every command and change.")
	set := Action[setParams[T], actuatorStatus[T]](d, names.set, Act, "Drives a value, such as true for on and false for off.").Repeatable()
	get := Action[None, actuatorStatus[T]](d, names.get, Read, "Returns the value being driven.")

	s := newSafeState(safety)
	if in.wire != nil {
		s.wire = in.source()
	}
	a := &actuator[T]{
		safeState: s, actuatorNames: names, limit: func(T) error { return nil },
		out: out, states: make(chan T, stateBacklog), published: make(chan struct{}),
	}
	d.guard(a)
	d.description.ActsOnFault = d.description.GetActsOnFault() || s.onFault != s.safe

	in.watcher = s
	in.vet = func(e *pb.Envelope) error {
		v, err := in.decode(value.In(e))
		if err == nil {
			err = a.limit(v)
		}
		if err == nil {
			if err = in.fresh(e); err != nil {
				s.missed(v)
			}
		}
		return err
	}
	in.On(func(_ context.Context, v T) error {
		// Asked again under the actuator's lock, where no halt can come between.
		if err := s.follow(v, in.stillFresh); err != nil {
			s.missed(v)
			in.refuse(err)
		}
		return nil
	})
	// Not OnResync: a state repeated for `agentkit echo` would fire the triggers on this output.
	out.resync = func(context.Context) error { s.repeat(); return nil }
	set.Serve(func(ctx context.Context, p setParams[T]) (actuatorStatus[T], error) {
		if err := a.limit(p.State); err != nil {
			return actuatorStatus[T]{}, Errorf(Invalid, "state: %w", err)
		}
		return s.set(ctx, p.State, p.Hold)
	})
	get.Serve(func(context.Context, None) (actuatorStatus[T], error) { return s.status() })
	return Driver[T]{decl: d, state: a}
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
	actuatorNames
	limit     func(T) error
	runtime   *runtime
	out       *Out[T]
	states    chan T
	published chan struct{}
	// logged is the cause in the latest line of the log.
	logged string
}

func (a *actuator[T]) attach(r *runtime) {
	a.runtime = r
	a.timedOut = func() bool { return r.inbox.TimedOut(a.input) }
	a.fail, a.announce = r.end, a.queueState
	a.warn = func(lost error) { r.logLoss(a.label(), lost) }
	r.work = append(r.work, a.publish)
}

// label begins a log line about one of several actuators.
func (a *actuator[T]) label() string {
	if a.name == "" {
		return ""
	}
	return a.name + ": "
}

// queueState is called under the safeState's lock, so there is one writer.
func (a *actuator[T]) queueState(v T, cause string, changed bool) {
	if len(a.states) == cap(a.states) {
		select {
		case <-a.states:
		default:
		}
	}
	a.states <- v
	// A wire may send a new level with every sample, which is too much for a log on an SD card.
	_, isSwitch := any(v).(bool)
	if changed && (isSwitch || cause != "wire" || a.logged != "wire") {
		a.logged = cause
		a.runtime.log.Info(fmt.Sprintf("%s%s (%s)", a.label(), spell(v), cause))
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

func (a *actuator[T]) finish() {
	a.stop()
	close(a.published)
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
