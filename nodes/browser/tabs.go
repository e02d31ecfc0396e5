package browser

import (
	"context"

	"agentkit/bridges/browser"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

type navigateParams struct {
	URL string `json:"url" required:"true" format:"uri" doc:"An http or https address"`
}

type navigateResult struct {
	screen.Result
	Status int `json:"status" doc:"The HTTP status, or 0 where there is none"`
}

func (a *actions) navigate(ctx context.Context, p navigateParams) (r navigateResult, err error) {
	r.Result, err = a.actor.Act(ctx, func(ctx context.Context) (err error) {
		r.Status, err = a.browser.Navigate(ctx, p.URL)
		return err
	})
	return r, err
}

type tabsResult struct {
	Tabs []browser.Tab `json:"tabs"`
}

func (a *actions) tabs(ctx context.Context, _ node.None) (tabsResult, error) {
	tabs, err := a.browser.Tabs(ctx)
	return tabsResult{tabs}, screen.Classify(err)
}

type openTabParams struct {
	URL string `json:"url" format:"uri" doc:"An http or https address (default: a blank page)"`
}

type openTabResult struct {
	navigateResult
	Tab string `json:"tab" doc:"The new tab's id"`
}

func (a *actions) openTab(ctx context.Context, p openTabParams) (r openTabResult, err error) {
	r.Result, err = a.actor.Act(ctx, func(ctx context.Context) (err error) {
		r.Tab, r.Status, err = a.browser.OpenTab(ctx, p.URL)
		return err
	})
	return r, err
}

type switchTabParams struct {
	Tab string `json:"tab" required:"true" doc:"A tab's id, such as t2, or the address that it shows"`
}

func (a *actions) switchTab(ctx context.Context, p switchTabParams) (screen.Result, error) {
	return a.actor.Act(ctx, func(ctx context.Context) error { return a.browser.SwitchTab(ctx, p.Tab) })
}

type closeTabParams struct {
	Tab string `json:"tab" doc:"A tab's id (default: the current tab)"`
}

func (a *actions) closeTab(ctx context.Context, p closeTabParams) (screen.Result, error) {
	return a.actor.Act(ctx, func(ctx context.Context) error { return a.browser.CloseTab(ctx, p.Tab) })
}
