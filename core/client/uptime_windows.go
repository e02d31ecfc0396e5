package client

import (
	"time"

	"golang.org/x/sys/windows"
)

// uptime reads a clock that all processes of this machine share, and that never jumps.
func uptime() time.Duration { return windows.DurationSinceBoot() }
