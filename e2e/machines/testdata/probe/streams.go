package main

import (
	"context"
	"crypto/rand"
	"io"

	"agentkit/dataflow/node"
)

type stamperConfig struct {
	Lags bool `json:"lags" doc:"A flaw: send a time from 3 s ago"`
}

var stamper = node.Define("stamper", "Sends the time at each tick.", func(d *node.Decl, c stamperConfig) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "When.")
	stamp := node.Output[int64](d, "stamp", "The time.")
	return func(context.Context) (io.Closer, error) {
		tick.On(func(ctx context.Context, _ node.Tick) error {
			if c.Lags {
				return stamp.Send(ctx, now()-3000)
			}
			return stamp.Send(ctx, now())
		})
		return nil, nil
	}
})

type cameraConfig struct {
	Bytes int `json:"bytes" required:"true" doc:"The size of a frame"`
}

var camera = node.Define("camera", "Sends a frame that cannot be compressed at each tick.", func(d *node.Decl, c cameraConfig) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "When.")
	frames := node.Output[[]byte](d, "frame", "Noise.")
	return func(context.Context) (io.Closer, error) {
		frame := make([]byte, c.Bytes)
		rand.Read(frame)
		tick.On(func(ctx context.Context, _ node.Tick) error { return frames.Send(ctx, frame) })
		return nil, nil
	}
})

var reader = node.Define("reader", "Witnesses what arrives, however old.", func(d *node.Decl, _ node.None) node.Opener {
	stamps := node.Input[int64](d, "stamp", "Witnessed as it is.")
	frames := node.Input[[]byte](d, "frame", "Witnessed as its size.")
	return func(context.Context) (io.Closer, error) {
		stamps.On(witness)
		frames.On(func(ctx context.Context, frame []byte) error { return witness(ctx, int64(len(frame))) })
		return nil, nil
	}
})
