package simphone

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"sync"

	"agentkit/bridges/android/link"
	"agentkit/bridges/android/simphone/shell"
)

const (
	maxHistory      = 8192 // programs
	maxHistoryBytes = 4 << 20
)

var _ link.Link = (*Phone)(nil)

func (p *Phone) reachable(ctx context.Context) error {
	if p.life.Err() != nil {
		return &link.Unreachable{Message: "the simulated phone is switched off"}
	}
	if err := context.Cause(ctx); err != nil {
		return fmt.Errorf("%w: %w", &link.Unreachable{Message: "nothing was sent to the simulated phone"}, err)
	}
	return nil
}

// Run implements [link.Link].
func (p *Phone) Run(ctx context.Context, c link.Command) (int, error) {
	if err := p.reachable(ctx); err != nil {
		return 0, err
	}
	if err := link.CheckLine(c.Line); err != nil {
		return 0, err
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	defer context.AfterFunc(p.life, hangUp)()
	status := p.shell.Run(ctx, c.Line, Call{Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr})
	return status, ctx.Err()
}

// Exec runs one program with no shell, for stand-ins under a real one.
func (p *Phone) Exec(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	if len(argv) == 0 {
		return 127
	}
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	defer context.AfterFunc(p.life, hangUp)()
	return p.shell.Exec(ctx, Call{Argv: argv, Stdin: stdin, Stdout: stdout, Stderr: stderr})
}

// Push implements [link.Link].
func (p *Phone) Push(ctx context.Context, name string, mode fs.FileMode, content io.Reader) error {
	if err := cmp.Or(p.reachable(ctx), link.CheckPath(name)); err != nil {
		return err
	}
	data, err := io.ReadAll(io.LimitReader(content, shell.MaxBytes+1))
	if err != nil {
		return fmt.Errorf("reading what to push: %w", err)
	}
	if err := p.shell.Files.MakeDir(path.Dir(name)); err != nil {
		return &link.Rejected{Message: "secure_mkdirs() failed: " + err.Error()}
	}
	if err := p.shell.Files.Write(name, mode, data); err != nil {
		return &link.Rejected{Message: "couldn't create file: " + err.Error()}
	}
	return nil
}

// Pull implements [link.Link].
func (p *Phone) Pull(ctx context.Context, name string, content io.Writer) error {
	if err := cmp.Or(p.reachable(ctx), link.CheckPath(name)); err != nil {
		return err
	}
	data, err := p.shell.Files.Read(name)
	if err != nil {
		return &link.Rejected{Message: "open failed: " + err.Error()}
	}
	_, err = content.Write(data)
	return err
}

// Call is one run of a program: its Argv, Stdin, Stdout and Stderr.
type Call = shell.Call

// history remembers the programs that were run, and who watches them.
type history struct {
	mu        sync.Mutex
	commands  [][]string
	bytes     int
	intercept func(*Call, func() int) int
}

// Commands returns the arguments of the programs that were run, known or not, oldest first:
// the last 8192, or 4 MiB of them. The shell's builtins, such as echo, are not among them.
func (p *Phone) Commands() [][]string {
	p.history.mu.Lock()
	defer p.history.mu.Unlock()
	return slices.Clone(p.history.commands)
}

// Intercept has f stand in for every program, until it is called again or with nil. f returns the exit
// status, and may change c and call run, which is the program. It is not under the phone's lock.
func (p *Phone) Intercept(f func(c *Call, run func() int) int) {
	p.history.mu.Lock()
	defer p.history.mu.Unlock()
	p.history.intercept = f
}

func (p *Phone) start(ctx context.Context, c *Call) int {
	run := func() int { return p.run(ctx, c) }
	if intercept := p.history.add(c.Argv); intercept != nil {
		return intercept(c, run)
	}
	return run()
}

func (h *history) add(argv []string) (intercept func(*Call, func() int) int) {
	size := func(argv []string) (n int) {
		for _, arg := range argv {
			n += len(arg) + 16
		}
		return n
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.commands, h.bytes = append(h.commands, slices.Clone(argv)), h.bytes+size(argv)
	for len(h.commands) > maxHistory || h.bytes > maxHistoryBytes {
		h.bytes -= size(h.commands[0])
		h.commands[0], h.commands = nil, h.commands[1:]
	}
	return h.intercept
}
