// Package pwm is the node kind that drives a hardware PWM channel at a duty.
package pwm

import (
	"fmt"
	"math"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/pwm"
	"agentkit/nodes/internal/pulses"
)

type config struct {
	pulses.Config
	Frequency float64 `json:"frequency" default:"1000" min:"0.5" max:"10000000" doc:"Pulses per second; a 4-wire fan takes 25000"`
	node.Safety[float64]
}

// Kind declares the node.
var Kind = node.Define("pwm", "Drives a PWM output at a duty from 0 to 1: a dimmer, a fan or a motor.", func(d *node.Decl, c config) node.Opener {
	driver := node.Actuator(d, c.Safety)
	driver.Limit(func(duty float64) error {
		if duty >= 0 && duty <= 1 {
			return nil
		}
		return fmt.Errorf("a duty is from 0 to 1, such as 0.4 for 40%%, but this is %v", duty)
	})
	period := pwm.Period(c.Frequency)
	return pulses.Declare(d, c.Config, period, driver, func(duty float64, _ time.Duration) time.Duration {
		return time.Duration(math.Round(duty * float64(period)))
	})
})
