// Package media records an X11 screen, speaks text and plays sounds, through the programs
// ffmpeg and espeak-ng. Those end with this process, however that ends.
package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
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
	// hint explains a line that it has said.
	hint error
}

func newCommand(ctx context.Context, path string, args ...string) *command {
	c := &command{Cmd: exec.CommandContext(ctx, path, args...)}
	c.Env, c.WaitDelay = ffmpeg.Environ(), patience
	c.Stderr = &process.Lines{Hear: func(line string) {
		line = ffmpeg.Plain(line)
		c.said.Add(line)
		if hint := hintFor(line); hint != "" && c.hint == nil {
			c.hint = fmt.Errorf("%s (%s)", hint, line)
		}
	}}
	return c
}

func newFFmpeg(ctx context.Context, args ...string) (*command, error) {
	path, err := ffmpeg.Find()
	return newCommand(ctx, path, append([]string{"-nostdin", "-nostats", "-loglevel", "repeat+error"}, args...)...), err
}

func (c *command) run() error {
	err := process.RunTied(c.Cmd)
	if err == nil {
		return nil
	}
	return cmp.Or(c.hint, fmt.Errorf("%s failed (%w): %s", filepath.Base(c.Path), err, c.said))
}

// hintFor gives the cause and the cure of a complaint, if they are known.
func hintFor(line string) string {
	const kinds = "a WAV, MP3, Ogg, FLAC, AAC, MP4, WebM, AIFF or AU file"
	for _, hint := range [][2]string{
		{"cannot open audio device", "there is no sound card that this user can open: connect one, name it in device (`agentkit doctor` lists them), and check that the user is in the group audio"},
		{"not on whitelist", "it is not " + kinds},
		{"Invalid data found", "it is damaged, or not " + kinds},
		{"matches no streams", "it holds no sound"},
		{"voice does not exist", "there is no such language; `espeak-ng --voices` lists them"},
	} {
		if strings.Contains(line, hint[0]) {
			return hint[1]
		}
	}
	return ""
}
