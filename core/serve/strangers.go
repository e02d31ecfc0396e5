package serve

import (
	"fmt"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"agentkit/dataflow/logs"
)

// strangers counts failed logins by address. It is asked only once a login has
// failed, so it can never lock out a good token, even from the same address.
type strangers struct {
	limits *limits
	note   func(level, message string)
	// telling keeps strangers from filling the log.
	telling rate.Sometimes

	mu     sync.Mutex
	failed map[netip.Addr]*rate.Limiter
}

func newStrangers(limits *limits, note func(level, message string)) *strangers {
	return &strangers{limits: limits, note: note, telling: rate.Sometimes{Interval: time.Minute}, failed: map[netip.Addr]*rate.Limiter{}}
}

// fail counts one, and reports whether the address is still within the limit.
func (s *strangers) fail(from netip.Addr) bool {
	s.telling.Do(func() {
		s.note(logs.Warn, fmt.Sprintf("refused a request from %s with no valid token; this is said at most once a minute", from))
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed[from] == nil {
		if len(s.failed) >= s.limits.addresses {
			clear(s.failed)
		}
		s.failed[from] = rate.NewLimiter(s.limits.failRate, s.limits.failBurst)
	}
	return s.failed[from].Allow()
}
