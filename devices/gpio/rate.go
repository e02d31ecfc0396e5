package gpio

import "time"

// minRateWindow keeps measurements that were asked for in a burst from dividing
// a pulse or none by next to no time.
const minRateWindow = 50 * time.Millisecond

// meter turns a count into pulses per second. The zero value is ready for use.
type meter struct {
	count uint64
	at    time.Time
}

// next returns the rate since the previous one, given what the count was at a time.
// The first call has none.
func (m *meter) next(count uint64, at time.Time) (perSecond float64, ok bool) {
	previous := *m
	first := previous.at.IsZero()
	if !first && at.Sub(previous.at) < minRateWindow {
		return 0, false
	}
	*m = meter{count, at}
	if first {
		return 0, false
	}
	return float64(count-previous.count) / at.Sub(previous.at).Seconds(), true
}
