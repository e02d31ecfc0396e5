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
	screen.Offer(d, a.actor, "playing", node.Read, a.playing, "Says whether video or audio is playing.")

	return func(ctx context.Context) (io.Closer, error) {
		o, err := c.complete(ctx, options)
		if err != nil {
			return nil, err
		}
		if a.browser, err = browser.Open(ctx, o); err != nil {
			return nil, screen.Classify(err)
		}
		a.actor.Serve(ctx, a.browser)
		return a.browser, nil
	}
})

// actions serves what a browser offers beyond every screen's actions.
type actions struct {
	actor   *screen.Actor
	browser *browser.Browser
}

func (a *actions) declare(d *node.Decl) {
	screen.Offer(d, a.actor, "navigate", node.Act, a.navigate, "Loads an address in the current tab.")
	screen.Offer(d, a.actor, "tabs", node.Read, a.tabs, "Lists the open tabs.")
	screen.Offer(d, a.actor, "open_tab", node.Act, a.openTab, "Opens a tab, and makes it the current one.")
	screen.Offer(d, a.actor, "switch_tab", node.Act, a.switchTab, "Makes a tab the current one.")
	screen.Offer(d, a.actor, "close_tab", node.Act, a.closeTab, "Closes a tab.")
	screen.Offer(d, a.actor, "dialog", node.Act, a.dialog, "Answers an alert, confirm or prompt dialog.")
	screen.Offer(d, a.actor, "upload", node.Act, a.upload, "Gives files to a file field, or to a button that asks for them.")
	screen.Offer(d, a.actor, "download", node.Act, a.download, "Saves the file that a click or an address gives.")
	screen.Offer(d, a.actor, "hover", node.Act, a.hover, "Moves the pointer onto an element.")
	screen.Offer(d, a.actor, "fullscreen", node.Act, a.fullscreen, "Makes an element or the page fill the screen, or ends that.")
	screen.Offer(d, a.actor, "extract", node.Read, a.extract, "Gives the page as Markdown, or a table or list as JSON.")
	a.declareRecord(d)
	screen.Offer(d, a.actor, "eval", node.Critical, a.eval, "Runs JavaScript in the page, and gives its value.")
}
