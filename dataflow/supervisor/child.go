package supervisor

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"

	"agentkit/dataflow/logs"
	"agentkit/internal/pipe"
	"agentkit/internal/process"
)

// maxLine is where a printed line is broken in two.
const maxLine = 64 << 10

// child is a running process tree whose printed lines are being read.
type child struct {
	family  *process.Family
	name    string
	cmd     *exec.Cmd
	stdin   *os.File
	readers []*pipe.Reader
	pumps   sync.WaitGroup
}

// startChild writes input to the child, and leaves its standard input open until
// it has ended: a node takes the end of it for the death of its supervisor.
func startChild(family *process.Family, name string, spec process.Spec, input []byte, handle func(stream string, line []byte)) (*child, error) {
	inRead, inWrite, inErr := os.Pipe()
	outRead, outWrite, outErr := os.Pipe()
	errRead, errWrite, errErr := os.Pipe()
	defer closeAll(inRead, outWrite, errWrite)
	c := &child{family: family, name: name, stdin: inWrite}
	err := errors.Join(inErr, outErr, errErr)
	if err == nil {
		c.cmd, err = family.Start(name, spec, inRead, outWrite, errWrite)
	}
	if err != nil {
		closeAll(inWrite, outRead, errRead)
		return nil, err
	}
	c.pumps.Go(func() {
		if input == nil {
			closeAll(inWrite)
		} else {
			_, _ = inWrite.Write(input) // a program that does not read it will not say hello either
		}
	})
	for stream, file := range map[string]*os.File{logs.Stdout: outRead, logs.Stderr: errRead} {
		reader := pipe.NewReader(file)
		c.readers = append(c.readers, reader)
		c.pumps.Go(func() {
			_ = reader.Lines(maxLine, func(line []byte, _ bool) error {
				handle(stream, line)
				return nil
			})
		})
	}
	return c, nil
}

func (c *child) pid() int { return c.cmd.Process.Pid }

// clearUp kills what the exited child has left behind.
func (c *child) clearUp() {
	c.family.Kill(map[string]int{c.name: c.pid()})
	closeAll(c.stdin)
	for _, reader := range c.readers {
		reader.ChildExited()
	}
}

// awaitLines waits until all that the exited child printed has been handled. Once
// ctx has ended, it gives up on a handler that is stuck, as on a terminal that takes nothing.
func (c *child) awaitLines(ctx context.Context) {
	handled := make(chan struct{})
	go func() {
		c.pumps.Wait()
		close(handled)
	}()
	select {
	case <-handled:
		return
	case <-ctx.Done():
	}
	select {
	case <-handled:
	case <-time.After(noteCloseWait):
	}
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // a nil file gives an error, and nothing worse
	}
}

// finish waits for the child, which it kills if ctx ends first, and clears up after it.
func (c *child) finish(ctx context.Context) error {
	release := context.AfterFunc(ctx, func() { process.KillGroup(c.pid()) })
	err := c.cmd.Wait()
	release()
	c.clearUp()
	c.pumps.Wait()
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
