//go:build unix

package client

import (
	"time"

	"golang.org/x/sys/unix"
)

// uptime reads a clock that all processes of this machine share, and that never jumps.
func uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every kernel has this clock
	return time.Duration(now.Nano())
}
