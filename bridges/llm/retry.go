package llm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	maxAttempts = 4
	firstPause  = 500 * time.Millisecond
	maxPause    = time.Minute
)

// complete asks until it has a reply or a lasting failure, or until *spoken says
// that the caller has had text.
func (e *endpoint) complete(ctx context.Context, r Request, onText func(string), spoken *bool) (Reply, *Error) {
	r, names := prepare(r, e.provider.name)
	q := quirks(e.learned.Load())
	for attempt := 1; ; {
		reply, err := e.exchange(ctx, r, q, onText)
		if err == nil {
			e.learned.Or(uint32(q & lasting))
			restore(reply.Calls, r, names, e.provider.name)
			reply.Model = e.name()
			return reply, nil
		}
		if *spoken || ctx.Err() != nil {
			return Reply{}, err
		}
		// Each quirk is tried once, so this too comes to an end.
		if quirk := q.blamed(r, err.said); quirk != 0 && (err.Cause == BadRequest || err.Status == http.StatusInternalServerError && err.passing()) {
			q |= quirk
			continue
		}
		if !err.passing() {
			return Reply{}, err
		}
		if attempt == maxAttempts {
			err.Message += fmt.Sprintf(" (tried %d times)", attempt)
			return Reply{}, err
		}
		if !pause(ctx, err, attempt) {
			return Reply{}, err
		}
		attempt++
	}
}

// pause waits before another attempt. If the wait would be too long it says so in
// err and returns false at once, which leaves the time to a fallback.
func pause(ctx context.Context, err *Error, attempt int) bool {
	wait := err.wait
	if !err.waitSet {
		wait = firstPause << (attempt - 1)
		wait -= rand.N(wait / 4)
	}
	if deadline, ok := ctx.Deadline(); wait > maxPause || ok && time.Until(deadline) < wait {
		if err.waitSet {
			err.Message += fmt.Sprintf(" (it asks for a wait of %v)", wait.Round(time.Second))
		}
		return false
	}
	timer := time.NewTimer(wait)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

// retryAfter reads the wait that an answer's headers ask for.
func retryAfter(h http.Header) (time.Duration, bool) {
	if wait, ok := parseWait(h.Get("Retry-After-Ms"), time.Millisecond); ok {
		return wait, true
	}
	if wait, ok := parseWait(h.Get("Retry-After"), time.Second); ok {
		return wait, true
	}
	until, err := http.ParseTime(h.Get("Retry-After"))
	if err != nil {
		return 0, false
	}
	// A board's clock may be far off, so the server's is used where it is given.
	now, err := http.ParseTime(h.Get("Date"))
	if err != nil {
		now = time.Now()
	}
	return max(until.Sub(now), 0), true
}

func parseWait(text string, unit time.Duration) (time.Duration, bool) {
	const year = 365 * 24 * time.Hour
	if n, err := strconv.ParseFloat(text, 64); err == nil && n >= 0 {
		return time.Duration(min(n*float64(unit), float64(year))), true
	}
	return 0, false
}
