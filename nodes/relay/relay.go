// Package relay is the node kind that switches a load: an led with a shortest off-time and pulses.
package relay

import (
	"time"

	"agentkit/dataflow/node"
	"agentkit/nodes/led"
)

type config struct {
	led.Config
	MinOff time.Duration `json:"min_off" doc:"The shortest time that it stays off, also after start, as a compressor needs"`
	Pulse  time.Duration `json:"pulse" doc:"How long a pulse lasts, unless the action says otherwise"`
}

// Kind declares the node.
var Kind = node.Define("relay", "Switches a relay on a GPIO line, or pulses it.", func(d *node.Decl, c config) node.Opener {
	driver := node.Actuator(d, c.Safety)
	driver.MinOff(c.MinOff)
	driver.Pulse(true, c.Pulse)
	return led.Switch(d, c.Config, driver)
})
