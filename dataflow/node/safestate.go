package node

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// safeState decides an actuator's value, and is the only caller of its driver.
// Every method changes some facts under the lock and then calls settle.
type safeState[T comparable] struct {
	safe, onFault T
	maxOn         time.Duration
	// wire is the source of the "set" input, if it has one.
	wire string
	// These three must not block.
	timedOut func() bool
	announce func(v T, cause string, changed bool)
	fail     func(error)

	mu    sync.Mutex
	drive func(T) error
	begun bool

	current T
	cause   string
	err     error

	halted, stopped, orphaned bool
	closed, upstreamFailed    bool
	// faulted lasts until the next command, so that the value does not pass
	// through safe on its way back from on_fault.
	faulted bool
	// spent means that max_on ran out, and nothing has asked for safe since.
	spent bool

	command     *T
	commandFrom string
	hold        *T

	holdTimer, onTimer alarm
}

func newSafeState[T comparable](config Safety[T]) *safeState[T] {
	s := &safeState[T]{
		safe: config.Safe, onFault: config.Safe, maxOn: config.MaxOn,
		timedOut: func() bool { return false }, announce: func(T, string, bool) {}, fail: func(error) {},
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
	case s.command != nil:
		return *s.command, s.commandFrom
	}
	return s.safe, "idle"
}

// settle drives the wanted value. It announces a change, and also no change if asked.
func (s *safeState[T]) settle(always bool) {
	if !s.begun {
		return
	}
	v, cause := s.wanted()
	if v == s.safe {
		s.spent = false
	} else if s.spent {
		v, cause = s.safe, "max_on"
	}
	changed := v != s.current
	// After a failed write the level is not known, so even the same value is written.
	if changed || s.err != nil {
		if err := s.drive(v); err != nil {
			s.err = fmt.Errorf("drive %s: %w", spell(v), err)
			s.stopped = true
			s.fail(s.err)
			return
		}
	}
	if v == s.safe {
		s.onTimer.cancel()
	} else if s.current == s.safe && s.maxOn > 0 {
		s.onTimer.set(s.maxOn, &s.mu, func() { s.spent = true; s.settle(false) })
	}
	s.current, s.cause = v, cause
	if changed || always {
		s.announce(v, cause, changed)
	}
}

// begin drives the safe value, whatever the hardware was left at.
func (s *safeState[T]) begin() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drive == nil {
		return errors.New("the node declares an actuator, but its Opener did not call Drive")
	}
	if err := s.drive(s.safe); err != nil {
		return fmt.Errorf("drive %s: %w", spell(s.safe), err)
	}
	s.begun, s.current, s.cause = true, s.safe, "start"
	if s.halted {
		s.cause = "halt"
	}
	s.announce(s.safe, s.cause, true)
	s.settle(false)
	return nil
}

func (s *safeState[T]) wireDown() bool { return s.closed || s.timedOut() }

// forget makes sure that no earlier command takes effect later.
func (s *safeState[T]) forget() {
	s.command, s.hold = nil, nil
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
		s.command, s.commandFrom, s.faulted = &v, "wire", false
	}
	s.settle(true)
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

// set takes a command from an action.
func (s *safeState[T]) set(ctx context.Context, v T, hold time.Duration) (actuatorStatus[T], error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	warning := ""
	switch {
	case ctx.Err() != nil:
		return actuatorStatus[T]{}, context.Cause(ctx)
	case s.halted:
		return actuatorStatus[T]{}, errHalted
	case s.stopped:
		return actuatorStatus[T]{}, errStopping
	case s.orphaned:
		return actuatorStatus[T]{}, Errorf(Transient, "the node has lost its supervisor's heartbeat")
	case hold > 0:
		if s.commandFrom != "wire" {
			s.command = nil
		}
		s.hold = &v
		s.holdTimer.set(hold, &s.mu, func() { s.hold = nil; s.settle(false) })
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
	s.spent = false
	s.settle(true)
	if s.err != nil {
		return actuatorStatus[T]{}, Errorf(Fatal, "%w", s.err)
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
	s.settle(false)
	s.onTimer.cancel()
	s.begun = false
}

// ping returns once no call of the driver is in progress.
func (s *safeState[T]) ping() { _ = s.failure() }

func (s *safeState[T]) repeat() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settle(true)
}

func (s *safeState[T]) status() actuatorStatus[T] {
	s.mu.Lock()
	defer s.mu.Unlock()
	return actuatorStatus[T]{State: s.current, Cause: s.cause}
}

func (s *safeState[T]) failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.err
}

// alarm is a timer that never fires once cancelled or set anew under its lock.
type alarm struct {
	timer *time.Timer
}

func (a *alarm) set(after time.Duration, lock sync.Locker, fire func()) {
	a.cancel()
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		lock.Lock()
		defer lock.Unlock()
		if a.timer == timer {
			fire()
		}
	})
	a.timer = timer
}

func (a *alarm) cancel() {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}
