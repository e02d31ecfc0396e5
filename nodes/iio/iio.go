// Package iio is the node kind that reads any sensor with an iio driver in the kernel.
package iio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"agentkit/dataflow/node"
	"agentkit/devices/iio"
	"agentkit/devices/sim"
)

const maxChannels = 32

type config struct {
	Device   string        `json:"device" required:"true" doc:"The sensor's name, such as dht11, or its place, such as 1-0076; doctor lists them"`
	Channels []iio.Channel `json:"channels" required:"true" doc:"What to read, such as temp and humidityrelative. Each becomes a number output, in °C, %, Pa, V and so on"`
}

// Kind declares the node.
var Kind = node.Define("iio", "Reads a sensor that the kernel drives, such as a DHT22.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Reads every channel at each message.")
	read := node.Action[node.None, map[iio.Channel]float64](d, "read", node.Read, "Reads every channel.")
	if c.Device == "" {
		d.Reject("device", errors.New("name the sensor: `agentkit doctor` lists them"))
	}
	if len(c.Channels) == 0 || len(c.Channels) > maxChannels {
		d.Reject("channels", fmt.Errorf("list 1 to %d channels", maxChannels))
	}
	outputs := map[iio.Channel]*node.Out[float64]{}
	for _, channel := range c.Channels {
		if err := channel.Check(); err != nil {
			d.Reject("channels", err)
		} else if outputs[channel] != nil {
			d.Reject("channels", fmt.Errorf("%s is listed twice", channel))
		} else {
			outputs[channel] = node.Output[float64](d, string(channel), "Each reading, in "+cmp.Or(channel.Unit(), "the driver's own unit")+".")
		}
	}

	return func(ctx context.Context) (io.Closer, error) {
		open, name := iio.Open, c.Device
		if dir := node.SimDir(ctx); dir != "" {
			open, name = sim.Board(dir).IIO, node.ID(ctx)
		}
		sensor, err := open(name, c.Channels)
		read.Serve(func(ctx context.Context, _ node.None) (map[iio.Channel]float64, error) { return sensor(ctx) })
		tick.On(func(ctx context.Context, _ node.Tick) error {
			values, err := sensor(ctx)
			for _, channel := range c.Channels {
				if err == nil {
					err = outputs[channel].Send(ctx, values[channel])
				}
			}
			return err
		})
		return nil, err
	}
})
