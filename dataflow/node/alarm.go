package node

import (
	"sync"
	"time"
)

// alarm is a timer that never fires once cancelled or set anew under its lock.
type alarm struct {
	timer *time.Timer
	due   time.Time
}

func (a *alarm) set(after time.Duration, lock sync.Locker, fire func()) {
	a.cancel()
	var timer *time.Timer
	timer = time.AfterFunc(after, func() {
		lock.Lock()
		defer lock.Unlock()
		if a.timer == timer {
			a.timer = nil
			fire()
		}
	})
	a.timer, a.due = timer, time.Now().Add(after)
}

func (a *alarm) cancel() {
	if a.timer != nil {
		a.timer.Stop()
		a.timer = nil
	}
}

func (a *alarm) running() bool { return a.timer != nil }

// left gives the time until the alarm fires, rounded up for people to read.
func (a *alarm) left() time.Duration {
	const step = 100 * time.Millisecond
	return (time.Until(a.due) + step - 1).Truncate(step)
}
