package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
)

// systemPython is the one that Debian's python3-pyatspi is for.
const systemPython = "/usr/bin/python3"

//go:embed walk.py
var walkScript string

// walker is a running walk.py.
type walker struct {
	process *exec.Cmd
	stdin   io.WriteCloser
	stdout  *json.Decoder
	stderr  bytes.Buffer
}

// startWalker returns once Python has loaded pyatspi and connected.
func startWalker(ctx context.Context, env []string, args ...string) (reader, error) {
	w := &walker{process: exec.CommandContext(ctx, systemPython, append([]string{"-c", walkScript}, args...)...)}
	w.process.Env, w.process.Stderr = env, &w.stderr
	var err error
	if w.stdin, err = w.process.StdinPipe(); err != nil {
		return nil, err
	}
	stdout, err := w.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := w.process.Start(); err != nil {
		return nil, err
	}
	w.stdout = json.NewDecoder(stdout)
	if err := w.stdout.Decode(new(struct{})); err != nil {
		return nil, errors.Join(errors.New("pyatspi does not start; install python3-pyatspi"), w.stop())
	}
	return w, nil
}

// read is timed inside Python, and so without the pipe.
func (w *walker) read(context.Context) (r reading, err error) {
	if _, err := fmt.Fprintln(w.stdin); err != nil {
		return r, err
	}
	err = w.stdout.Decode(&r)
	return r, err
}

func (w *walker) stop() error {
	_ = w.stdin.Close() // Wait says how the process ended
	if err := w.process.Wait(); err != nil {
		return fmt.Errorf("pyatspi: %w: %s", err, &w.stderr)
	}
	return nil
}
