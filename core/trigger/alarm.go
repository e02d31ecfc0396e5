package trigger

import "time"

const (
	// grace is how late a due time may be noticed and still run without catch_up.
	grace = 30 * time.Second
	// memory is how far the clock may go back with no due time running twice. A run
	// that lies further ahead than this was made by a clock that was wrong.
	memory = 48 * time.Hour
	// firstYear tells a clock that was set from one that counts from 1970 or 2000.
	firstYear = 2020
)

// alarm decides when one skill is due, from readings of a wall clock that may jump.
type alarm struct {
	table   *timetable
	catchUp bool
	mark    mark
	// seen is the previous reading of the wall clock.
	seen time.Time
	// since is the last firing, or else the arming, by the monotonic clock.
	since time.Time
}

// mark is what an alarm keeps across a restart, if it catches up.
type mark struct {
	// Trigger describes the schedule. A new schedule has missed nothing.
	Trigger string `json:"trigger"`
	// At is the time up to which nothing is owed: the last firing, or else the arming.
	// It is zero until the clock has been set.
	At    time.Time `json:"at"`
	Fired bool      `json:"fired"`
}

func isSet(now time.Time) bool { return now.Year() >= firstYear }

// advance takes a reading. It reports whether to fire, which is once however many
// due times have passed, or else whether any was passed over.
func (a *alarm) advance(now time.Time) (fire, skipped bool) {
	from := a.seen
	a.seen = now
	if isSet(now) && a.mark.At.IsZero() {
		// Only the time that really went by counts, and not the decades jumped over.
		a.mark.At = now.Add(-time.Since(a.since))
	}
	if recent := now.Add(-grace); from.Before(recent) {
		skipped = isSet(from) && a.firstAfter(from, recent)
		from = recent
	}
	fire = a.firstAfter(from, now) || (a.catchUp && isSet(now) && reached(a.table.next(a.mark.At), now))
	if fire {
		a.since = time.Now()
		if isSet(now) {
			a.mark.At, a.mark.Fired = now, true
		}
	}
	return fire, skipped && !fire
}

// firstAfter reports whether the first time to run after from is no later than to.
func (a *alarm) firstAfter(from, to time.Time) bool { return reached(a.next(from), to) }

func reached(due, now time.Time) bool { return !due.IsZero() && !due.After(now) }

// next returns the first time to run after from, or zero while a time of day waits
// for the clock to be set. It leaves out what ran before the clock went back.
func (a *alarm) next(from time.Time) time.Time {
	if !a.table.paced && !isSet(from) {
		return time.Time{}
	}
	due := a.table.next(from)
	if !a.mark.Fired || due.After(a.mark.At) || a.mark.At.Sub(due) > memory {
		return due
	}
	// A rhythm does not wait for the clock to make up the step, but only for one
	// period of real time.
	if a.table.paced {
		rested := a.seen.Add(a.table.period(due) - time.Since(a.since) - time.Second/2)
		if rested.Before(due) {
			return due
		}
		if rested.Before(a.mark.At) {
			return a.table.next(rested)
		}
	}
	return a.table.next(a.mark.At)
}
