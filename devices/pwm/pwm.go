// Package pwm drives hardware PWM channels through the Linux kernel's sysfs.
//
// A channel is named by the header line that it can be routed to, such as GPIO18
// or pin 12, or as CHIP:CHANNEL. A chip is best named by its device, such as
// 1f00098000.pwm, since the number in pwmchip0 changes with the kernel.
//
// A channel runs on at its last value when its owner closes it or dies. There is
// no software PWM. On other systems the package builds, and finds no chips.
package pwm

import (
	"context"
	"errors"
	"time"
)

// ErrGone is wrapped by the error of a channel that cannot be reached now, but may come back.
var ErrGone = errors.New("its chip has gone away or does not answer")

// Signal selects a channel and says what its pulses look like.
type Signal struct {
	// Name is any form that [ParseName] accepts.
	Name   string
	Period time.Duration
	// ActiveLow makes a pulse the low electrical level.
	ActiveLow bool
}

// Output is a channel with one owner. It is safe for concurrent use.
type Output interface {
	// Set sends pulses of a width from 0 to the period. At 0 the line is held at rest.
	// Width is told the pulses that are going out, whoever set them, or 0 if the channel
	// is off or has another period.
	// After [ErrGone] it looks for the channel again, and takes under half a second.
	Set(width func(now time.Duration) time.Duration) error
	// Check fails if it is the call that finds the channel gone.
	Check() error
	// Close gives the channel up without changing it.
	Close() error
}

// Open claims a channel. It changes nothing until the first [Output.Set].
func Open(ctx context.Context, signal Signal) (Output, error) {
	return open(ctx, classDir, signal)
}

// Period returns the period of a frequency in hertz.
func Period(hertz float64) time.Duration {
	return time.Duration(float64(time.Second)/hertz + 0.5)
}
