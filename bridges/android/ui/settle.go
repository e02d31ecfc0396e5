package ui

import (
	"context"
	"slices"
	"time"
)

const (
	// reaction is how long an app is given to show that it got a gesture.
	reaction = 300 * time.Millisecond
	// stillTime is how long a tree must stay the same to count as still. Android tells the Portal of changes that often.
	stillTime = 100 * time.Millisecond
	// settleLimit bounds the wait for a screen that keeps changing.
	settleLimit = 2 * time.Second
)

// Settle waits until the screen has reacted and is still, also after a gesture that was
// made some other way. With uiautomator the next look does most of that by itself.
func (s *Screen) Settle(ctx context.Context) (notes []string, pending string, err error) {
	s.mu.Lock()
	began, live := time.Now(), s.portal != nil
	from := began
	if s.unsettled {
		from = s.acted
	}
	notes, s.notes, s.unsettled = s.notes, nil, false
	s.mu.Unlock()
	if !live {
		_ = rest(ctx, time.Until(from.Add(reaction))) // a new window in mid-dump would cost another
		return notes, "", nil
	}
	for ctx.Err() == nil && time.Since(began) < settleLimit {
		seen, err := s.look(ctx)
		if err != nil || !seen.live {
			return notes, "", nil //nolint:nilerr // The look that follows reports it.
		}
		due := from.Add(reaction)
		if seen.since.After(from) {
			due = seen.since.Add(stillTime)
		}
		if !seen.at.Before(due) {
			return notes, "", nil
		}
		_ = rest(ctx, min(stillTime, time.Until(due)))
	}
	return notes, "the screen is still changing", nil
}

// note keeps something for the next Settle to tell.
func (s *Screen) note(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.notes, text) {
		s.notes = append(s.notes, text)
	}
}
