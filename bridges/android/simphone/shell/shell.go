// Package shell is the simulated phone's shell: mksh's grammar, files in memory, and a few
// of toybox's tools. It runs none of the host's programs, and sees none of its files or variables.
//
// Its limits end a script that runs away. It is no sandbox for a hostile one: a single expansion
// can still take much memory, and arithmetic on a name held in a variable can reach the host's PPID.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"mvdan.cc/sh/v3/interp"
)

const (
	self         = "/system/bin/sh"
	maxVariables = 4 << 20 // bytes in all, checked before each command
	maxCommands  = 50_000  // of one line with the shells that it starts, which ends runaway loops and jobs
	maxNesting   = 16      // shells within shells
)

// Shell runs command lines, and is safe for concurrent use.
type Shell struct {
	Files *Files
	// start runs a program. It is how the phone sees each one, and adds its own.
	start func(context.Context, *Call) int

	mu      sync.Mutex
	lastPID int
	running map[int]*process
}

// New returns a shell that hands every program to start, which passes those that it lacks to [Shell.Tool].
func New(start func(context.Context, *Call) int) *Shell {
	return &Shell{Files: newFiles(), start: start, lastPID: 4000, running: map[int]*process{}}
}

// Run runs a line with the streams of c, and returns its status once its background jobs have ended too.
func (s *Shell) Run(ctx context.Context, line string, c Call) int {
	c.fill()
	if c.depth++; c.depth > maxNesting {
		return c.Fail(1, "%s: can't fork - try again", self)
	}
	script, err := parse(line)
	if err != nil {
		return c.Fail(1, "%s: %v", self, err)
	}
	stdin, hangUp, err := asFile(c.Stdin)
	if err != nil {
		return c.Fail(1, "%s: can't create pipe - try again", self)
	}
	defer hangUp()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(ctx, hangUp)()

	c.shellPID = s.NewPID()
	var writing sync.Mutex
	stdout, stderr := &serial{&writing, c.Stdout}, &serial{&writing, c.Stderr}
	runner, err := interp.New(append(s.confine(c, stop), interp.StdIO(stdin, stdout, stderr))...)
	if err == nil {
		err = runner.Run(ctx, script)
		runner.WaitBackground()
	}
	if errors.Is(context.Cause(ctx), errRunaway) {
		return c.Fail(1, "%s: %v", self, errRunaway)
	}
	if status, ok := errors.AsType[interp.ExitStatus](err); ok || err == nil {
		return int(status)
	}
	if ctx.Err() != nil {
		return killed(ctx)
	}
	return c.Fail(1, "%s: %v", self, err)
}

// asFile gives the interpreter the pipe that it needs for its input, and a way to close it.
// The copy ends with r, or with the first read of r that returns after that.
func asFile(r io.Reader) (io.Reader, func(), error) {
	switch r.(type) {
	case noInput:
		return nil, func() {}, nil
	case *os.File:
		return r, func() {}, nil
	}
	out, in, err := os.Pipe()
	if err != nil {
		return nil, nil, fmt.Errorf("making a pipe: %w", err)
	}
	go func() {
		_, _ = io.Copy(in, r)
		in.Close()
	}()
	return out, func() { out.Close() }, nil
}

// serial lets the commands of a pipeline share a writer.
type serial struct {
	mu *sync.Mutex
	w  io.Writer
}

func (s *serial) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.w.Write(p)
}
