package link

import (
	"context"
	"errors"
	"testing"
)

// printer is a phone whose every command is one function.
type printer struct {
	Link
	run func(context.Context, Command) (int, error)
}

func (p printer) Run(ctx context.Context, c Command) (int, error) { return p.run(ctx, c) }

func TestCaptureKeepsOutputUpToItsLimit(t *testing.T) {
	t.Parallel()
	most := make([]byte, MaxOutput)
	out, err := Capture(t.Context(), printer{run: func(_ context.Context, c Command) (int, error) {
		_, err := c.Stdout.Write(most)
		return 3, err
	}}, "screencap")
	if err != nil || len(out.Stdout) != MaxOutput || out.Status != 3 {
		t.Errorf("got %d bytes, status %d, %v", len(out.Stdout), out.Status, err)
	}
}

func TestCaptureHangsUpOnACommandThatIgnoresTheLimit(t *testing.T) {
	t.Parallel()
	part := make([]byte, MaxOutput/2+1)
	for _, stream := range []string{"stdout", "stderr"} {
		out, err := Capture(t.Context(), printer{run: func(ctx context.Context, c Command) (int, error) {
			if stream == "stderr" {
				c.Stdout = c.Stderr
			}
			for ctx.Err() == nil {
				_, _ = c.Stdout.Write(part)
			}
			return 0, ctx.Err()
		}}, "logcat")
		if kept := len(out.Stdout) + len(out.Stderr); !errors.Is(err, ErrTooMuch) || kept > MaxOutput {
			t.Errorf("%s: kept %d bytes, %v", stream, kept, err)
		}
	}
}

func TestTextJoinsBothStreams(t *testing.T) {
	for want, out := range map[string]Output{
		"": {}, "a": {Stdout: []byte("a\r\n")}, "b": {Stderr: []byte("b\n")}, "a\nb": {Stdout: []byte("a\n"), Stderr: []byte("b\n")},
	} {
		if got := out.Text(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
