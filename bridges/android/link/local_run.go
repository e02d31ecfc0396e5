package link

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"
)

// grace is how long a command has to end after a hang-up, as screenrecord needs to finish its file.
const grace = 2 * time.Second

// Run returns, as adb does, when the shell has ended and nothing holds its output open.
func (l local) Run(ctx context.Context, c Command) (int, error) {
	if err := CheckLine(c.Line); err != nil {
		return 0, err
	}
	if err := context.Cause(ctx); err != nil {
		return 0, fmt.Errorf("%w: %w", &Unreachable{"the command was not started"}, err)
	}
	cmd := exec.Command(l.shell, "-c", "--", c.Line)
	cmd.Env, cmd.SysProcAttr = slices.DeleteFunc(os.Environ(), private), ownGroup()
	stdin, stdout, stderr, err := start(cmd)
	if err != nil {
		return 0, &Unreachable{fmt.Sprintf("cannot start the phone's shell: %v", err)}
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	go feed(stdin, c.Stdin, fail)

	ended := make(chan struct{})
	go func() {
		defer close(ended)
		var streams sync.WaitGroup
		var turn sync.Mutex
		streams.Go(func() { drain(c.Stdout, stdout, &turn, fail) })
		drain(c.Stderr, stderr, &turn, fail)
		streams.Wait()
		_ = cmd.Wait() // its state holds the status
	}()
	select {
	case <-ended:
	case <-ctx.Done():
		hangUp(cmd.Process)
		select {
		case <-ended:
		case <-time.After(grace):
			kill(cmd.Process)
			_, _ = stdout.Close(), stderr.Close()
			<-ended
		}
	}
	if err := context.Cause(ctx); err != nil {
		return 0, err
	}
	return exitStatus(cmd.ProcessState), nil
}

// private picks AgentKit's own variables, which hold secrets and the bus's credentials.
// The marker by which a supervisor finds a node's processes is passed on.
func private(variable string) bool {
	return strings.HasPrefix(variable, "AGENTKIT_") && !strings.HasPrefix(variable, "AGENTKIT_TREE_")
}

func start(cmd *exec.Cmd) (stdin io.WriteCloser, stdout, stderr io.ReadCloser, err error) {
	if stdin, err = cmd.StdinPipe(); err != nil {
		return nil, nil, nil, err
	}
	if stdout, err = cmd.StdoutPipe(); err != nil {
		return nil, nil, nil, err
	}
	if stderr, err = cmd.StderrPipe(); err != nil {
		return nil, nil, nil, err
	}
	return stdin, stdout, stderr, cmd.Start()
}

// feed leaves the pipe open when its source fails, so that the command never takes a part for the whole.
func feed(pipe io.WriteCloser, source io.Reader, fail context.CancelCauseFunc) {
	for buffer := make([]byte, 32<<10); source != nil; {
		n, err := source.Read(buffer)
		if _, unread := pipe.Write(buffer[:n]); unread != nil || err == io.EOF {
			break
		}
		if err != nil {
			fail(fmt.Errorf("read the command's input: %w", err))
			return
		}
	}
	_ = pipe.Close()
}

// drain takes turns with the other stream, since both may have the same writer.
func drain(sink io.Writer, pipe io.Reader, turn *sync.Mutex, fail context.CancelCauseFunc) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := pipe.Read(buffer)
		if n > 0 && sink != nil {
			turn.Lock()
			if _, err := sink.Write(buffer[:n]); err != nil {
				fail(err)
				sink = nil
			}
			turn.Unlock()
		}
		if err != nil {
			return
		}
	}
}
