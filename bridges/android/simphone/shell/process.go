package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// Call is one run of a program.
type Call struct {
	Argv           []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer

	dir             string
	shellPID, depth int
	commands        *atomic.Int64 // run so far by the outermost shell and those within it
}

type noInput struct{}

func (noInput) Read([]byte) (int, error) { return 0, io.EOF }

func (c *Call) fill() {
	if f, ok := c.Stdin.(*os.File); c.Stdin == nil || ok && f == nil {
		c.Stdin = noInput{}
	}
	if c.Stdout == nil {
		c.Stdout = io.Discard
	}
	if c.Stderr == nil {
		c.Stderr = io.Discard
	}
	if c.commands == nil {
		c.commands = new(atomic.Int64)
	}
	c.dir = resolve("/", c.dir)
}

// Name returns the program's name, without the system's folder.
func (c *Call) Name() string {
	if dir, name := path.Split(c.Argv[0]); dir == "/system/bin/" || dir == "/bin/" {
		return name
	}
	return c.Argv[0]
}

// Path makes a file's name absolute.
func (c *Call) Path(name string) string { return resolve(c.dir, name) }

// Say prints a line, and returns the status of success.
func (c *Call) Say(format string, a ...any) int {
	_, _ = fmt.Fprintf(c.Stdout, format+"\n", a...)
	return 0
}

// Fail prints a line of error, and returns status.
func (c *Call) Fail(status int, format string, a ...any) int {
	_, _ = fmt.Fprintf(c.Stderr, format+"\n", a...)
	return status
}

// Signal is the cause with which a program's context ends when it is killed.
type Signal int

// The signals that can be sent.
const (
	HangUp    Signal = 1
	Interrupt Signal = 2
	Kill      Signal = 9
	Terminate Signal = 15
)

func (s Signal) Error() string { return "signal " + strconv.Itoa(int(s)) }

// SignalOf returns what ended ctx. A caller that leaves hangs up.
func SignalOf(ctx context.Context) Signal {
	if signal, ok := errors.AsType[Signal](context.Cause(ctx)); ok {
		return signal
	}
	return HangUp
}

func killed(ctx context.Context) int { return 128 + int(SignalOf(ctx)) }

type process struct {
	name, line string
	shellPID   int // the program's own after exec, so a signal for either reaches it
	signal     context.CancelCauseFunc
}

// NewPID returns an unused process id.
func (s *Shell) NewPID() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastPID++
	return s.lastPID
}

// Exec runs one program, which signals can reach meanwhile.
func (s *Shell) Exec(ctx context.Context, c Call) int {
	c.fill()
	ctx, signal := context.WithCancelCause(ctx)
	defer signal(nil)
	pid := s.NewPID()
	s.mu.Lock()
	s.running[pid] = &process{name: c.Name(), line: strings.Join(c.Argv, " "), shellPID: c.shellPID, signal: signal}
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.running, pid)
	}()
	return s.start(ctx, &c)
}

// PIDs returns the running programs of a name.
func (s *Shell) PIDs(name string) []int {
	return s.signal(0, func(_ int, p *process) bool { return p.name == name })
}

// signal sends a signal, unless it is 0, to the processes that match, and returns their ids.
func (s *Shell) signal(signal Signal, match func(int, *process) bool) (pids []int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for pid, p := range s.running {
		if match(pid, p) {
			if pids = append(pids, pid); signal != 0 {
				p.signal(signal)
			}
		}
	}
	slices.Sort(pids)
	return pids
}

// kill is kill, killall and pkill. A pattern is plain text.
func (s *Shell) kill(_ context.Context, c *Call) int {
	signal, whole, args := Terminate, false, c.Argv[1:]
	for ; len(args) > 0 && strings.HasPrefix(args[0], "-"); args = args[1:] {
		name := args[0][1:]
		if name == "f" && c.Name() == "pkill" {
			whole = true
			continue
		}
		if len(args) > 1 && (name == "s" && c.Name() != "pkill" || name == "l" && c.Name() == "pkill") {
			name, args = args[1], args[1:]
		}
		var known bool
		signal, known = map[string]Signal{"0": 0, "1": HangUp, "HUP": HangUp, "2": Interrupt, "INT": Interrupt,
			"9": Kill, "KILL": Kill, "15": Terminate, "TERM": Terminate}[strings.TrimPrefix(name, "SIG")]
		if !known {
			return c.Fail(1, "%s: Unknown signal '%s'", c.Name(), name)
		}
	}
	if len(args) == 0 {
		return c.Fail(1, "%s: missing argument", c.Name())
	}
	status := 0
	for _, arg := range args {
		found := s.signal(signal, func(pid int, p *process) bool {
			switch {
			case c.Name() == "kill":
				return arg == strconv.Itoa(pid) || arg == strconv.Itoa(p.shellPID)
			case c.Name() == "killall":
				return p.name == arg
			case whole:
				return p.name != "pkill" && strings.Contains(p.line, arg)
			}
			return p.name != "pkill" && strings.Contains(p.name, arg)
		})
		if len(found) == 0 {
			if status = 1; c.Name() != "pkill" {
				c.Fail(1, "%s: %s: No such process", c.Name(), arg)
			}
		}
	}
	return status
}
