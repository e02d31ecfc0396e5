// Package pulses makes an actuator drive a PWM channel, for the kinds pwm and servo.
package pulses

import (
	"context"
	"errors"
	"io"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/pwm"
	"agentkit/devices/sim"
)

// checkInterval is how often a channel is asked whether its chip is still there.
const checkInterval = time.Second

// Config is what both kinds have in their config.
type Config struct {
	Line      string `json:"line" required:"true" doc:"A header line with hardware PWM, such as GPIO18 or pin 12, or chip:channel"`
	ActiveLow bool   `json:"active_low" doc:"Inverts the signal: a pulse is the low level"`
}

// Declare claims the channel. The function width gives the pulses of a value, and is
// told those that are going out now, or 0 if there are none.
func Declare[T comparable](d *node.Decl, c Config, period time.Duration, driver node.Driver[T], width func(v T, now time.Duration) time.Duration) node.Opener {
	switch name, err := pwm.ParseName(c.Line); {
	case err != nil:
		d.Reject("line", err)
	case name.IsLine():
		d.Claim("GPIO line " + name.String())
	default:
		d.Claim("PWM channel " + name.String())
	}

	return func(ctx context.Context) (io.Closer, error) {
		open := pwm.Open
		if dir := node.SimDir(ctx); dir != "" {
			open = sim.Board(dir).PWM
		}
		channel, err := open(ctx, pwm.Signal{Name: c.Line, Period: period, ActiveLow: c.ActiveLow})
		if err != nil {
			return nil, err
		}
		driver.Drive(func(v T) error {
			err := channel.Set(func(now time.Duration) time.Duration { return width(v, now) })
			if errors.Is(err, pwm.ErrGone) {
				return node.Errorf(node.Transient, "%w", err)
			}
			return err
		})
		node.Go(ctx, func(ctx context.Context) error {
			watch(ctx, channel, driver.Lost)
			return nil
		})
		return channel, nil
	}
}

// watch notices a chip that goes away while no command comes.
func watch(ctx context.Context, channel pwm.Output, lost func(error)) {
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := channel.Check(); err != nil {
			lost(err)
		}
	}
}
