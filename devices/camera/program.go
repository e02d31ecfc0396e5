package camera

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"agentkit/internal/ffmpeg"
	"agentkit/internal/process"
)

const (
	// startTime is added to the timeout of the first frame: a stream begins at a key
	// frame, and GStreamer's first run lists its plugins.
	startTime = 15 * time.Second
	// exitTime is how long a program has to close its output after it has ended, and the reverse.
	exitTime = 5 * time.Second
)

// A decoder reads the frames that a program writes. Only between frames is an error [io.EOF].
type decoder interface {
	next() (Format, error)
	read(pixels []byte) error
}

func unexpected(err error) error {
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

// program is a source that another process decodes. That stays in this process's
// group and keeps its environment, so whatever clears up after a killed node finds it.
type program struct {
	// name is what errors call the source.
	name string
	args []string
	// stdin is for what the arguments must not show.
	stdin string
	// onThird has the frames come on descriptor 3, and not on standard output.
	onThird bool
	// endless makes an error of the last frame's end.
	endless string
	// timeout is 0 for a source that may take its time.
	timeout time.Duration
	decode  func(*bufio.Reader) decoder
	// hear sees each line that the program prints, and returns what of it a user should see.
	hear func(line string) string
	// hints say what to do when the program has printed a phrase.
	hints [][2]string
	warn  func(text string)

	ctx     context.Context
	kill    context.CancelCauseFunc
	cmd     *exec.Cmd
	pipe    *os.File
	decoder decoder
	wait    func() error

	begun bool

	mu sync.Mutex
	// said is what an error would quote, and news what a warning would.
	said  process.Quote
	news  []string
	heard time.Time
}

func (p *program) start(ctx context.Context) (Source, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer write.Close()
	p.ctx, p.kill = context.WithCancelCause(ctx)
	p.cmd = exec.CommandContext(p.ctx, p.args[0], p.args[1:]...)
	p.cmd.Stdin, p.cmd.Stdout, p.cmd.Env, p.cmd.WaitDelay = strings.NewReader(p.stdin), write, ffmpeg.Environ(), exitTime
	p.cmd.Stderr = &process.Lines{Hear: func(line string) { p.keep(p.hear(line)) }}
	if p.onThird {
		p.cmd.Stdout, p.cmd.ExtraFiles = nil, []*os.File{write}
	}
	if err := p.cmd.Start(); err != nil {
		p.kill(err)
		read.Close()
		return nil, fmt.Errorf("%s: %w", p.name, err)
	}
	// A process that a stuck driver keeps from dying would hold the pipe open.
	context.AfterFunc(p.ctx, func() { read.Close() })
	p.pipe, p.decoder, p.wait = read, p.decode(bufio.NewReaderSize(read, 32<<10)), sync.OnceValue(p.cmd.Wait)
	return p, nil
}

func (p *program) Next() (Format, error) {
	defer p.watch()()
	format, err := p.decoder.next()
	if err != nil {
		return Format{}, p.explain(err)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, line := range p.news {
		p.warn(p.name + ": " + line)
	}
	// Frames from before its last words may still be in the pipe.
	if p.news, p.begun = nil, true; time.Since(p.heard) > exitTime {
		p.said = nil
	}
	return format, nil
}

func (p *program) Read(pixels []byte) error {
	defer p.watch()()
	if err := p.decoder.read(pixels); err != nil {
		return p.explain(err)
	}
	return nil
}

func (p *program) Close() error {
	p.kill(errClosed)
	_ = p.wait() // it was killed
	p.pipe.Close()
	return nil
}

// watch kills the program unless the function that it returns is called in time.
func (p *program) watch() (stop func() bool) {
	if p.timeout == 0 {
		return func() bool { return false }
	}
	limit := p.timeout
	if !p.begun {
		limit += startTime
	}
	return time.AfterFunc(limit, func() {
		p.kill(fmt.Errorf("no frame came for %s: check the camera and its cable or network, or raise timeout", limit))
	}).Stop
}

// explain ends the program, and says why there are no more frames.
func (p *program) explain(err error) error {
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		p.kill(err)
	}
	defer time.AfterFunc(exitTime, func() { p.kill(errors.New("its frames stopped")) }).Stop()
	exit := p.wait()
	said := p.said.String()
	switch base := filepath.Base(p.args[0]); {
	case p.ctx.Err() != nil:
		err = context.Cause(p.ctx)
	case exit != nil:
		err = fmt.Errorf("%s failed (%w)", base, exit)
	case !p.begun:
		err = errors.New("it ended without a frame")
	case p.endless != "" || !errors.Is(err, io.EOF):
		err = errors.New(cmp.Or(p.endless, "it ended in the middle of a frame"))
	default:
		if len(p.news) > 0 {
			p.warn(p.name + ": " + strings.Join(p.news, "; "))
		}
		return io.EOF
	}
	for _, hint := range p.hints {
		if strings.Contains(said, hint[0]) {
			return fmt.Errorf("%s: %s (%s)", p.name, hint[1], said)
		}
	}
	if said != "" {
		return fmt.Errorf("%s: %w: %s", p.name, err, said)
	}
	return fmt.Errorf("%s: %w", p.name, err)
}

func (p *program) keep(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.said.Add(line) {
		return
	}
	if p.heard = time.Now(); len(p.news) < process.QuotedLines {
		p.news = append(p.news, line)
	}
}
