// Package led is the node kind that switches a GPIO line. Other kinds build on it.
package led

import (
	"context"
	"io"

	"agentkit/dataflow/node"
	"agentkit/devices/gpio"
	"agentkit/devices/sim"
)

// Config is the config of a switched line.
type Config struct {
	Line      string `json:"line" required:"true" doc:"The GPIO line: a name such as GPIO17, a header pin such as pin 11, or chip:offset"`
	ActiveLow bool   `json:"active_low" doc:"On is the low level"`
	node.Safety[bool]
}

// Kind declares the node.
var Kind = node.Define("led", "Switches a GPIO line on and off.", func(d *node.Decl, c Config) node.Opener {
	return Switch(d, c, node.Actuator(d, c.Safety))
})

// Switch makes an actuator drive a GPIO line.
func Switch(d *node.Decl, c Config, driver node.Driver[bool]) node.Opener {
	ClaimLine(d, c.Line)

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
		node.Go(ctx, line.Watch)
		return line, nil
	}
}

// ClaimLine claims the GPIO line that the key "line" names, or rejects that key.
func ClaimLine(d *node.Decl, line string) {
	if name, err := gpio.Canonical(line); err != nil {
		d.Reject("line", err)
	} else {
		d.Claim("GPIO line " + name)
	}
}
