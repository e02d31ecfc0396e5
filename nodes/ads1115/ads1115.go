// Package ads1115 is the node kind that measures a voltage with an ADS1115.
package ads1115

import (
	"context"
	"fmt"
	"io"

	"agentkit/dataflow/node"
	"agentkit/devices/ads1115"
	"agentkit/devices/i2c"
	"agentkit/devices/sim"
)

type config struct {
	Bus     int             `json:"bus" default:"1" min:"0" doc:"The I2C bus, as in /dev/i2c-1"`
	Address i2c.Address     `json:"address" doc:"0x48 to 0x4b, as its ADDR pin is wired; by default 0x48"`
	Channel ads1115.Channel `json:"channel" default:"0" doc:"An input from 0 to 3, measured against ground, or one of the pairs 0-1, 0-3, 1-3 and 2-3"`
	Range   float64         `json:"range" enum:"6.144,4.096,2.048,1.024,0.512,0.256" default:"4.096" doc:"The largest voltage to measure; a smaller range has finer steps"`
	Rate    int             `json:"rate" enum:"8,16,32,64,128,250,475,860" default:"128" doc:"A conversion takes 1/rate seconds; a slower one has less noise"`
}

// Kind declares the node.
var Kind = node.Define("ads1115", "Measures a voltage with an ADS1115.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Takes a reading at each message.")
	volts := node.Output[float64](d, "volts", "Each good reading. One beyond the range is logged and not sent.")
	read := node.Action[node.None, reading](d, "read", node.Read, "Takes one reading.")
	address, err := c.Address.Among(ads1115.Addresses())
	if err != nil {
		d.Reject("address", err)
	}
	at := i2c.Target{Bus: c.Bus, Address: address}
	// Nodes share the chip, and take turns at it.
	d.Claim(fmt.Sprintf("channel %s of %s", c.Channel, at))
	input := ads1115.Input{Channel: c.Channel, Range: c.Range, Rate: c.Rate}

	return func(ctx context.Context) (_ io.Closer, err error) {
		measure := func(ctx context.Context) (float64, error) { return i2c.Hold(ctx, at, input.Measure) }
		if dir := node.SimDir(ctx); dir != "" {
			measure, err = sim.Board(dir).Voltmeter(node.ID(ctx), c.Range)
		} else {
			err = at.Check()
		}
		tick.On(func(ctx context.Context, _ node.Tick) error { return volts.SendFrom(ctx, measure) })
		read.Serve(func(ctx context.Context, _ node.None) (reading, error) {
			v, err := measure(ctx)
			return reading{v}, err
		})
		return nil, err
	}
})

type reading struct {
	Volts float64 `json:"volts" doc:"The voltage"`
}
