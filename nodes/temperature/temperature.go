// Package temperature is the node kind that reads a thermometer.
package temperature

import (
	"context"
	"io"

	"agentkit/dataflow/node"
	"agentkit/devices/sim"
	"agentkit/devices/thermometer"
	pb "agentkit/proto/agentkit/v1"
)

type config struct {
	Driver string `json:"driver" enum:"ds18b20,hwmon,thermal" default:"ds18b20" doc:"The kernel interface to read"`
	Device string `json:"device" doc:"Which one, if there are several: a 1-Wire id, an hwmon chip or a thermal zone"`
}

// Kind declares the node.
var Kind = node.Define("temperature", "Reads a thermometer.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Takes a reading at each message.")
	reading := node.Output[*pb.Temperature](d, "reading", "Each good reading. A false one is logged and not sent.")
	read := node.Action[node.None, *pb.Temperature](d, "read", node.Read, "Takes one reading.")

	return func(ctx context.Context) (io.Closer, error) {
		probe, err := open(ctx, c)
		if err != nil {
			return nil, err
		}
		measure := func(ctx context.Context) (*pb.Temperature, error) {
			celsius, err := probe.Read(ctx)
			return &pb.Temperature{Celsius: celsius}, err
		}
		read.Serve(func(ctx context.Context, _ node.None) (*pb.Temperature, error) { return measure(ctx) })
		tick.On(func(ctx context.Context, _ node.Tick) error { return reading.SendFrom(ctx, measure) })
		return nil, nil
	}
})

func open(ctx context.Context, c config) (thermometer.Probe, error) {
	if dir := node.SimDir(ctx); dir != "" {
		return sim.Board(dir).Thermometer(node.ID(ctx))
	}
	return thermometer.Open(c.Driver, c.Device)
}
