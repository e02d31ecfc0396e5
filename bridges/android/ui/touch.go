package ui

import (
	"context"
	"time"

	"agentkit/bridges/android/link"
	"agentkit/bridges/uitree"
)

const (
	// dragTime includes the long press with which a drag begins.
	dragTime = 1500 * time.Millisecond
	// dragLevel is the first API level that is sure to have "input draganddrop".
	dragLevel = 26
)

// Tap touches a point, with no look and no check.
func Tap(ctx context.Context, l link.Link, at uitree.Point) error {
	return injected(link.CaptureLine(ctx, l, tapLine(at)))
}

func tapLine(at uitree.Point) string { return inputLine("tap", int(at.X), int(at.Y)) }

func strokeLine(verb string, from, to uitree.Point, d time.Duration) string {
	return inputLine(verb, int(from.X), int(from.Y), int(to.X), int(to.Y), int(d.Milliseconds()))
}

// touch sends a line once the spots are confirmed.
func (s *Screen) touch(ctx context.Context, line string, spots ...uitree.Spot) error {
	return s.perform(ctx, func(g *gesture) error {
		if err := s.confirm(ctx, spots...); err != nil {
			return err
		}
		return g.input(ctx, line)
	})
}

// Click taps once or twice.
func (s *Screen) Click(ctx context.Context, at uitree.Spot, how uitree.Tap) error {
	if how.Button != "" && how.Button != "left" {
		return uitree.Refuse(uitree.Malformed, "a phone has no %s button; use long_press for a menu", how.Button)
	}
	line := tapLine(at.Point)
	if how.Count == 2 {
		// "input" can take longer to start than a double tap may last, so the two start side by side.
		line += " & sleep 0.12; " + line + "; wait"
	}
	return s.touch(ctx, line, at)
}

// LongPress holds a finger on a spot.
func (s *Screen) LongPress(ctx context.Context, at uitree.Spot, d time.Duration) error {
	return s.touch(ctx, strokeLine("swipe", at.Point, at.Point, d), at)
}

// Swipe moves a finger in a straight line, and lifts it while it moves.
func (s *Screen) Swipe(ctx context.Context, from uitree.Spot, to uitree.Point, d time.Duration) error {
	if seen := locked(s, func() *sight { return s.latest }); seen != nil {
		if err := onScreen(seen, to); err != nil {
			return err
		}
	}
	return s.touch(ctx, strokeLine("swipe", from.Point, to, d), from)
}

// Drag holds one spot until it can be moved, and lets go on another.
func (s *Screen) Drag(ctx context.Context, from, to uitree.Spot) error {
	api, err := s.level(ctx)
	if err != nil {
		return uitree.Refuse(uitree.Unavailable, "%v", err)
	}
	verb := "draganddrop"
	if api < dragLevel {
		verb = "swipe"
	}
	return s.touch(ctx, strokeLine(verb, from.Point, to.Point, dragTime), from, to)
}

// Back presses the Back key, also in an app that is not allowed, since it is the way out.
func (s *Screen) Back(ctx context.Context) error {
	return s.perform(ctx, func(g *gesture) error {
		w, err := s.awake(ctx)
		if err == nil {
			err = g.input(ctx, inputLine("keyevent", keyBack))
		}
		if err == nil && !w.Keyboard.Empty() {
			s.note(keyboard + " was open, and Back closes that first")
		}
		return err
	})
}
