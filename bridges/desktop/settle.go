package desktop

import (
	"context"
	"errors"
	"time"

	"agentkit/bridges/desktop/atspi"
)

const (
	// stillTime is how long nothing must be heard for a screen to count as still. It spans a few frames.
	stillTime = 50 * time.Millisecond
	// batchedTime is stillTime for Chromium, which holds the changes of a page back for up to 350 ms.
	batchedTime = 400 * time.Millisecond
	// blindTime is how long a program with no accessibility is given, since it tells of nothing.
	blindTime = 300 * time.Millisecond
	// settleLimit bounds the wait for a program that keeps changing, or does not answer.
	settleLimit = 2 * time.Second
)

// Settle waits until the program that was last worked has taken the gesture, and has fallen silent.
func (s *Screen) Settle(ctx context.Context) (notes []string, pending string, err error) {
	return nil, s.awaitStill(ctx), nil
}

// awaitStill returns what it gave up waiting for, or "".
func (s *Screen) awaitStill(ctx context.Context) (pending string) {
	w, since := s.hands.worked, s.hands.due
	ctx, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	if s.hands.worked = nil; w == nil {
		pause(ctx, time.Now().Add(stillTime))
		return ""
	}
	if s.hands.late.After(since) {
		since = s.hands.late
		pause(ctx, since)
	}
	still := stillTime
	if w.view != nil && w.view.Toolkit == "Chromium" {
		still = batchedTime
	}
	for {
		if err := s.catchUp(ctx, w); errors.Is(err, atspi.ErrGone) {
			return ""
		} else if err != nil {
			return "the program is busy"
		}
		if w.view == nil {
			pause(ctx, time.Now().Add(blindTime))
			return ""
		}
		if told := w.view.Program.LastEvent(); told.After(since) {
			since = told
		}
		if time.Since(since) >= still {
			return ""
		}
		if pause(ctx, since.Add(still)); ctx.Err() != nil {
			return "the program is still changing"
		}
	}
}

// catchUp returns once a window's program has handled what it was sent.
func (s *Screen) catchUp(ctx context.Context, w *window) error {
	if w.x != nil && !w.x.Popup {
		if err := s.x.Sync(ctx, w.x.ID); err != nil {
			return err
		}
	}
	if w.view == nil {
		return nil
	}
	return w.view.Program.Sync(ctx)
}
