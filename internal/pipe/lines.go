// Package pipe reads and writes the lines of a child process.
package pipe

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"time"
)

const (
	// linger is how long a pipe is waited on after its child has exited. Something
	// that the child left behind may hold the pipe open, and print to it, for ever.
	linger = 200 * time.Millisecond
	// maxHeld is the most that a pipe can hold, at Linux's default pipe-max-size.
	maxHeld = 1 << 20
)

// Reader reads what a child prints.
type Reader struct {
	file *os.File
	// held is what the pipe had in it when the wait was over, and nil before.
	held *bytes.Reader
}

// NewReader takes over the read end of a pipe.
func NewReader(file *os.File) *Reader { return &Reader{file: file} }

// ChildExited makes Lines return once it has read what the pipe still holds.
func (r *Reader) ChildExited() {
	_ = r.file.SetReadDeadline(time.Now().Add(linger)) // Windows has none, and waits for the end
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.held == nil {
		n, err := r.file.Read(p)
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return n, err
		}
		held := make([]byte, maxHeld)
		r.held = bytes.NewReader(held[:readNow(r.file, held)])
	}
	return r.held.Read(p)
}

// Lines calls handle with each line, without its ending, and then closes the pipe.
// A line over limit comes in pieces, all but the last of them marked as cut.
// The slice is only valid during the call. Lines stops at handle's first error.
func (r *Reader) Lines(limit int, handle func(line []byte, cut bool) error) error {
	defer r.file.Close()
	in := bufio.NewReader(r)
	var long []byte
	for {
		line, err := in.ReadSlice('\n')
		cut := errors.Is(err, bufio.ErrBufferFull)
		if cut || long != nil {
			long = append(long, line...)
			if cut && len(long) < limit {
				continue
			}
			line, long = long, nil
		}
		if len(line) > 0 {
			if !cut {
				line = bytes.TrimRight(line, "\r\n")
			}
			if err := handle(line, cut); err != nil {
				return err
			}
		}
		if err != nil && !cut {
			return nil
		}
	}
}
