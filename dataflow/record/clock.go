package record

import "time"

const (
	// leastStep tells a wall clock that was set from the jitter between two readings.
	leastStep = 10 * time.Millisecond
	// longestTransit is the oldest that a message can be believed to be on arrival.
	longestTransit = time.Minute
)

// clock gives times since the start of a recording, whatever is done to the wall clock.
type clock struct {
	start time.Time
	// origin is the start by the wall clock as it is now set, in nanoseconds.
	origin int64
}

func newClock() clock {
	start := time.Now()
	return clock{start: start, origin: start.UnixNano()}
}

func (c *clock) now() time.Duration { return time.Since(c.start) }

// sent returns when a sender on this machine sent the message that has just arrived. Times
// of arrival would not do: a small result often overtakes the frame that it was made of.
func (c *clock) sent(unixNano int64) time.Duration {
	now := time.Now()
	return c.place(unixNano, now.UnixNano(), now.Sub(c.start))
}

func (c *clock) place(unixNano, wall int64, elapsed time.Duration) time.Duration {
	if origin := wall - int64(elapsed); time.Duration(origin-c.origin).Abs() > leastStep {
		c.origin = origin
	}
	if at := time.Duration(unixNano - c.origin); at <= elapsed && at >= elapsed-longestTransit {
		return max(at, 0)
	}
	return elapsed
}
