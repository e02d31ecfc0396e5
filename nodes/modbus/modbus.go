// Package modbus is the node kind that reads and drives named points of Modbus devices.
package modbus

import (
	"context"
	"io"
	"slices"

	"agentkit/dataflow/node"
	"agentkit/devices/modbus"
	"agentkit/devices/sim"
	"agentkit/internal/suggest"
)

type readParams struct {
	Point string `json:"point" doc:"Which point to read (default: all)"`
}

// Kind declares the node.
var Kind = node.Define("modbus", "Reads and drives Modbus devices, over RTU or TCP.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Polls every point at each message.")
	read := node.Action[readParams, map[string]any](d, "read", node.Read, "Reads the points, and returns their values by name.").Concurrent()
	connect := c.declareDevice(d)
	points := c.declarePoints(d)

	return func(ctx context.Context) (io.Closer, error) {
		var device modbus.Device
		if dir := node.SimDir(ctx); dir != "" {
			device = sim.Board(dir).Modbus(node.ID(ctx))
		} else {
			device = connect()
		}
		for _, p := range points {
			p.open(device)
		}
		pollOn(ctx, tick, points)
		read.Serve(func(ctx context.Context, params readParams) (map[string]any, error) {
			return readPoints(ctx, points, params.Point)
		})
		return device, nil
	}
})

// readPoints reads the point of that name, or all of them.
func readPoints(ctx context.Context, points []*point, name string) (map[string]any, error) {
	var names []string
	for _, p := range points {
		names = append(names, p.Name)
	}
	if i := slices.Index(names, name); i >= 0 {
		points = points[i : i+1]
	} else if name != "" {
		return nil, node.Errorf(node.Invalid, "there is no point %.64q%s", name, suggest.Hint(name, names))
	}
	values := map[string]any{}
	for _, p := range points {
		value, err := p.read(ctx)
		if err != nil {
			return nil, err
		}
		if values[p.Name] = value; p.IsBit() {
			values[p.Name] = value != 0
		}
	}
	return values, nil
}
