// Package servo is the node kind that turns a hobby servo.
package servo

import (
	"errors"
	"fmt"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/pwm"
	"agentkit/nodes/internal/pulses"
)

type config struct {
	pulses.Config
	Frequency float64       `json:"frequency" default:"50" min:"10" max:"1000" doc:"Pulses per second; only a digital servo takes more than 60"`
	MinPulse  time.Duration `json:"min_pulse" default:"1ms" doc:"The pulse at min_angle"`
	MaxPulse  time.Duration `json:"max_pulse" default:"2ms" doc:"The pulse at max_angle"`
	MinAngle  float64       `json:"min_angle" default:"0" min:"-3600" max:"3600" doc:"The angle in degrees at min_pulse"`
	MaxAngle  float64       `json:"max_angle" default:"180" min:"-3600" max:"3600" doc:"The angle at max_pulse; below min_angle, it reverses the direction"`
	node.Safety[pwm.Position]
}

// Kind declares the node.
var Kind = node.Define("servo", "Turns a servo to an angle in degrees; off sends no pulses, and hold keeps the last angle.", func(d *node.Decl, c config) node.Opener {
	period := pwm.Period(c.Frequency)
	switch {
	case c.MinPulse <= 0:
		d.Reject("min_pulse", errors.New("must be more than 0, such as 500us"))
	case c.MinPulse >= c.MaxPulse:
		d.Reject("min_pulse", fmt.Errorf("%s must be shorter than max_pulse, %s; give a unit, as in 500us, and swap the angles to reverse the direction", c.MinPulse, c.MaxPulse))
	case c.MaxPulse >= period:
		d.Reject("max_pulse", fmt.Errorf("%s must be shorter than the period, which is %s at this frequency; give a unit, as in 2500us", c.MaxPulse, period))
	case c.MinAngle == c.MaxAngle:
		d.Reject("max_angle", errors.New("must differ from min_angle"))
	}
	travel := pwm.Travel{MinPulse: c.MinPulse, MaxPulse: c.MaxPulse, MinAngle: c.MinAngle, MaxAngle: c.MaxAngle}
	driver := node.Actuator(d, c.Safety)
	driver.Limit(travel.Check)
	return pulses.Declare(d, c.Config, period, driver, travel.Width)
})
