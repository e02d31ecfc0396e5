// Package led is the node kind that switches a GPIO line.
package led

import (
	"context"
	"io"

	"agentkit/dataflow/node"
	"agentkit/devices/gpio"
	"agentkit/devices/sim"
)

type config struct {
	Line      string `json:"line" required:"true" doc:"The GPIO line: a name such as GPIO17, or chip:offset"`
	ActiveLow bool   `json:"active_low" doc:"On is the low level"`
	node.Safety[bool]
}

// Kind declares the node.
var Kind = node.Define("led", "Switches a GPIO line on and off.", func(d *node.Decl, c config) node.Opener {
	driver := node.Actuator(d, c.Safety)
	if name, err := gpio.Canonical(c.Line); err != nil {
		d.Reject("line", err)
	} else {
		d.Claim("GPIO line " + name)
	}

	return func(ctx context.Context) (io.Closer, error) {
		open := gpio.OpenOutput
		if dir := node.SimDir(ctx); dir != "" {
			open = sim.Board(dir).Output
		}
		line, err := open(gpio.Line{Name: c.Line, ActiveLow: c.ActiveLow}, c.Safe)
		if err != nil {
			return nil, err
		}
		driver.Drive(line.Set)
		return line, nil
	}
})
