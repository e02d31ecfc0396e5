package desktop

import (
	"context"

	"agentkit/bridges/desktop"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

type window struct {
	Ref        string  `json:"ref"`
	Title      string  `json:"title"`
	Program    string  `json:"program" doc:"What its program calls itself"`
	Active     bool    `json:"active" doc:"Whether it has the keyboard"`
	Maximized  bool    `json:"maximized"`
	Accessible bool    `json:"accessible" doc:"Whether its elements can be read"`
	Bounds     *bounds `json:"bounds,omitempty" doc:"In the pixels of a screenshot; missing on Wayland"`
}

type bounds struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

func windowOf(w desktop.Window) window {
	shown := window{Ref: w.ID.Ref(), Title: w.Title, Program: w.Program, Active: w.Active, Maximized: w.Maximized, Accessible: w.Accessible}
	if b := w.Bounds; !b.Empty() {
		shown.Bounds = &bounds{b.X0, b.Y0, b.X1 - b.X0, b.Y1 - b.Y0}
	}
	return shown
}

type windowsResult struct {
	Windows []window `json:"windows"`
}

func (a *actions) windows(ctx context.Context, _ node.None) (windowsResult, error) {
	list, err := a.screen.Windows(ctx)
	r := windowsResult{Windows: []window{}}
	for _, w := range list {
		r.Windows = append(r.Windows, windowOf(w))
	}
	return r, screen.Classify(err)
}

type windowParams struct {
	Target screen.Target `json:"target" required:"true" doc:"The window, or anything in it"`
	screen.Patience
}

// onWindow does something to a window as a whole, so its target may be covered or disabled.
func (a *actions) onWindow(ctx context.Context, p windowParams, do func(context.Context, uitree.ID) error) (screen.Result, error) {
	return a.actor.ActOn(ctx, p.Target, screen.Options{Timeout: p.Timeout, Harmless: true, Unaimed: true}, func(ctx context.Context, at uitree.Spot) error {
		return do(ctx, at.ID)
	})
}

func (a *actions) focus(ctx context.Context, p windowParams) (screen.Result, error) {
	return a.onWindow(ctx, p, a.screen.FocusWindow)
}

func (a *actions) maximize(ctx context.Context, p windowParams) (screen.Result, error) {
	return a.onWindow(ctx, p, a.screen.MaximizeWindow)
}

type closeResult struct {
	Closed bool `json:"closed" doc:"Whether the window has gone"`
	screen.Result
}

func (a *actions) closeWindow(ctx context.Context, p windowParams) (r closeResult, err error) {
	r.Result, err = a.onWindow(ctx, p, func(ctx context.Context, id uitree.ID) (err error) {
		r.Closed, err = a.screen.CloseWindow(ctx, id)
		return err
	})
	if err == nil && !r.Closed {
		r.Notes = append(r.Notes, "the window was asked to close, and is still open; its program may be asking something")
	}
	return r, err
}
