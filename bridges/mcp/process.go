package mcp

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"agentkit/internal/pipe"
	"agentkit/internal/process"
)

const (
	// exitWait is the time that a server has to end, after its input closes and again after SIGTERM.
	exitWait   = 500 * time.Millisecond
	maxLogLine = 16 << 10
)

// child is a server on standard input and output. Nothing that it started outlives it.
type child struct {
	pid      int
	requests *os.File
	messages *io.PipeReader
	// patience is how long it may leave a request unread.
	patience time.Duration
	// exited is closed when the process has ended, with status, and gone when all is cleared up.
	exited, gone chan struct{}
	status       string
	overflowed   atomic.Bool
}

func startChild(spec process.Spec, patience time.Duration, log *slog.Logger) (*child, error) {
	var reads, writes [3]*os.File
	var err error
	for i := 0; i < len(reads) && err == nil; i++ {
		reads[i], writes[i], err = os.Pipe()
	}
	defer closeAll(reads[0], writes[1], writes[2])
	if err != nil {
		closeAll(writes[0], reads[1], reads[2])
		return nil, err
	}
	spec.Hide = []string{"AGENTKIT_SECRET_*", "NATS_*", "*_API_KEY"}
	const name = "server"
	family := process.NewFamily()
	cmd, err := family.Start(name, spec, reads[0], writes[1], writes[2])
	if err != nil {
		closeAll(writes[0], reads[1], reads[2])
		return nil, err
	}

	messages, passed := io.Pipe()
	c := &child{pid: cmd.Process.Pid, requests: writes[0], messages: messages, patience: patience, exited: make(chan struct{}), gone: make(chan struct{})}
	stdout, stderr := pipe.NewReader(reads[1]), pipe.NewReader(reads[2])
	var readers sync.WaitGroup
	readers.Go(func() { _ = passed.CloseWithError(stdout.Lines(maxMessage, c.sorter(passed, log))) })
	readers.Go(func() { logLines(stderr, log) })
	go func() {
		defer close(c.gone)
		_ = cmd.Wait() // the state says more
		c.status = cmd.ProcessState.String()
		close(c.exited)
		family.Kill(map[string]int{name: c.pid})
		stdout.ChildExited()
		stderr.ChildExited()
		readers.Wait()
	}()
	return c, nil
}

func closeAll(files ...*os.File) {
	for _, file := range files {
		file.Close()
	}
}

// sorter passes messages on, and logs the other lines that many servers print, on which the SDK would give up.
func (c *child) sorter(messages io.Writer, log *slog.Logger) func([]byte, bool) error {
	return func(line []byte, cut bool) (err error) {
		switch line = bytes.TrimSpace(line); {
		case cut:
			c.overflowed.Store(true)
			err = errOverflow
		case bytes.Contains(line, []byte(`"jsonrpc"`)) && json.Valid(line):
			if _, err = messages.Write(line); err == nil {
				_, err = messages.Write([]byte("\n"))
			}
		default:
			logLine(log, line, len(line) > maxLogLine)
		}
		return err
	}
}

func logLines(from *pipe.Reader, log *slog.Logger) {
	long := false
	_ = from.Lines(maxLogLine, func(line []byte, cut bool) error {
		if !cut {
			logLine(log, line, long)
		}
		long = cut
		return nil
	})
}

// logLine leaves a long line out whole: cut, it could end in a part of a secret, which no mask would find.
func logLine(log *slog.Logger, line []byte, long bool) {
	if long {
		log.Info(fmt.Sprintf("(a line of more than %d KiB)", maxLogLine>>10))
	} else if len(line) > 0 {
		log.Info(string(line))
	}
}

func (c *child) transport() sdk.Transport {
	return &sdk.IOTransport{Reader: c.messages, Writer: c, MaxLineLength: -1}
}

// Write kills a server that has stopped reading, since no context ends a write.
func (c *child) Write(p []byte) (int, error) {
	defer time.AfterFunc(c.patience, c.kill).Stop()
	return c.requests.Write(p)
}

func (c *child) kill() {
	if !c.ends(0) {
		process.KillGroup(c.pid)
	}
}

// Close ends the server, as gently as it allows.
func (c *child) Close() error {
	c.requests.Close()
	if !c.ends(exitWait) {
		if process.Terminate(c.pid); !c.ends(exitWait) {
			c.kill()
		}
	}
	_ = c.messages.Close()
	<-c.gone
	return nil
}

func (c *child) ends(within time.Duration) bool {
	select {
	case <-c.exited:
		return true
	default:
	}
	select {
	case <-c.exited:
		return true
	case <-time.After(within):
		return false
	}
}

// failure says why the connection to the server broke, or returns nil if the server is well.
func (c *child) failure() error {
	if c.overflowed.Load() {
		return errOverflow
	}
	if c.ends(exitWait) {
		return errors.New("the server ended with " + c.status)
	}
	return nil
}

var errOverflow = fmt.Errorf("the server sent a message of more than the limit of %d MiB", maxMessage>>20)
