// Package shell is the simulated phone's shell: mksh's grammar, files in memory, and a few
// of toybox's tools. It runs none of the host's programs, and sees none of its files or variables.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

const (
	self         = "/system/bin/sh"
	pidVariable  = "KSH_PID"
	maxVariables = 4 << 20 // bytes in all, checked before each command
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
	script, err := syntax.NewParser(syntax.Variant(syntax.LangMirBSDKorn)).Parse(strings.NewReader(line), "")
	if err != nil {
		return c.Fail(1, "%s: syntax error: %v", self, err)
	}
	syntax.Walk(script, ownPID)
	stdin, hangUp, err := asFile(c.Stdin)
	if err != nil {
		return c.Fail(1, "%s: can't create pipe - try again", self)
	}
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()

	c.shellPID = s.NewPID()
	var writing sync.Mutex
	stdout, stderr := &serial{&writing, c.Stdout}, &serial{&writing, c.Stderr}
	runner, err := interp.New(append(s.confine(c), interp.StdIO(stdin, stdout, stderr))...)
	if err == nil {
		err = runner.Run(ctx, script)
		runner.WaitBackground()
	}
	if status, ok := errors.AsType[interp.ExitStatus](err); ok || err == nil {
		return int(status)
	}
	if ctx.Err() != nil {
		return killed(ctx)
	}
	return c.Fail(1, "%s: %v", self, err)
}

// confine replaces each of the interpreter's ways to the host.
func (s *Shell) confine(parent Call) []interp.RunnerOption {
	return []interp.RunnerOption{
		func(r *interp.Runner) error { r.Dir = parent.dir; return nil },
		interp.Env(environment{expand.ListEnviron("PATH=/system/bin", "HOME=/", "USER=shell", "SHELL=/bin/sh",
			"TMPDIR=/data/local/tmp", "EXTERNAL_STORAGE=/sdcard", pidVariable+"="+strconv.Itoa(parent.shellPID))}),
		interp.Params(append([]string{"--"}, parent.Argv...)...),
		interp.CallHandler(redirectBuiltins),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(ctx context.Context, argv []string) error {
				h, c := interp.HandlerCtx(ctx), parent
				c.Argv, c.Stdin, c.Stdout, c.Stderr, c.dir = argv, h.Stdin, h.Stdout, h.Stderr, h.Dir
				if status := s.Exec(ctx, c); status != 0 {
					return interp.ExitStatus(status)
				}
				return nil
			}
		}),
		interp.OpenHandler(func(ctx context.Context, name string, flag int, _ fs.FileMode) (io.ReadWriteCloser, error) {
			return s.Files.open(resolve(interp.HandlerCtx(ctx).Dir, name), flag)
		}),
		interp.StatHandler(func(_ context.Context, name string, _ bool) (fs.FileInfo, error) { return s.Files.Stat(name) }),
		interp.ReadDirHandler2(func(_ context.Context, name string) ([]fs.DirEntry, error) { return s.Files.list(name) }),
		interp.AccessHandler(func(_ context.Context, name string, mode interp.AccessMode) error {
			return s.Files.access(name, fs.FileMode(mode)<<6)
		}),
		interp.ProcSubstHandler(func(context.Context, syntax.ProcOperator) (*interp.ProcSubstFile, error) {
			return nil, errors.New("syntax error: unexpected '('")
		}),
	}
}

// redirectBuiltins turns the builtins that would look at the host's files or processes into programs.
func redirectBuiltins(ctx context.Context, argv []string) ([]string, error) {
	size := 0
	for _, v := range interp.HandlerCtx(ctx).Env.Each {
		size += len(v.Str)
	}
	if size > maxVariables {
		return nil, errors.New("out of memory")
	}
	for len(argv) > 1 && (argv[0] == "builtin" || argv[0] == "command") {
		if argv[1] == "-v" {
			return append([]string{"which"}, argv[2:]...), nil
		}
		argv = argv[1:]
	}
	switch argv[0] {
	case "kill":
		if last := argv[len(argv)-1]; strings.HasPrefix(last, "g") || strings.HasPrefix(last, "%") {
			break // one of the interpreter's own jobs
		}
		fallthrough
	case "type", "hash", "source", ".":
		return append([]string{"/system/bin/" + argv[0]}, argv[1:]...), nil
	case "pwd":
		return argv[:1], nil
	}
	return argv, nil
}

// ownPID makes $$ the simulated shell's process id.
func ownPID(n syntax.Node) bool {
	if p, ok := n.(*syntax.ParamExp); ok && p.Param != nil && p.Param.Value == "$" {
		p.Param.Value = pidVariable
	}
	return true
}

// environment leaves ~NAME as it is, which the interpreter would look up among the host's users.
type environment struct{ expand.Environ }

func (e environment) Get(name string) expand.Variable {
	if user, ok := strings.CutPrefix(name, "HOME "); ok {
		return expand.Variable{Set: true, Kind: expand.String, Str: "~" + user}
	}
	return e.Environ.Get(name)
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
