// Package camera is the node kind that sends the frames of a camera, a video file or a stream.
package camera

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/camera"
	pb "agentkit/proto/agentkit/v1"
)

// firstFrameWait is how long a flow's start waits to learn whether a source works.
const firstFrameWait = 10 * time.Second

type snapshot struct {
	Image  *pb.Artifact `json:"image" doc:"A JPEG file"`
	Width  int          `json:"width"`
	Height int          `json:"height"`
}

// Kind declares the node.
var Kind = node.Define("camera", "Sends the frames of a camera, a video file or an RTSP stream.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "If wired, each message sends the next frame, and no other frame is sent.")
	image := node.Output[node.Array[uint8]](d, "image", "Each frame, with the metadata width, height and encoding.")
	still := node.Action[node.None, snapshot](d, "snapshot", node.Read, "Takes one picture.").Concurrent()
	c.check(d)

	return func(ctx context.Context) (io.Closer, error) {
		source := c.source(ctx, tick.Wired())
		s := &sender{out: image, config: c, source: source, ticked: tick.Wired(), started: make(chan struct{})}
		if err := s.open(ctx); err != nil {
			return nil, err
		}
		node.Go(ctx, s.run)
		tick.On(func(ctx context.Context, _ node.Tick) error { return s.onTick(ctx) })
		still.Serve(func(ctx context.Context, _ node.None) (snapshot, error) { return s.snapshot(ctx) })
		return s, nil
	}
})

// try starts a feed, and returns when it has a frame, has failed or has taken long.
func try(ctx context.Context, s source) (*camera.Feed, error) {
	feed, err := camera.Start(ctx, s.live, s.open)
	if err != nil || s.remote {
		return feed, err
	}
	select {
	case <-feed.Begun():
	case <-time.After(firstFrameWait):
	case <-feed.Done():
		if err := feed.Err(); !errors.Is(err, io.EOF) {
			return nil, err
		}
	}
	return feed, nil
}

func (s *sender) snapshot(ctx context.Context) (snapshot, error) {
	if err := s.awaitStart(ctx); err != nil {
		return snapshot{}, err
	}
	picture, err := s.feed.Picture(ctx)
	if errors.Is(err, io.EOF) {
		return snapshot{}, node.Errorf(node.Business, "the video has ended")
	} else if err != nil {
		return snapshot{}, err
	}
	file, err := picture.JPEG()
	if err != nil {
		return snapshot{}, err
	}
	image, err := node.Store(ctx, "image/jpeg", file)
	if err != nil {
		return snapshot{}, fmt.Errorf("keeping the picture: %w", err)
	}
	return snapshot{Image: image, Width: picture.Width, Height: picture.Height}, nil
}
