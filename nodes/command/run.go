package command

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"time"

	"agentkit/bridges/charset"
	"agentkit/dataflow/node"
	"agentkit/internal/process"
)

const (
	// maxOutput is what is kept of each stream. Both fit a result even if every byte needs an escape.
	maxOutput = 512 << 10
	// maxQuoted is how much output an error repeats.
	maxQuoted = 2 << 10
	// drainTime is how long to read on after the program has exited, since something
	// that it left running may hold its streams open.
	drainTime = time.Second
)

type result struct {
	Stdout    string `json:"stdout"`
	Stderr    string `json:"stderr"`
	ExitCode  int    `json:"exit_code"`
	Truncated bool   `json:"truncated" doc:"Output beyond 512 KiB was left out"`
}

// run leaves the error of a program that was killed without a class, so that it
// is transient only for a repeatable command.
func run(ctx context.Context, args []string, timeout time.Duration) (result, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it ran for more than %v", timeout))
	defer cancel()
	stdout, err := newCapture()
	if err != nil {
		return result{}, node.Errorf(node.Transient, "%w", err)
	}
	defer stdout.close()
	stderr, err := newCapture()
	if err != nil {
		return result{}, node.Errorf(node.Transient, "%w", err)
	}
	defer stderr.close()

	cmd, err := process.Start(process.Spec{Args: args}, nil, stdout.write, stderr.write)
	switch {
	case errors.Is(err, syscall.E2BIG):
		return result{}, node.Errorf(node.Invalid, "%w", err)
	case errors.Is(err, syscall.EAGAIN), errors.Is(err, syscall.ENOMEM):
		return result{}, node.Errorf(node.Transient, "%w", err)
	case err != nil:
		return result{}, node.Errorf(node.Fatal, "%w", err)
	}
	spare := context.AfterFunc(ctx, func() { process.KillGroup(cmd.Process.Pid) })
	err = cmd.Wait()
	if !spare() && err != nil {
		return result{}, fmt.Errorf("%s was killed: %w", args[0], context.Cause(ctx))
	}

	deadline := time.Now().Add(drainTime)
	r := result{Stdout: stdout.text(deadline), Stderr: stderr.text(deadline), ExitCode: cmd.ProcessState.ExitCode()}
	r.Truncated = stdout.cut || stderr.cut
	switch {
	case r.ExitCode > 0:
		return r, node.Errorf(node.Business, "%s exited with code %d%s", args[0], r.ExitCode, lastWords(r))
	case err != nil:
		return r, fmt.Errorf("%s: %w%s", args[0], err, lastWords(r))
	}
	return r, nil
}

// lastWords quotes only whole lines: a part of a secret would escape the mask.
func lastWords(r result) string {
	text := strings.TrimSpace(r.Stderr)
	if text == "" {
		text = strings.TrimSpace(r.Stdout)
	}
	if len(text) > maxQuoted {
		_, text, _ = strings.Cut(text[len(text)-maxQuoted:], "\n")
	}
	if text == "" {
		return ""
	}
	return ": " + text
}

// capture keeps the start of a stream, and reads the rest so that the program never blocks.
type capture struct {
	read, write *os.File
	done        chan struct{}
	kept        []byte
	cut         bool
}

func newCapture() (*capture, error) {
	read, write, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	c := &capture{read: read, write: write, done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.kept, _ = io.ReadAll(io.LimitReader(read, maxOutput)) // an error is the pipe being closed
		more, _ := io.Copy(io.Discard, read)
		c.cut = more > 0
	}()
	return c, nil
}

// text returns what was printed, cut after a whole line where there is one.
func (c *capture) text(deadline time.Time) string {
	c.write.Close()
	select {
	case <-c.done:
	case <-time.After(time.Until(deadline)):
		c.close()
	}
	if end := bytes.LastIndexByte(c.kept, '\n'); c.cut && end >= 0 {
		c.kept = c.kept[:end+1]
	}
	return charset.Decode(c.kept, "")
}

func (c *capture) close() {
	c.write.Close()
	c.read.Close()
	<-c.done
}
