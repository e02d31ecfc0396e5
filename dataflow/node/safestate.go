package node

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"
)

// safeState decides an actuator's value, and is the only caller of its driver.
// Every method changes some facts under the lock and then calls settle.
type safeState[T comparable] struct {
	safe, onFault T
	maxOn, minOff time.Duration
	// wire is the source of the "set" input, if it has one.
	wire string
	// These four must not block.
	timedOut func() bool
	announce func(v T, cause string, changed bool)
	fail     func(error)
	warn     func(lost error)

	mu    sync.Mutex
	drive func(T) error
	begun bool

	current T
	cause   string
	err     error
	// lost says why the device cannot be reached. Current is then the value last tried.
	lost error

	halted, stopped, orphaned bool
	closed, upstreamFailed    bool
	// cutOff means that a machine that it depends on is lost.
	cutOff bool
	// faulted lasts until the next command, so that the value does not pass
	// through safe on its way back from on_fault.
	faulted bool
	// spent means that max_on ran out, and nothing has asked for safe since.
	spent bool
	// interrupted means that a lost device, and not the wire, ended the wire's last command.
	interrupted bool

	command     *T
	commandFrom string
	hold        *T
	// holdEnded, if set, learns whether the hold lasted its full time.
	holdEnded chan<- bool

	holdTimer, onTimer, offTimer, retryTimer alarm
}

func newSafeState[T comparable](config Safety[T]) *safeState[T] {
	s := &safeState[T]{
		safe: config.Safe, onFault: config.Safe, maxOn: config.MaxOn,
		timedOut: func() bool { return false }, announce: func(T, string, bool) {}, fail: func(error) {}, warn: func(error) {},
	}
	if config.OnFault != nil {
		s.onFault = *config.OnFault
	}
	return s
}

// wanted gives the value that the facts call for, strongest first, before max_on.
func (s *safeState[T]) wanted() (T, string) {
	switch {
	case s.stopped:
		return s.safe, "stop"
	case s.halted:
		return s.safe, "halt"
	case s.hold != nil:
		return *s.hold, "hold"
	case s.faulted:
		return s.onFault, "fault"
	case s.cutOff:
		return s.safe, "hub_lost"
	case s.command != nil:
		return *s.command, s.commandFrom
	}
	return s.safe, "idle"
}

func (s *safeState[T]) wireDown() bool { return s.closed || s.timedOut() }

// forget makes sure that no earlier command takes effect later.
func (s *safeState[T]) forget() {
	s.command = nil
	s.endHold(false)
}

func (s *safeState[T]) beginHold(v T, length time.Duration, ended chan<- bool) {
	s.endHold(false)
	if s.commandFrom != "wire" {
		s.command = nil
	}
	s.hold, s.holdEnded = &v, ended
	s.holdTimer.set(length, &s.mu, func() { s.endHold(true); s.settle(false) })
}

func (s *safeState[T]) endHold(complete bool) {
	if s.holdEnded != nil {
		s.holdEnded <- complete
	}
	s.hold, s.holdEnded = nil, nil
	s.holdTimer.cancel()
}

// follow takes a command from the wire, unless fresh says that it is too late.
func (s *safeState[T]) follow(v T, fresh func() error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := fresh(); err != nil {
		return err
	}
	if !s.halted && !s.orphaned && !s.timedOut() {
		s.faulted, s.interrupted = false, false
		if !s.cutOff {
			s.command, s.commandFrom = &v, "wire"
		}
	}
	if s.settle(true); s.lost != nil {
		s.lose(s.lost) // or a command that was not tried would be carried out by the next retry
	}
	return nil
}

// missed notes a command that came too late to be carried out. The one that it
// would have replaced must not stand: a lost "off" may be the last word of its sender.
func (s *safeState[T]) missed(v T) {
	s.change(func() {
		if s.command != nil && *s.command != v {
			s.command, s.faulted = nil, true
		}
	})
}

// refusal says why no command can be taken now.
func (s *safeState[T]) refusal() error {
	switch {
	case s.halted:
		return errHalted
	case s.stopped:
		return errStopping
	case s.orphaned:
		return errOrphaned
	case s.cutOff:
		return errCutOff
	}
	return nil
}

// admit checks a command that is to be carried out at once.
func (s *safeState[T]) admit(v T, fresh func() error) error {
	if err := cmp.Or(fresh(), s.refusal()); err != nil {
		return err
	}
	if s.tooSoon(v) {
		return Errorf(Transient, "min_off keeps it off for another %s", s.offTimer.left())
	}
	return nil
}

// carryOut drives a command that was admitted.
func (s *safeState[T]) carryOut() error {
	s.spent = false
	s.retryTimer.cancel()
	s.settle(true)
	switch {
	case s.err != nil:
		return Errorf(Fatal, "%w", s.err)
	case ClassOf(s.lost) == Business:
		return s.lost
	case s.lost != nil:
		return Errorf(Unknown, "%w", s.lost)
	}
	return nil
}

// set takes a command from an action.
func (s *safeState[T]) set(ctx context.Context, v T, hold time.Duration) (actuatorStatus[T], error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.admit(v, func() error { return context.Cause(ctx) }); err != nil {
		return actuatorStatus[T]{}, err
	}
	warning := ""
	switch {
	case hold > 0:
		s.beginHold(v, hold, nil)
	case s.wireDown() && v != s.onFault:
		return actuatorStatus[T]{}, Errorf(Business,
			"%s is silent, so the value stays at on_fault (%s); add hold=DURATION to override that", s.wire, spell(s.onFault))
	default:
		s.forget()
		s.command, s.commandFrom, s.faulted = &v, "action", s.wireDown()
		if s.wire != "" {
			warning = fmt.Sprintf("the next message from %s will overwrite this value; add hold=DURATION to keep it", s.wire)
		}
	}
	if err := s.carryOut(); err != nil {
		return actuatorStatus[T]{}, err
	}
	if v != s.safe && s.maxOn > 0 && hold >= s.maxOn {
		warning = fmt.Sprintf("max_on ends this after at most %s", s.maxOn)
	}
	return actuatorStatus[T]{State: s.current, Cause: s.cause, Warning: warning}, nil
}

// change applies a change of facts.
func (s *safeState[T]) change(facts func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	facts()
	s.settle(false)
}

// setHalted is called at every new epoch, since a halt and its resume may arrive as one.
func (s *safeState[T]) setHalted(halted bool) {
	s.change(func() {
		s.forget()
		s.retryTimer.cancel()
		s.halted, s.faulted = halted, s.orphaned || s.wireDown()
	})
}

func (s *safeState[T]) setOrphaned(orphaned bool) {
	s.change(func() {
		if orphaned {
			s.forget()
			s.faulted = true
		} else if s.orphaned && s.wire == "" {
			s.faulted = false
		}
		s.orphaned = orphaned
	})
}

// setCutOff leaves on_fault to an input that is silent, or a supervisor that is.
func (s *safeState[T]) setCutOff(cutOff bool) {
	s.change(func() {
		if cutOff {
			s.forget()
			s.faulted = s.orphaned || s.wireDown()
		}
		s.cutOff = cutOff
	})
}

// release undoes what a failed run did. A fault is not that run's doing, and stands.
func (s *safeState[T]) release() { s.change(s.forget) }

func (s *safeState[T]) checkWire() {
	s.change(func() {
		if s.timedOut() {
			s.command, s.faulted = nil, true
		}
	})
}

// wireClosed skips on_fault when the node is about to finish in good order.
func (s *safeState[T]) wireClosed(failed, ending bool) {
	s.change(func() {
		s.closed, s.upstreamFailed, s.command, s.faulted = true, failed, nil, true
		s.stopped = s.stopped || ending && !failed
	})
}

// holdsFault reports whether the node must go on running to keep its on_fault value.
func (s *safeState[T]) holdsFault() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.upstreamFailed && s.onFault != s.safe
}

// stop is final: the driver is not called again once it has returned.
func (s *safeState[T]) stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget()
	s.stopped = true
	s.retryTimer.cancel()
	s.settle(false)
	s.onTimer.cancel()
	s.offTimer.cancel()
	s.begun = false
}

// unconfirmed says why the value is not known, once no call of the driver is in progress.
func (s *safeState[T]) unconfirmed() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lost
}

func (s *safeState[T]) repeat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle(true)
}

func (s *safeState[T]) status() (actuatorStatus[T], error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lost != nil {
		return actuatorStatus[T]{}, Errorf(Transient, "the value is not known: %w", s.lost)
	}
	return actuatorStatus[T]{State: s.current, Cause: s.cause}, nil
}

func (s *safeState[T]) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}
