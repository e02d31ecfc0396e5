package browser

import (
	"context"
	"encoding/json"
	"fmt"

	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

// maxScript bounds the script of an eval.
const maxScript = 1 << 20

type hoverParams struct {
	Target screen.Target `json:"target" required:"true" doc:"What to point at"`
	screen.Patience
	screen.Fallback
}

func (a *actions) hover(ctx context.Context, p hoverParams) (screen.Result, error) {
	return a.actor.ActOn(ctx, p.Target, screen.Options{Timeout: p.Timeout, Harmless: true, Fallback: p.Fallback}, a.browser.Hover)
}

type fullscreenParams struct {
	Target *screen.Target `json:"target" doc:"What is to fill the screen, such as a video (default: the page)"`
	Off    bool           `json:"off" doc:"Leave full screen"`
	screen.Patience
}

func (a *actions) fullscreen(ctx context.Context, p fullscreenParams) (screen.Result, error) {
	if p.Target == nil || p.Off {
		return a.actor.Act(ctx, func(ctx context.Context) error { return a.browser.Fullscreen(ctx, 0, !p.Off) })
	}
	o := screen.Options{Timeout: p.Timeout, Harmless: true, Unaimed: true}
	return a.actor.ActOn(ctx, *p.Target, o, func(ctx context.Context, at uitree.Spot) error {
		return a.browser.Fullscreen(ctx, at.ID, true)
	})
}

type dialogParams struct {
	Accept bool    `json:"accept" required:"true" doc:"True for OK, and false for Cancel"`
	Text   *string `json:"text" doc:"The answer to a prompt (default: what it suggests)"`
}

func (a *actions) dialog(ctx context.Context, p dialogParams) (screen.Result, error) {
	return a.actor.Act(ctx, func(ctx context.Context) error {
		return a.browser.Answer(ctx, p.Accept, p.Text, func(message string) error {
			if !p.Accept {
				return nil
			}
			return a.actor.Guard(ctx, fmt.Sprintf("OK in the dialog %.300q", message), message)
		})
	})
}

type evalParams struct {
	Script string `json:"script" required:"true" doc:"JavaScript, whose last expression is the value; a promise is waited for"`
}

type evalResult struct {
	Value json.RawMessage `json:"value"`
	screen.Result
}

func (a *actions) eval(ctx context.Context, p evalParams) (r evalResult, err error) {
	if len(p.Script) > maxScript {
		return r, node.Errorf(node.Invalid, "script: it is over the limit of %d MiB", maxScript>>20)
	}
	r.Result, err = a.actor.Act(ctx, func(ctx context.Context) (err error) {
		r.Value, err = a.browser.Eval(ctx, p.Script)
		return err
	})
	return r, err
}
