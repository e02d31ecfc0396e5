// Package exec is the node kind that makes any program a node, through JSON lines.
package exec

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"agentkit/dataflow/node"
	"agentkit/internal/pipe"
)

// killDelay is how long the program may outlive a node that has failed or been interrupted.
const killDelay = 1500 * time.Millisecond

type config struct {
	Command []string                `json:"command" format:"program" required:"true" doc:"The program and its arguments; no shell is involved"`
	Actions map[string]actionConfig `json:"actions" doc:"The actions that the program answers, by name"`
}

// Kind declares the node.
var Kind = node.Define("exec", "Makes any program a node, with JSON lines on its standard input and output.", func(d *node.Decl, c config) node.Opener {
	inputs := d.WiredInputs()
	outputs := map[string]*node.Out[node.Value]{}
	for _, name := range d.ListedOutputs() {
		outputs[name] = node.Output[node.Value](d, name, "")
	}
	actions := declareActions(d, c.Actions)
	if len(c.Command) == 0 || c.Command[0] == "" {
		d.Reject("command", errors.New("it names no program; write command: [PROGRAM, ARGUMENT, ...]"))
		return nil
	}
	d.Runs(c.Command[0])

	return func(ctx context.Context) (io.Closer, error) {
		p := &program{command: c.Command, source: len(inputs) == 0, printed: printer{outputs: outputs}}
		var err error
		if p.stdin, p.childStdin, err = pipe.NewWriter(); err != nil {
			return nil, err
		}
		for _, in := range inputs {
			in.On(func(ctx context.Context, v node.Value) error { return feed(ctx, p.stdin, in, v) })
		}
		if len(actions) > 0 {
			p.printed.calls = &caller{}
		}
		for name, action := range actions {
			action.Serve(func(callCtx context.Context, given params) (node.Value, error) {
				return p.printed.calls.call(ctx, callCtx, p.stdin, name, given)
			})
		}
		node.Go(ctx, p.run)
		node.OnFinish(ctx, func(ctx context.Context) error {
			p.stdin.Close()
			<-ctx.Done() // run ends the node, when the program has exited
			return nil
		})
		return p, nil
	}
})

type program struct {
	command []string
	// source is set when there is no input whose end could tell the program to stop.
	source     bool
	stdin      *pipe.Writer
	childStdin *os.File
	printed    printer
}

// run returns once the program has exited and all that it printed has been sent.
func (p *program) run(ctx context.Context) error {
	read, write, err := os.Pipe()
	if err != nil {
		return err
	}
	stdout := pipe.NewReader(read)
	cmd := exec.CommandContext(ctx, p.command[0], p.command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = p.childStdin, write, os.Stderr, killDelay
	cmd.Env = append(os.Environ(), "AGENTKIT_SIM_DIR="+node.SimDir(ctx))
	cmd.Cancel = func() error { return terminate(cmd.Process) }
	if err = errors.Join(cmd.Start(), write.Close(), p.childStdin.Close()); err != nil {
		return errors.Join(err, read.Close())
	}

	var exit error
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		exit = cmd.Wait()
		stdout.ChildExited()
	}()
	printed := make(chan error, 1)
	go func() {
		printed <- stdout.Lines(maxLine, func(line []byte, cut bool) error { return p.printed.handle(ctx, line, cut) })
	}()

	var stopping <-chan struct{}
	if p.source {
		stopping = node.Stopping(ctx)
	}
	select {
	case <-exited:
		err = exit
	case <-stopping:
		_ = terminate(cmd.Process) // it may have just exited
		<-exited                   // how it takes the signal is no failure
	}
	if err = errors.Join(err, <-printed); err != nil {
		return fmt.Errorf("%s: %w", p.command[0], err)
	}
	return node.ErrDone
}

func terminate(process *os.Process) error {
	if process.Signal(syscall.SIGTERM) != nil {
		return process.Kill() // Windows has no other signal
	}
	return nil
}

func (p *program) Close() error {
	p.stdin.Close()
	_ = p.childStdin.Close() // closed already, unless the program never started
	return nil
}
