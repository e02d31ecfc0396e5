package adb

import (
	"context"
	"time"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

const (
	// A press under leastPress is a tap on some phones, and a swipe under leastSwipe has no moves in it.
	leastPress, leastSwipe = 500 * time.Millisecond, 20 * time.Millisecond
	longestGesture         = 10 * time.Second
	// swipeShare of the screen turns a page.
	swipeShare = 0.45
)

func checkDuration(d, least time.Duration) error {
	if d < least || d > longestGesture {
		return node.Errorf(node.Invalid, "duration: give from %s to %s", least, longestGesture)
	}
	return nil
}

type longPressParams struct {
	Target   screen.Target `json:"target" required:"true" doc:"What to hold"`
	Duration time.Duration `json:"duration" default:"1s" doc:"From 500ms to 10s"`
	screen.Patience
	screen.Fallback
}

func (a *actions) longPress(ctx context.Context, p longPressParams) (screen.Result, error) {
	if err := checkDuration(p.Duration, leastPress); err != nil {
		return screen.Result{}, err
	}
	return a.actor.ActOn(ctx, p.Target, screen.Options{Timeout: p.Timeout, Fallback: p.Fallback}, func(ctx context.Context, at uitree.Spot) error {
		return a.screen.LongPress(ctx, at, p.Duration)
	})
}

type point struct {
	X float64 `json:"x" required:"true" min:"0"`
	Y float64 `json:"y" required:"true" min:"0"`
}

type swipeParams struct {
	Target    *screen.Target `json:"target" doc:"Where the finger starts (default: the middle of the screen)"`
	Direction string         `json:"direction" enum:"up,down,left,right" doc:"The way that the finger moves, so up shows what is below"`
	Distance  float64        `json:"distance" min:"0" doc:"How far, in pixels, up to the screen's edge (default: nearly half of the screen)"`
	To        *point         `json:"to" doc:"In place of a direction, the point at which it ends"`
	Duration  time.Duration  `json:"duration" default:"300ms" doc:"From 20ms to 10s; a quick swipe flings"`
	screen.Patience
	screen.Fallback
}

// swipe heeds the critical words where it starts, since a short one is a tap and a long one may be "Slide to pay".
func (a *actions) swipe(ctx context.Context, p swipeParams) (screen.Result, error) {
	if (p.Direction == "") == (p.To == nil) || p.To != nil && p.Distance != 0 {
		return screen.Result{}, node.Errorf(node.Invalid, "give either direction, perhaps with distance, or to")
	}
	if err := checkDuration(p.Duration, leastSwipe); err != nil {
		return screen.Result{}, err
	}
	if p.Target == nil {
		front, err := a.phone.Front(ctx)
		if err != nil {
			return screen.Result{}, screen.Classify(err)
		}
		middle := front.Screen.Center()
		p.Target = &screen.Target{X: &middle.X, Y: &middle.Y}
	}
	return a.actor.ActOn(ctx, *p.Target, screen.Options{Timeout: p.Timeout, Fallback: p.Fallback}, func(ctx context.Context, from uitree.Spot) error {
		front, err := a.phone.Front(ctx) // The screen may have turned during the wait.
		if err != nil {
			return err
		}
		to, err := p.end(from.Point, front.Screen)
		if err != nil {
			return err
		}
		return a.screen.Swipe(ctx, from, to, p.Duration)
	})
}

func (p swipeParams) end(from uitree.Point, display uitree.Rect) (uitree.Point, error) {
	if p.To != nil {
		to := uitree.Point{X: p.To.X, Y: p.To.Y}
		if !display.Contains(to) {
			return to, uitree.Refuse(uitree.Malformed, "to: x %g, y %g is off the screen, which is %g by %g", to.X, to.Y, display.X1, display.Y1)
		}
		return to, nil
	}
	to := from
	axis, extent := &to.Y, display.Y1
	if p.Direction == "left" || p.Direction == "right" {
		axis, extent = &to.X, display.X1
	}
	by := p.Distance
	if by == 0 {
		by = swipeShare * extent
	}
	if p.Direction == "up" || p.Direction == "left" {
		by = -by
	}
	*axis = max(0, min(*axis+by, extent-1))
	return to, nil
}
