// Package pipe reads and writes the lines of a child process.
package pipe

import (
	"bufio"
	"bytes"
	"errors"
	"os"
	"sync/atomic"
	"time"
)

// linger is how long a pipe may be silent after its child has exited. Something
// that the child left behind may hold the pipe open for ever.
const linger = 200 * time.Millisecond

// Reader reads what a child prints.
type Reader struct {
	file   *os.File
	exited atomic.Bool
}

// NewReader takes over the read end of a pipe.
func NewReader(file *os.File) *Reader { return &Reader{file: file} }

// ChildExited makes Lines return once it has read what the pipe still holds.
func (r *Reader) ChildExited() {
	r.exited.Store(true)
	r.setDeadline()
}

func (r *Reader) setDeadline() {
	_ = r.file.SetReadDeadline(time.Now().Add(linger)) // Windows has none, and waits for the end
}

func (r *Reader) Read(p []byte) (int, error) {
	if r.exited.Load() {
		r.setDeadline()
	}
	return r.file.Read(p)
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
			if err := handle(bytes.TrimRight(line, "\r\n"), cut); err != nil {
				return err
			}
		}
		if err != nil && !cut {
			return nil
		}
	}
}
