package camera

import (
	"context"
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// counter is a source of one-pixel frames that hold their number. Frame n is due after n periods, and waits to be read.
type counter struct {
	began  time.Time
	period time.Duration
	n      byte
	closed bool
}

func (c *counter) Next() (Format, error) {
	if c.n++; c.n > 200 {
		return Format{}, io.EOF
	}
	time.Sleep(time.Until(c.began.Add(time.Duration(c.n) * c.period)))
	return Format{1, 1, Mono}, nil
}

func (c *counter) Read(pixels []byte) error { copy(pixels, []byte{c.n}); return nil }
func (c *counter) Close() error             { c.closed = true; return nil }

func count(t *testing.T, live bool, period time.Duration) *Feed {
	source := &counter{began: time.Now(), period: period}
	feed, _ := Start(t.Context(), live, func(context.Context) (Source, error) { return source, nil })
	t.Cleanup(func() {
		if _ = feed.Close(); !source.closed {
			t.Error("the source is still open")
		}
	})
	return feed
}

// wantFrame takes a frame, and is then busy for a time, as when a receiver has no room.
func wantFrame(t *testing.T, feed *Feed, number byte, skipped int, busy time.Duration) {
	t.Helper()
	err := feed.Take(t.Context(), func(frame *Frame) error {
		pixel := []byte{0}
		err := frame.Read(pixel)
		if pixel[0] != number || frame.Skipped != skipped {
			t.Errorf("got frame %d after %d skipped, want %d after %d", pixel[0], frame.Skipped, number, skipped)
		}
		time.Sleep(busy)
		return err
	})
	if err != nil {
		t.Error(err)
	}
}

func TestLiveFeedKeepsNoBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		feed := count(t, true, 4*time.Millisecond)
		wantFrame(t, feed, 1, 0, 401*time.Millisecond)
		wantFrame(t, feed, 102, 100, 5*time.Millisecond)
		wantFrame(t, feed, 103, 0, 0) // within the grace
	})
}

func TestOtherFeedLosesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		feed := count(t, false, time.Millisecond)
		for n := range byte(200) {
			wantFrame(t, feed, n+1, 0, time.Second)
		}
		if err := feed.Take(t.Context(), nil); !errors.Is(err, io.EOF) {
			t.Errorf("got %v", err)
		}
		if _, err := feed.Picture(t.Context()); !errors.Is(err, io.EOF) {
			t.Errorf("a feed that has ended gave a picture: %v", err)
		}
	})
}

func TestPictureIsNewAndTakesNoFrameAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		feed := count(t, true, 30*time.Millisecond)
		time.Sleep(100 * time.Millisecond)
		go wantFrame(t, feed, 4, 3, 0)
		if p, err := feed.Picture(t.Context()); err != nil || p.Pixels[0] != 4 {
			t.Errorf("got %v, %v", p, err)
		}
		synctest.Wait()
	})
}

func TestLagTellsABacklogFromASlowClock(t *testing.T) {
	var l lag
	var now time.Time
	var position, behind time.Duration
	play := func(seconds int, each time.Duration) time.Duration {
		for range seconds {
			now, position = now.Add(time.Second), position+each
			behind = l.at(now, position)
		}
		return behind
	}
	if got := play(100_000, time.Second-200*time.Microsecond); got != 0 {
		t.Errorf("a slow clock counts as %s", got)
	}
	if play(3, 0); play(1, 9*time.Second) != 0 {
		t.Errorf("%s is left of a pause that was made up for", behind)
	}
	if got := play(10, 500*time.Millisecond).Round(time.Second); got != 5*time.Second {
		t.Errorf("half speed counts as %s", got)
	}
}
