package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"agentkit/bench/internal/gauge"
)

// patience bounds every wait for something that should take a moment.
const patience = time.Minute

// lastWords is how many bytes are shown of what a failed flow printed.
const lastWords = 4 << 10

// flow is a running setup.
type flow struct {
	setup
	dir              string
	output           *os.File
	commands         []*exec.Cmd
	began            time.Duration
	sender, receiver *end
	marks            int

	// alive ends when any command does, and ended waits for them all.
	alive context.Context
	die   context.CancelCauseFunc
	ended sync.WaitGroup
}

// start returns as soon as the processes exist.
func (l *lab) start(ctx context.Context, s setup) (_ *flow, err error) {
	dir, err := os.MkdirTemp(l.dir, "")
	if err != nil {
		return nil, err
	}
	f := &flow{setup: s, dir: dir}
	if f.output, err = os.Create(filepath.Join(dir, "output")); err != nil {
		return nil, err
	}
	f.alive, f.die = context.WithCancelCause(ctx)
	defer func() {
		if err != nil {
			err = f.stop(err)
		}
	}()
	if f.sender, err = listen(f.alive, dir, sender); err != nil {
		return nil, err
	}
	if f.receiver, err = listen(f.alive, dir, receiver); err != nil {
		return nil, err
	}
	commands, err := l.commands(s, dir)
	f.began = gauge.Monotonic()
	for _, command := range commands {
		command.Dir, command.Env, command.Stdout, command.Stderr = dir, l.environment(dir), f.output, f.output
		err = errors.Join(err, f.launch(command))
	}
	return f, err
}

func (f *flow) launch(command *exec.Cmd) error {
	for _, file := range command.ExtraFiles {
		defer file.Close()
	}
	if err := command.Start(); err != nil {
		return err
	}
	f.commands = append(f.commands, command)
	f.ended.Go(func() {
		_ = command.Wait() // its state says more
		f.die(fmt.Errorf("it ended early, with %s", command.ProcessState))
	})
	return nil
}

// pids are all processes of the flow: the nodes, and whatever runs and connects them.
func (f *flow) pids() (all []int, err error) {
	for _, command := range f.commands {
		pids, err := gauge.Family(command.Process.Pid)
		if err != nil {
			return nil, err
		}
		all = append(all, pids...)
	}
	return all, nil
}

// stop hangs up on the sender, which then finishes, and the other nodes after it.
// It returns trouble, or any of its own, with what the flow printed.
func (f *flow) stop(trouble error) error {
	defer f.output.Close()
	signal := func(s os.Signal) {
		for _, command := range f.commands {
			_ = command.Process.Signal(s) // it may have ended already
		}
	}
	if trouble != nil {
		signal(os.Interrupt)
	}
	f.die(nil)
	killing := time.AfterFunc(patience, func() { signal(os.Kill) })
	f.ended.Wait()
	killing.Stop()
	for _, command := range f.commands {
		if trouble == nil && !command.ProcessState.Success() {
			trouble = fmt.Errorf("it ended with %s", command.ProcessState)
		}
	}
	if trouble == nil {
		return nil
	}
	printed, _ := os.ReadFile(f.output.Name()) // the trouble is told without it
	return fmt.Errorf("%s, %s: %w\n%s", f.language.title(), f.system.title(), trouble, printed[max(0, len(printed)-lastWords):])
}

// end is the connection to the sender or the receiver; gonode/method.go has what they say.
type end struct {
	role  string
	alive context.Context
	lines chan []uint64
	// These are set before the first line comes.
	conn net.Conn
	pid  uint64
}

// listen waits in the background for a node to dial, and hangs up when alive ends.
func listen(alive context.Context, dir, role string) (*end, error) {
	listener, err := net.Listen("unix", filepath.Join(dir, role))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(alive, func() { _ = listener.Close() })
	e := &end{role: role, alive: alive, lines: make(chan []uint64)}
	go func() {
		if conn, err := listener.Accept(); err == nil {
			context.AfterFunc(alive, func() { _ = conn.Close() })
			e.conn = conn
			e.read()
		}
	}()
	return e, nil
}

func (e *end) read() {
	lines := bufio.NewScanner(e.conn)
	for lines.Buffer(nil, 1<<20); lines.Scan(); {
		var numbers []uint64
		for word := range strings.FieldsSeq(lines.Text()) {
			n, _ := strconv.ParseUint(word, 10, 64) // the nodes write nothing else
			numbers = append(numbers, n)
		}
		select {
		case e.lines <- numbers:
		case <-e.alive.Done():
		}
	}
}

var errSilent = errors.New("does not answer")

// hear returns the next line, which has at least so many numbers.
func (e *end) hear(least int, wait time.Duration) ([]uint64, error) {
	select {
	case numbers := <-e.lines:
		if len(numbers) < least {
			return nil, fmt.Errorf("the %s said only %v", e.role, numbers)
		}
		return numbers, nil
	case <-time.After(wait):
		return nil, fmt.Errorf("the %s %w", e.role, errSilent)
	case <-e.alive.Done():
		return nil, context.Cause(e.alive)
	}
}

// greet waits for the node to dial, unless it has.
func (e *end) greet() error {
	if e.pid != 0 {
		return nil
	}
	hello, err := e.hear(1, patience)
	if err == nil {
		e.pid = hello[0]
	}
	return err
}
