package android

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/uitree"
)

const (
	// maxRecording is screenrecord's own limit, up to Android 13.
	maxRecording = 3 * time.Minute
	// recordingFile has one name, so that the next recording clears away one that a crash left.
	recordingFile         = scratch + "agentkit-recording.mp4"
	leastRate, normalRate = 100_000, 4_000_000 // bits a second
	// firstFrameTime is ample for an encoder to start. A screen that is off may give it no frame.
	firstFrameTime = 5 * time.Second
)

// Recording is a video of the screen that is being made, or waits on the phone.
// A phone has one at a time. Its methods are called one at a time.
type Recording struct {
	phone  *Phone
	hangUp context.CancelFunc
	output recorderOutput
	began  time.Time
	limit  time.Duration
	// interrupted is set once the recorder was told to stop.
	interrupted bool

	// done is closed once the fields below it are set.
	done   chan struct{}
	ended  time.Time
	status int
	err    error
}

// Record starts a recording that lasts at most limit and aims to stay under size bytes. It
// outlives ctx: end it with [Recording.Discard], after [Recording.Save] if it is wanted.
func (p *Phone) Record(ctx context.Context, limit time.Duration, size int64) (*Recording, error) {
	if limit < time.Second || limit > maxRecording {
		return nil, uitree.Refuse(uitree.Malformed, "a recording lasts from 1s to %s", maxRecording)
	}
	seconds := int64((limit + time.Second - 1) / time.Second)
	rate := min(max(size*6/seconds, leastRate), normalRate) // Encoders overshoot, so a byte counts as 6 bits.
	// A shell of its own makes $$ the recorder's number, even where the line runs in a subshell.
	recorder := fmt.Sprintf("echo $$; exec screenrecord --time-limit %d --bit-rate %d %s", seconds, rate, recordingFile)
	line := "rm -f " + recordingFile + "; exec " + link.Quote("sh", "-c", recorder)

	running, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	r := &Recording{phone: p, hangUp: hangUp, began: time.Now(), limit: limit, done: make(chan struct{})}
	go func() {
		defer close(r.done)
		r.status, r.err = p.link.Run(running, link.Command{Line: line, Stdout: r.output.stream(0), Stderr: r.output.stream(1)})
		r.ended = time.Now()
	}()
	if err := r.awaitVideo(ctx); err != nil {
		_ = r.Discard(ctx) // The first error says more.
		return nil, err
	}
	return r, nil
}

// awaitVideo returns once the file has content. The recorder makes it empty at once, before
// it handles signals and before it knows whether the phone can encode its screen.
func (r *Recording) awaitVideo(ctx context.Context) error {
	for {
		over := r.over()
		if over && r.err != nil {
			return harmless(r.err)
		}
		video, exists := &head{room: 1}, false
		if r.output.pid() != 0 { // by when an earlier recording's file has gone
			err := r.phone.link.Pull(ctx, recordingFile, video)
			if _, absent := errors.AsType[*link.Rejected](err); err != nil && !absent {
				return harmless(err)
			}
			exists = err == nil
		}
		switch {
		case over && (r.failed() || len(video.kept) == 0):
			return uitree.Refuse(uitree.Declined, "the phone does not record its screen: %s", r.output.said())
		case len(video.kept) > 0, exists && time.Since(r.began) > firstFrameTime:
			return nil
		case !pause(ctx):
			return harmless(context.Cause(ctx))
		}
	}
}

func (r *Recording) over() bool {
	select {
	case <-r.done:
		return true
	default:
		return false
	}
}

// failed judges a recorder that is over. When its encoder fails it still closes the file, and exits with the status of that.
func (r *Recording) failed() bool {
	return r.status != 0 || !r.interrupted && r.ended.Sub(r.began) < r.limit
}

// stop interrupts the recorder, which then writes the index that a player needs.
func (r *Recording) stop(ctx context.Context) error {
	if pid := r.output.pid(); pid != 0 && !r.over() && !r.interrupted { // A second signal would kill it.
		_, err := link.Capture(ctx, r.phone.link, "kill", "-2", strconv.Itoa(pid))
		if r.interrupted = !link.IsUnreachable(err); err != nil {
			return harmless(err)
		}
	}
	select {
	case <-r.done:
		return nil
	case <-ctx.Done():
		return harmless(context.Cause(ctx))
	}
}

// Save ends the recording and copies it. Where the video ended early, it says why. After
// an error it can be called again.
func (r *Recording) Save(ctx context.Context, video io.Writer) (length time.Duration, early string, err error) {
	if err := r.stop(ctx); err != nil {
		return 0, "", err
	}
	switch {
	case r.err != nil:
		early = "the phone was lost during the recording, so the video ends early and may not play"
	case r.failed():
		early = "the recorder failed, so the video may not play: " + r.output.said()
	case !r.interrupted:
		early = "the recording had already ended, at its time limit"
	}
	return r.ended.Sub(r.began), early, r.phone.Pull(ctx, recordingFile, video)
}

// Discard ends the recording and removes it from the phone, even if ctx has ended.
func (r *Recording) Discard(ctx context.Context) error {
	if r.output.pid() != 0 {
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
		_ = r.stop(stopping) // Hanging up ends it too.
		cancel()
	}
	r.hangUp()
	<-r.done
	return r.phone.tidy(ctx, recordingFile)
}
