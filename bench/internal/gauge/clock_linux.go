package gauge

import (
	"fmt"
	"time"
	_ "unsafe" // for go:linkname

	"golang.org/x/sys/unix"
)

// The runtime reads CLOCK_MONOTONIC through the vDSO, as Rust and Python do. [unix.ClockGettime] makes a system call.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

// Monotonic reads CLOCK_MONOTONIC, which is the same in every process.
func Monotonic() time.Duration { return time.Duration(nanotime()) }

// CPUTime is how long the processes have run, with threads that have ended, by the scheduler's
// nanosecond counters. The 10 ms ticks of /proc/PID/stat are too coarse for an idle flow.
func CPUTime(pids []int) (sum time.Duration, err error) {
	for _, pid := range pids {
		var used unix.Timespec
		// This is the id that clock_getcpuclockid gives.
		if err := unix.ClockGettime(int32(^pid<<3|2), &used); err != nil {
			return 0, fmt.Errorf("process %d has no CPU clock, so it has ended: %w", pid, err)
		}
		sum += time.Duration(used.Nano())
	}
	return sum, nil
}
