package browser

import (
	"context"
	"errors"
	"strings"
	"time"

	"agentkit/bridges/browser"
	"agentkit/bridges/uitree"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/files"
	"agentkit/nodes/internal/screen"
)

type downloadParams struct {
	Target  *screen.Target `json:"target" doc:"What to click"`
	URL     string         `json:"url" format:"uri" doc:"In place of a target, an http or https address"`
	Timeout time.Duration  `json:"timeout" default:"10s" doc:"How long to wait for the target, and again for the download to begin"`
}

type downloadResult struct {
	files.Saved
	screen.Result
}

func (a *actions) download(ctx context.Context, p downloadParams) (r downloadResult, err error) {
	if (p.Target == nil) == (p.URL == "") {
		return r, node.Errorf(node.Invalid, "give either target or url")
	}
	if err := a.browser.MayDownload(ctx); err != nil {
		return r, screen.Classify(err)
	}
	var file browser.File
	var failure error // It is no failure of the gesture, which must not be made again.
	finish := func(ctx context.Context, err error) error {
		if err == nil {
			file, failure = a.browser.Downloaded(ctx, p.Timeout)
		}
		return err
	}
	if p.Target == nil {
		r.Result, err = a.actor.Act(ctx, func(ctx context.Context) error { return finish(ctx, a.browser.Download(ctx, p.URL)) })
	} else {
		r.Result, err = a.actor.ActOn(ctx, *p.Target, screen.Options{Timeout: p.Timeout}, func(ctx context.Context, at uitree.Spot) error {
			return finish(ctx, a.browser.Click(ctx, at, uitree.Tap{Button: "left", Count: 1}))
		})
	}
	switch {
	case err != nil:
		return r, err
	case errors.Is(failure, browser.ErrNoDownload):
		return r, node.Errorf(node.Business, "%w%s", failure, aftermath(r.Result, failure))
	case failure != nil:
		return r, node.Errorf(node.Unknown, "%w", failure)
	}
	r.Saved, r.Notes = files.Report(ctx, file.Path, file.Size, r.Notes)
	return r, nil
}

// aftermath says what a gesture did in place of a download.
func aftermath(r screen.Result, failure error) (text string) {
	for _, note := range r.Notes {
		if !strings.Contains(failure.Error(), note) {
			text += "; " + note
		}
	}
	if r.Changed {
		text += "; the page changed:\n" + r.Changes
	}
	return text
}
