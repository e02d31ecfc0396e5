package gpio

import "time"

// Rate turns a [Button]'s count into pulses per second. The zero value is ready for use.
type Rate struct {
	count uint64
	at    time.Time
}

// Next returns the rate since the previous call. The first call has none.
func (r *Rate) Next(count uint64) (perSecond float64, ok bool) {
	previous := *r
	*r = Rate{count: count, at: time.Now()}
	if previous.at.IsZero() || !r.at.After(previous.at) {
		return 0, false
	}
	return float64(count-previous.count) / r.at.Sub(previous.at).Seconds(), true
}
