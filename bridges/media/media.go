// Package media records an X11 screen, speaks text and plays sounds, through the programs
// ffmpeg and espeak-ng. Those end with this process, however that ends.
package media

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"agentkit/internal/ffmpeg"
	"agentkit/internal/process"
)

// patience is how long a program may take to begin, to get further, or to end.
const patience = 20 * time.Second

// ErrUnsupported marks what this system cannot do.
var ErrUnsupported = errors.New("not supported")

// NeedLinux refuses a feature on any other system.
func NeedLinux(feature string) error {
	if runtime.GOOS != "linux" {
		return fmt.Errorf("%s is %w on Windows and macOS: it needs Linux", feature, ErrUnsupported)
	}
	return nil
}

// command is a run of a program that keeps what the program complains of.
type command struct {
	*exec.Cmd
	said process.Quote
}

func newCommand(ctx context.Context, path string, args ...string) *command {
	c := &command{Cmd: exec.CommandContext(ctx, path, args...)}
	c.Env, c.WaitDelay = ffmpeg.Environ(), patience
	c.Stderr = &process.Lines{Hear: func(line string) { c.said.Add(ffmpeg.Plain(line)) }}
	return c
}

func newFFmpeg(ctx context.Context, args ...string) (*command, error) {
	path, err := ffmpeg.Find()
	return newCommand(ctx, path, append([]string{"-nostdin", "-nostats", "-loglevel", "repeat+error"}, args...)...), err
}

func (c *command) run() error {
	if err := process.RunTied(c.Cmd); err != nil {
		return fmt.Errorf("%s failed (%w): %s", filepath.Base(c.Path), err, c.said)
	}
	return nil
}
