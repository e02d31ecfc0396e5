package camera

import (
	"context"

	"agentkit/dataflow/node"
	"agentkit/devices/camera"
	"agentkit/devices/sim"
	"agentkit/nodes/internal/filled"
)

// source is where the config says that frames come from.
type source struct {
	open            func(context.Context) (camera.Source, error)
	live, simulated bool
	// remote is set for a source that may well be away when the flow starts.
	remote bool
}

func (c config) source(ctx context.Context, ticked bool) source {
	log := node.Log(ctx)
	options := camera.Options{Format: c.format(), Timeout: c.Timeout, Warn: func(text string) { log.Warn(text) }}
	s := source{live: c.File == ""}
	switch dir := node.SimDir(ctx); {
	case c.File != "":
		s.open = func(ctx context.Context) (camera.Source, error) {
			return camera.File{Path: c.File, Loop: c.Loop, Paced: !ticked}.Open(ctx, options)
		}
	case dir != "":
		log.Info("this is a simulated camera")
		s.simulated = true
		s.open = func(ctx context.Context) (camera.Source, error) {
			return sim.Board(dir).Camera(ctx, node.ID(ctx), options.Format, c.FPS)
		}
	case c.URL != "":
		s.remote = true
		s.open = func(ctx context.Context) (camera.Source, error) {
			address, err := fillURL(c.URL, filled.Secrets(ctx))
			if err != nil {
				return nil, err
			}
			return camera.Stream{URL: address, Name: c.URL}.Open(ctx, options)
		}
	case c.Pipeline != "":
		s.open = func(ctx context.Context) (camera.Source, error) {
			pipeline, err := readPipeline(c.Pipeline)
			if err != nil {
				return nil, err
			}
			return pipeline.Open(ctx, options)
		}
	default:
		s.open = func(ctx context.Context) (camera.Source, error) {
			return camera.Device{Path: c.device(), FPS: c.FPS, Format: c.DeviceFormat}.Open(ctx, options)
		}
	}
	return s
}

func readPipeline(text string) (camera.Pipeline, error) {
	if isPipelineFile(text) {
		return camera.ReadPipeline(text)
	}
	return camera.ParsePipeline(text)
}
