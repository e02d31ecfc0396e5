package gauge

import (
	"os"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestClocksAreTheKernels(t *testing.T) {
	own := func() time.Duration {
		used, err := CPUTime([]int{os.Getpid()})
		if err != nil {
			t.Fatal(err)
		}
		return used
	}
	for id, read := range map[int32]func() time.Duration{unix.CLOCK_MONOTONIC: Monotonic, unix.CLOCK_PROCESS_CPUTIME_ID: own} {
		var kernel unix.Timespec
		before, err, after := read(), unix.ClockGettime(id, &kernel), read()
		if between := time.Duration(kernel.Nano()); err != nil || before > between || between > after {
			t.Errorf("clock %d: %d is not between %d and %d: %v", id, between, before, after, err)
		}
	}
}
