package link

import (
	"bytes"
	"context"
	"errors"
	"fmt"
)

// MaxOutput bounds each stream that [Capture] keeps. It is above the size of any screenshot.
const MaxOutput = 32 << 20

// ErrTooMuch is the error of a command that printed more than [MaxOutput].
var ErrTooMuch = fmt.Errorf("the phone printed more than %d MiB", MaxOutput>>20)

// Output is all that a command printed. Android's commands often fail with status 0, and
// before Android 7 everything arrives in Stdout, so a caller reads the text as well.
type Output struct {
	Stdout, Stderr []byte
	Status         int
}

// Text returns both streams, trimmed.
func (o Output) Text() string {
	return string(bytes.TrimSpace(bytes.Join([][]byte{bytes.TrimSpace(o.Stdout), o.Stderr}, []byte("\n"))))
}

// Capture runs one program with its arguments. Its errors never repeat them, since they may hold a secret.
func Capture(ctx context.Context, l Link, words ...string) (Output, error) {
	return CaptureLine(ctx, l, Quote(words...))
}

// CaptureLine is like [Capture], for a line that joins several quoted commands.
func CaptureLine(ctx context.Context, l Link, line string) (Output, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &bounded{full: stop}, &bounded{full: stop}
	status, err := l.Run(ctx, Command{Line: line, Stdout: stdout, Stderr: stderr})
	if errors.Is(context.Cause(ctx), ErrTooMuch) {
		err = ErrTooMuch
	}
	return Output{Stdout: stdout.data, Stderr: stderr.data, Status: status}, err
}

type bounded struct {
	data []byte
	full context.CancelCauseFunc
}

func (b *bounded) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > MaxOutput {
		b.full(ErrTooMuch)
		return 0, ErrTooMuch
	}
	b.data = append(b.data, p...)
	return len(p), nil
}
