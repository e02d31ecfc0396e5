//go:build !linux

package pipe

import "os"

// tap is empty here: only Linux can tell when a pipe has been read.
type tap struct{}

func newTap(_, _ *os.File) tap { return tap{} }

func (tap) close() {}

func (w *Writer) offer(line []byte, _ <-chan struct{}) (bool, error) { return w.write(line) }
