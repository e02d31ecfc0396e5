package supervisor

import (
	"slices"
	"time"

	"agentkit/dataflow/graph"
)

// steadyAfter is how long a process must live for its next restart to be quick again.
const steadyAfter = time.Minute

// backoff spaces and counts one node's restarts.
type backoff struct {
	total int
	// recent holds the restarts that count against max_restarts.
	recent []time.Time
	delay  time.Duration
}

// next returns the wait before restarting a process that lived for so long, or
// false if the node has used up its restarts.
func (b *backoff) next(policy graph.Restart, now time.Time, lived time.Duration) (time.Duration, bool) {
	if policy.Window > 0 {
		b.recent = slices.DeleteFunc(b.recent, func(at time.Time) bool { return now.Sub(at) >= policy.Window })
	}
	if policy.Max > 0 && len(b.recent) >= policy.Max {
		return 0, false
	}
	if len(b.recent) == 0 || lived >= steadyAfter {
		b.delay = policy.Delay
	} else {
		b.delay += min(b.delay, policy.MaxDelay-b.delay)
	}
	if policy.Max == 0 {
		b.recent = nil // only the latest matters, and the list must not grow for ever
	}
	return b.delay, true
}

func (b *backoff) count(now time.Time) {
	b.total++
	b.recent = append(b.recent, now)
}
