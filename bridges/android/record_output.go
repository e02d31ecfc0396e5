package android

import (
	"bytes"
	"io"
	"strconv"
	"sync"

	"agentkit/bridges/android/link"
)

// recorderOutput keeps the start of the recorder's two streams, which are read while it runs.
type recorderOutput struct {
	mu      sync.Mutex
	streams [2][]byte
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func (o *recorderOutput) stream(i int) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.streams[i] = append(o.streams[i], p[:min(len(p), maxQuoted-len(o.streams[i]))]...)
		return len(p), nil
	})
}

// pid returns 0 until the first line is whole.
func (o *recorderOutput) pid() int {
	o.mu.Lock()
	defer o.mu.Unlock()
	line, _, whole := bytes.Cut(o.streams[0], []byte("\n"))
	if pid, err := strconv.Atoi(string(bytes.TrimSpace(line))); whole && err == nil && pid > 1 {
		return pid
	}
	return 0
}

func (o *recorderOutput) said() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return said(link.Output{Stdout: bytes.TrimLeft(o.streams[0], "0123456789"), Stderr: o.streams[1]})
}
