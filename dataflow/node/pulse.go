package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"agentkit/internal/value"
)

// maxPulse bounds a pulse, for whose end its caller waits.
const maxPulse = time.Minute

type pulseParams struct {
	For time.Duration `json:"for" doc:"How long, at most 1m (default: the node's pulse)"`
}

// Pulse declares the action "pulse" and the input "pulse", which drive on for a set time
// and then let go. Length is the config's "pulse": the input needs it, and the
// action takes it as its default. Call it while declaring.
func (d Driver[T]) Pulse(on T, length time.Duration) {
	a := d.state
	in := Input[Value](d.decl, "pulse", "Gives one pulse at each message but false. One that comes during a pulse or hold is dropped.")
	action := Action[pulseParams, actuatorStatus[T]](d.decl, "pulse", Act, "Switches on for a moment, and returns when that is over.").
		Concurrent().Timeout(maxPulse + 10*time.Second)
	if err := a.checkPulse(length); err != nil {
		d.decl.Reject("pulse", err)
	} else if length == 0 && in.wire != nil {
		d.decl.RejectInput("pulse", errors.New("the config does not say how long a pulse is: add pulse: 500ms"))
	}

	asBool := value.NewCodec[bool]()
	in.vet = in.fresh
	in.On(func(_ context.Context, v Value) error {
		if state, err := asBool.Decode(v.payload); err != nil || state {
			if _, err := a.pulse(on, length, in.stillFresh); err != nil {
				in.refuse(err)
			}
		}
		return nil
	})
	action.Serve(func(ctx context.Context, p pulseParams) (status actuatorStatus[T], err error) {
		length := cmp.Or(p.For, length)
		if length == 0 {
			return status, Errorf(Invalid, "say how long, such as for=500ms")
		} else if err := a.checkPulse(length); err != nil {
			return status, Errorf(Invalid, "for: %w", err)
		}
		ended, err := a.pulse(on, length, func() error { return context.Cause(ctx) })
		if err != nil {
			return status, err
		}
		select {
		case complete := <-ended:
			if !complete {
				return status, Errorf(Unknown, "the pulse was cut short")
			}
		case <-ctx.Done():
			return status, context.Cause(ctx)
		}
		if status, err = a.status(); err != nil {
			return status, Errorf(Unknown, "%w", err)
		}
		return status, a.failure()
	})
}

func (s *safeState[T]) checkPulse(length time.Duration) error {
	switch {
	case length > maxPulse:
		return errors.New("a pulse lasts at most 1m; for longer, use set with hold")
	case s.maxOn > 0 && length > s.maxOn:
		return fmt.Errorf("a pulse of %s is longer than max_on, %s", length, s.maxOn)
	}
	return nil
}

// pulse is a hold that overrides neither another hold nor a fault. The channel
// says whether it lasted its full length.
func (s *safeState[T]) pulse(on T, length time.Duration, fresh func() error) (<-chan bool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch err := s.admit(on, fresh); {
	case err != nil:
		return nil, err
	case s.hold != nil:
		return nil, Errorf(Transient, "a pulse or hold lasts another %s", s.holdTimer.left())
	case s.wireDown():
		return nil, Errorf(Business, "%s is silent, so the value stays at on_fault (%s)", s.wire, spell(s.onFault))
	case s.spent && s.command != nil && s.commandFrom == "wire":
		return nil, Errorf(Business, "max_on has run out, and %s has not asked for %s since", s.wire, spell(s.safe))
	case s.current == on && s.lost == nil:
		return nil, Errorf(Business, "the value is %s already", spell(on))
	}
	ended := make(chan bool, 1)
	s.beginHold(on, length, ended)
	return ended, s.carryOut()
}
