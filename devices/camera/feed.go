package camera

import (
	"context"
	"errors"
	"time"
)

// grace is how long a frame waits for whoever took the one before, since a network
// delivers frames in bunches.
const grace = 10 * time.Millisecond

var errClosed = errors.New("the camera was closed")

// Feed reads a source in a goroutine of its own. It is safe for concurrent use.
type Feed struct {
	live        bool
	frames      chan *Frame
	pictures    chan chan<- Picture
	stop        context.CancelCauseFunc
	first, done chan struct{}
	err         error
}

// Frame is a frame that is still in its source, and holds up those behind it.
type Frame struct {
	Format
	// Skipped counts the frames that nobody took since the last one that was taken.
	Skipped int

	source Source
	// copied is set once [Feed.Picture] has emptied the source.
	copied []byte
	read   chan error
}

// Start opens a source and reads it. A frame of a live source that nobody waits for is
// dropped, so none grows old. Any other source waits until its frame is taken.
func Start(ctx context.Context, live bool, open func(context.Context) (Source, error)) (*Feed, error) {
	ctx, stop := context.WithCancelCause(ctx)
	source, err := open(ctx)
	if err != nil {
		stop(err)
		return nil, err
	}
	f := &Feed{
		live: live, stop: stop, frames: make(chan *Frame), pictures: make(chan chan<- Picture),
		first: make(chan struct{}), done: make(chan struct{}),
	}
	go func() {
		defer close(f.done)
		f.err = f.pump(ctx, source)
		_ = source.Close() // pump's error says more
	}()
	return f, nil
}

func (f *Feed) pump(ctx context.Context, source Source) error {
	for skipped, begun := 0, false; ; begun = true {
		format, err := source.Next()
		if err != nil {
			return err
		}
		if !begun {
			close(f.first)
		}
		frame := &Frame{Format: format, Skipped: skipped, source: source, read: make(chan error, 1)}
		taken, err := f.offer(ctx, frame)
		if err != nil {
			return err
		}
		if skipped++; taken {
			skipped, err = 0, <-frame.read
		} else {
			err = frame.Read(nil)
		}
		if err != nil {
			return err
		}
	}
}

func (f *Feed) offer(ctx context.Context, frame *Frame) (taken bool, err error) {
	var late <-chan time.Time
	if f.live {
		late = time.After(grace)
	}
	for {
		// Those who want a picture come first, since they leave the frame to be taken.
		select {
		case reply := <-f.pictures:
			if err := frame.show(reply); err != nil {
				return false, err
			}
			continue
		default:
		}
		select {
		case f.frames <- frame:
			return true, nil
		default:
			if frame.Skipped > 0 {
				return false, nil
			}
		}
		select {
		case reply := <-f.pictures:
			if err := frame.show(reply); err != nil {
				return false, err
			}
		case f.frames <- frame:
			return true, nil
		case <-late:
			return false, nil
		case <-ctx.Done():
			return false, context.Cause(ctx)
		}
	}
}

func (f *Frame) show(reply chan<- Picture) error {
	if f.copied == nil {
		f.copied = make([]byte, f.Bytes())
		if err := f.source.Read(f.copied); err != nil {
			return err
		}
	}
	reply <- Picture{Format: f.Format, Pixels: f.copied}
	return nil
}

// Read fills pixels, of [Format.Bytes] bytes, and lets the feed go on. Only the first call does anything.
func (f *Frame) Read(pixels []byte) (err error) {
	if f.source == nil {
		return nil
	}
	if f.copied == nil {
		err = f.source.Read(pixels)
	}
	copy(pixels, f.copied)
	f.source = nil
	f.read <- err
	return err
}

// Take waits for the next frame and calls use, which should read it at once. When
// the source has ended, it returns [Feed.Err].
func (f *Feed) Take(ctx context.Context, use func(*Frame) error) error {
	select {
	case frame := <-f.frames:
		err := use(frame)
		_ = frame.Read(nil) // if that fails, so does the feed
		return err
	case <-f.done:
		return f.err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Picture returns a copy of the next frame, which can still be taken.
func (f *Feed) Picture(ctx context.Context) (Picture, error) {
	reply := make(chan Picture, 1)
	for ask := f.pictures; ; {
		select {
		case ask <- reply:
			ask = nil
		case picture := <-reply:
			return picture, nil
		case <-f.done:
			if len(reply) > 0 {
				return <-reply, nil
			}
			return Picture{}, f.err
		case <-ctx.Done():
			return Picture{}, context.Cause(ctx)
		}
	}
}

// Begun is closed when the first frame has come.
func (f *Feed) Begun() <-chan struct{} { return f.first }

// Done is closed when the source has ended and is closed.
func (f *Feed) Done() <-chan struct{} { return f.done }

// Err waits until the source has ended, and says why: [io.EOF] if it ran out of frames.
func (f *Feed) Err() error {
	<-f.done
	return f.err
}

// Close returns when the source is closed.
func (f *Feed) Close() error {
	f.stop(errClosed)
	<-f.done
	return nil
}
