// Package browser is the node kind that sees and works web pages in a real Chromium.
package browser

import (
	"context"
	"io"

	"agentkit/bridges/browser"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/screen"
)

// Kind declares the node.
var Kind = node.Define("browser", "Sees and works web pages in Chromium, Chrome or Edge.", func(d *node.Decl, c config) node.Opener {
	options := c.declare(d)
	a := &actions{actor: screen.Declare(d, c.Config)}
	if !c.ReadOnly {
		a.declare(d)
	}

	return func(ctx context.Context) (io.Closer, error) {
		o, err := c.complete(ctx, options)
		if err != nil {
			return nil, err
		}
		if a.browser, err = browser.Open(ctx, o); err != nil {
			return nil, screen.Classify(err)
		}
		a.actor.Serve(ctx, a.browser)
		for _, attach := range a.attaches {
			attach()
		}
		return a.browser, nil
	}
})

// actions serves what a browser offers beyond every screen's actions.
type actions struct {
	actor    *screen.Actor
	browser  *browser.Browser
	attaches []func()
}

func (a *actions) declare(d *node.Decl) {
	offer(d, a, "navigate", node.Act, a.navigate, "Loads an address in the current tab.")
	offer(d, a, "tabs", node.Read, a.tabs, "Lists the open tabs.")
	offer(d, a, "open_tab", node.Act, a.openTab, "Opens a tab, and makes it the current one.")
	offer(d, a, "switch_tab", node.Act, a.switchTab, "Makes a tab the current one.")
	offer(d, a, "close_tab", node.Act, a.closeTab, "Closes a tab.")
	offer(d, a, "dialog", node.Act, a.dialog, "Answers an alert, confirm or prompt dialog.")
	offer(d, a, "upload", node.Act, a.upload, "Gives files to a file field, or to a button that asks for them.")
	offer(d, a, "download", node.Act, a.download, "Saves the file that a click or an address gives.")
	offer(d, a, "hover", node.Act, a.hover, "Moves the pointer onto an element.")
	offer(d, a, "fullscreen", node.Act, a.fullscreen, "Makes an element or the page fill the screen, or ends that.")
	offer(d, a, "extract", node.Read, a.extract, "Gives the page as Markdown, or a table or list as JSON.")
	a.declareRecord(d)
	offer(d, a, "eval", node.Critical, a.eval, "Runs JavaScript in the page, and gives its value.")
}

func offer[P, R any](d *node.Decl, a *actions, name string, risk node.Risk, handle func(context.Context, P) (R, error), summary string) {
	service := node.Action[P, R](d, name, risk, summary)
	a.attaches = append(a.attaches, func() { service.Serve(handle) })
}
