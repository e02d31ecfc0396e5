package gpio

import (
	"context"
	"time"
)

// checkInterval is how often an idle line is asked whether its chip is still
// there, since older kernels do not tell.
const checkInterval = time.Second

// Line selects a line and says how it is wired.
type Line struct {
	// Name is any form that [Canonical] accepts.
	Name string
	// ActiveLow makes "on" the low electrical level, as most relay boards need.
	ActiveLow bool
}

// Output is an output line with one owner. It is safe for concurrent use.
type Output interface {
	// Set drives the line on or off, allowing for [Line.ActiveLow].
	Set(on bool) error
	// Watch returns an error when the line's chip has gone away, and nil when ctx ends.
	Watch(ctx context.Context) error
	// Close gives the line up without changing it. Whether it stays driven is
	// then up to the chip's kernel driver; a Raspberry Pi's keeps the level.
	Close() error
}

// OpenOutput claims a line and drives it to initial in the same step, so that
// it never passes through the other level.
func OpenOutput(line Line, initial bool) (Output, error) {
	name, err := Canonical(line.Name)
	if err != nil {
		return nil, err
	}
	line.Name = name
	return openOutput(line, initial)
}
