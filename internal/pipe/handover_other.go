//go:build !linux

package pipe

import "os"

// tap is empty here: only Linux can tell when a pipe has been read.
type tap struct{}

func newTap(_, _ *os.File) tap { return tap{} }

func (tap) close() {}

func (*Writer) awaitRead([]byte, <-chan struct{}) (bool, error) { return true, nil }
