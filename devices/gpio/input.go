package gpio

import (
	"context"
	"time"
)

// Bias is the chip's own resistor on an input. Any other value switches it off.
type Bias string

// The resistors.
const (
	PullUp   Bias = "pull_up"
	PullDown Bias = "pull_down"
)

// Sense selects a line and says how to read it.
type Sense struct {
	Line
	Bias Bias
	// Debounce is how long a level must last to count.
	Debounce time.Duration
}

// Edge is a change of an input.
type Edge struct {
	// On is the state after it, allowing for [Line.ActiveLow].
	On bool
	// Sequence counts an input's edges from 1, including those lost from a full queue. It wraps.
	Sequence uint32
	// Age is how long it had waited when it was read.
	Age time.Duration
}

// Input is an input line with one owner. After an error it can only be closed.
type Input interface {
	// On returns the debounced state.
	On() (bool, error)
	// Edges waits for edges and returns them, oldest first, or none when ctx ends.
	// If ctx has ended already, it returns those that are queued. They are valid until the next call.
	Edges(ctx context.Context) ([]Edge, error)
	Close() error
}

// AbsentError says that a line is not there now, but may appear.
type AbsentError struct{ Cause error }

func (e AbsentError) Error() string { return e.Cause.Error() }

// OpenInput claims a line as an input.
func OpenInput(sense Sense) (Input, error) {
	name, err := Canonical(sense.Name)
	if err != nil {
		return nil, err
	}
	sense.Name = name
	return openInput(sense)
}
