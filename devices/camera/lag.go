package camera

import "time"

// driftShare is the part of the time, one in so many, by which a camera's clock may be slow.
const driftShare = 1000

// lag measures a backlog that is out of reach: in a decoder, a socket or the camera.
type lag struct {
	when     time.Time
	position time.Duration
	behind   time.Duration
}

// at takes how much of a stream has been decoded, and returns how much later that is than at its best.
func (l *lag) at(now time.Time, position time.Duration) time.Duration {
	if !l.when.IsZero() {
		passed := now.Sub(l.when)
		l.behind = max(0, l.behind+passed-passed/driftShare-(position-l.position))
	}
	l.when, l.position = now, position
	return l.behind
}
