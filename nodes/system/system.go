// Package system is the node kind that reads the health of the machine itself.
package system

import (
	"context"
	"io"

	"agentkit/dataflow/node"
	"agentkit/devices/sim"
	"agentkit/devices/system"
)

type config struct {
	Disk string `json:"disk" default:"/" doc:"A path on the file system whose space is reported"`
}

// Kind declares the node.
var Kind = node.Define("system", "Reads this machine's CPU, memory, disk, temperatures and power.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Takes a reading at each message.")
	reading := node.Output[system.Reading](d, "reading", "Each reading. What the machine does not have is left out.")
	read := node.Action[node.None, system.Reading](d, "read", node.Read, "Takes one reading.")

	return func(ctx context.Context) (io.Closer, error) {
		meter, err := open(ctx, c)
		if err != nil {
			return nil, err
		}
		read.Serve(func(ctx context.Context, _ node.None) (system.Reading, error) { return meter.Read(ctx) })
		tick.On(func(ctx context.Context, _ node.Tick) error { return reading.SendFrom(ctx, meter.Read) })
		return nil, nil
	}
})

func open(ctx context.Context, c config) (system.Meter, error) {
	if dir := node.SimDir(ctx); dir != "" {
		return sim.Board(dir).System(node.ID(ctx))
	}
	return system.Open(c.Disk)
}
