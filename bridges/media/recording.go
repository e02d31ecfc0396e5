package media

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"syscall"
	"time"
)

// Shot says what to record.
type Shot struct {
	// Display is an X11 display, and Env what else ffmpeg needs to open it.
	Display       string
	Env           []string
	Width, Height int
	FPS           int
	// The recording ends by itself at either limit.
	Limit   time.Duration
	MaxSize int64
}

// Recording is a video of a screen. Its file is an MP4 in fragments of half a second, and so plays wherever it ends.
type Recording struct {
	// Ended is closed once the file is complete and closed.
	Ended chan struct{}

	frame  time.Duration
	cancel context.CancelCauseFunc
	length time.Duration
	early  error
}

var errFinished = errors.New("finished")

// Record takes over a new file, and returns once that holds a fragment. The context bounds only the start.
func Record(ctx context.Context, shot Shot, file *os.File) (*Recording, error) {
	running, cancel := context.WithCancelCause(context.Background())
	r := &Recording{Ended: make(chan struct{}), frame: time.Second / time.Duration(shot.FPS), cancel: cancel}
	begun := make(chan struct{})
	go func() {
		defer close(r.Ended)
		r.Cut(r.record(running, shot, file, begun))
		if r.early = context.Cause(running); errors.Is(r.early, errFinished) {
			r.early = nil
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			r.early = err
		}
	}()
	defer context.AfterFunc(ctx, func() { r.Cut(context.Cause(ctx)) })()
	select {
	case <-begun:
	case <-r.Ended:
		if r.length == 0 {
			return nil, r.early
		}
	}
	return r, nil
}

// record returns why the video ended, unless that is ctx.
func (r *Recording) record(ctx context.Context, shot Shot, file *os.File, begun chan struct{}) error {
	camera, err := newFFmpeg(ctx,
		"-probesize", "32", "-f", "x11grab", "-framerate", strconv.Itoa(shot.FPS),
		"-video_size", fmt.Sprintf("%dx%d", shot.Width, shot.Height), "-i", shot.Display,
		// Players want colour at half the resolution, and so an even size.
		"-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2,format=yuv420p", "-r", strconv.Itoa(shot.FPS),
		"-c:v", "libx264", "-preset", "ultrafast", "-tune", "zerolatency", "-g", strconv.Itoa(10*shot.FPS),
		"-movflags", "empty_moov+default_base_moof", "-frag_duration", "500000", "-flush_packets", "1", "-f", "mp4", "pipe:1")
	if err != nil {
		return err
	}
	video, toVideo := io.Pipe()
	camera.Env, camera.Stdout, camera.WaitDelay = append(camera.Env, shot.Env...), toVideo, 5*time.Second
	camera.Cancel = func() error { return camera.Process.Signal(syscall.SIGTERM) } // on which it writes its last fragment
	ran := make(chan error, 1)
	go func() {
		ran <- camera.run()
		_ = toVideo.Close()
	}()
	stuck := time.AfterFunc(patience, func() { r.Cut(fmt.Errorf("the display gave no picture for %s", patience)) })
	defer stuck.Stop()
	limit := time.AfterFunc(patience+shot.Limit, func() { r.Cut(fmt.Errorf("it reached its limit of %s", shot.Limit)) })
	defer limit.Stop()
	var first time.Time
	err = copyFragments(file, video, shot.MaxSize, func() {
		stuck.Reset(patience)
		if first.IsZero() {
			head := max(r.frame, time.Second/2)
			first = time.Now().Add(-head)
			limit.Reset(shot.Limit - head)
			close(begun)
		}
		r.length = time.Since(first)
	})
	if err != nil {
		r.Cut(err)
	}
	_ = video.Close()
	if err := <-ran; err != nil {
		return err
	}
	return fmt.Errorf("the display went away: %s", camera.said)
}

// Cut ends the recording for a reason, unless it has ended. It does not wait.
func (r *Recording) Cut(reason error) { r.cancel(reason) }

// Finish ends the recording, with what the screen shows now in it. It returns about
// how long the video is, and why it had ended before if it had.
func (r *Recording) Finish() (length time.Duration, early error) {
	select {
	case <-time.After(2 * r.frame):
		r.Cut(errFinished)
	case <-r.Ended:
	}
	<-r.Ended
	return r.length, r.early
}
