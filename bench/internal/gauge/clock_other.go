//go:build !linux

package gauge

import (
	"errors"
	"time"
)

// Monotonic needs Linux.
func Monotonic() time.Duration { panic("bench: only Linux is measured") }

// CPUTime needs Linux.
func CPUTime([]int) (time.Duration, error) { return 0, errors.ErrUnsupported }
