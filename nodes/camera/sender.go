package camera

import (
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"agentkit/dataflow/node"
	"agentkit/devices/camera"
)

// warnEvery spaces the warnings about dropped frames.
const warnEvery = time.Minute

// sender passes a feed's frames to the output.
type sender struct {
	out    *node.Out[node.Array[uint8]]
	config config
	source source
	ticked bool

	// feed may be used once started is closed.
	feed    *camera.Feed
	started chan struct{}

	// sending is held from taking a frame until it is sent, and guards what follows.
	sending        sync.Mutex
	format         camera.Format
	metadata       map[string]string
	picture        []byte
	taken, dropped int
	warned         time.Time
}

// open only tries a file, which would otherwise play on while other nodes start.
func (s *sender) open(ctx context.Context) error {
	feed, err := try(ctx, s.source)
	if err != nil {
		return err
	}
	if !s.source.live && !s.ticked {
		return feed.Close()
	}
	s.feed = feed
	return nil
}

func (s *sender) Close() error {
	if s.feed == nil {
		return nil
	}
	return s.feed.Close()
}

// run lasts as long as the source.
func (s *sender) run(ctx context.Context) (err error) {
	if s.feed == nil {
		if s.feed, err = camera.Start(ctx, s.source.live, s.source.open); err != nil {
			return err
		}
	}
	close(s.started)
	if s.ticked {
		err = s.feed.Err()
		s.sending.Lock() // the last frame may be on its way
		defer s.sending.Unlock()
	}
	for err == nil {
		err = s.sendNext(ctx, ctx)
	}
	if errors.Is(err, io.EOF) {
		return node.ErrDone
	}
	return err
}

func (s *sender) awaitStart(ctx context.Context) error {
	select {
	case <-s.started:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *sender) onTick(ctx context.Context) error {
	// A camera that is silent must not hold up the flow's stop.
	waiting, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-node.Stopping(ctx):
			cancel()
		case <-waiting.Done():
		}
	}()
	err := s.awaitStart(waiting)
	if err == nil {
		err = s.sendNext(ctx, waiting)
	}
	switch {
	case err == nil || waiting.Err() != nil:
		return nil
	case errors.Is(err, io.EOF):
		return node.ErrDone
	}
	return node.Errorf(node.Fatal, "%w", err)
}

// sendNext gives up on a frame that has not come when waiting ends.
func (s *sender) sendNext(ctx, waiting context.Context) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.feed.Take(waiting, func(frame *camera.Frame) error {
		s.countDrops(ctx, frame.Skipped)
		if err := s.describe(frame.Format); err != nil {
			return err
		}
		if s.config.Encoding != jpeg {
			return s.out.Borrow(ctx, frame.Bytes(), s.metadata, func(pixels node.Array[uint8]) error { return frame.Read(pixels) })
		}
		if len(s.picture) != frame.Bytes() {
			s.picture = make([]byte, frame.Bytes())
		}
		if err := frame.Read(s.picture); err != nil {
			return err
		}
		file, err := camera.Picture{Format: frame.Format, Pixels: s.picture}.JPEG()
		if err != nil {
			return err
		}
		return s.out.SendWith(ctx, file, s.metadata)
	})
}

func (s *sender) describe(format camera.Format) (err error) {
	if format == s.format {
		return nil
	}
	metadata := map[string]any{"width": format.Width, "height": format.Height, "encoding": s.config.Encoding}
	if s.source.simulated {
		metadata["simulated"] = true
	}
	s.format = format
	s.metadata, err = node.Metadata(metadata)
	return err
}

// countDrops leaves out the frames that no tick asked for, and those from before the first was
// sent, which waits for the receivers to start.
func (s *sender) countDrops(ctx context.Context, skipped int) {
	if s.taken = min(s.taken+1, 3); s.ticked || s.taken < 3 {
		return
	}
	if s.dropped += skipped; s.dropped > 0 && time.Since(s.warned) > warnEvery {
		node.Log(ctx).Warn("frames come faster than they can be sent, so some are dropped", "dropped", s.dropped)
		s.dropped, s.warned = 0, time.Now()
	}
}
