package node

import (
	"errors"
	"fmt"
	"time"
)

// retryInterval is how often a device that cannot be reached is tried again.
const retryInterval = time.Second

// settle drives the wanted value. It announces a change, and also no change if asked.
func (s *safeState[T]) settle(always bool) {
	if s.begun {
		v, cause := s.bounded(s.wanted())
		s.apply(v, cause, false, always)
	}
}

// bounded applies max_on and min_off. Neither ever keeps a value from being safe.
func (s *safeState[T]) bounded(v T, cause string) (T, string) {
	var off T
	switch {
	case v == s.safe:
		s.spent = s.spent && s.interrupted && cause == "fault"
	case s.spent:
		return s.safe, "max_on"
	case s.tooSoon(v):
		return off, "min_off"
	}
	return v, cause
}

func (s *safeState[T]) tooSoon(v T) bool {
	var off T
	return v != off && v != s.safe && s.offTimer.running()
}

// apply drives v if it differs from the current value, or that is in doubt.
func (s *safeState[T]) apply(v T, cause string, doubt, always bool) {
	if s.lost != nil && v == s.current && s.retryTimer.running() {
		return
	}
	if v != s.safe && s.maxOn > 0 && !s.onTimer.running() {
		s.onTimer.set(s.maxOn, &s.mu, func() { s.spent = true; s.settle(false) })
	}
	changed := doubt || v != s.current || s.lost != nil
	// After a failed write the level is not known, so even the same value is written.
	if (changed || s.err != nil) && !s.write(v) {
		return
	}
	if v == s.safe {
		s.onTimer.cancel()
	}
	if off := *new(T); v != off {
		s.offTimer.cancel()
	} else if changed && s.minOff > 0 {
		s.offTimer.set(s.minOff, &s.mu, func() { s.settle(false) })
	}
	s.current, s.cause = v, cause
	if changed || always {
		s.announce(v, cause, changed)
	}
}

// write calls the driver, and reports whether that worked.
func (s *safeState[T]) write(v T) bool {
	err := s.drive(v)
	if err == nil {
		if s.lost != nil {
			s.lost = nil
			s.retryTimer.cancel()
			s.warn(nil)
		}
		return true
	}
	err = fmt.Errorf("drive %s: %w", spell(v), err)
	if class := ClassOf(err); (class == Transient || class == Business) && !s.stopped {
		s.current = v
		s.lose(err)
	} else {
		s.err, s.stopped = err, true
		s.fail(err)
	}
	return false
}

// lose notes that the device cannot be reached. No command waits for it to come back.
func (s *safeState[T]) lose(err error) {
	if s.lost == nil {
		s.warn(err)
	}
	s.forget()
	s.lost, s.faulted, s.interrupted = err, s.faulted || s.wire != "", true
	if !s.retryTimer.running() {
		s.retryTimer.set(retryInterval, &s.mu, func() { s.settle(false) })
	}
}

// noteLoss is for a loss that the driver found by itself.
func (s *safeState[T]) noteLoss(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.begun {
		s.lose(err)
	}
}

// begin drives the safe value, whatever the hardware was left at.
func (s *safeState[T]) begin() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.drive == nil {
		return errors.New("the node declares an actuator, but its Opener did not call Drive")
	}
	cause := "start"
	if s.halted {
		cause = "halt"
	}
	if s.apply(s.safe, cause, true, true); s.err != nil {
		return s.err
	}
	s.begun = true
	s.settle(false)
	return nil
}
