// Package feed is the node kind that reports the new items of RSS and Atom feeds.
package feed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"time"

	"agentkit/bridges/web"
	"agentkit/dataflow/node"
	"agentkit/internal/secret"
	"agentkit/internal/template"
	"agentkit/nodes/internal/filled"
	"agentkit/nodes/internal/size"
)

const largest = 64 << 20

type config struct {
	URLs    []string      `json:"urls" required:"true" doc:"The feeds' addresses"`
	MaxSize string        `json:"max_size" default:"8MiB" doc:"The largest feed, once unpacked"`
	Timeout time.Duration `json:"timeout" default:"20s" doc:"The longest time for one feed"`
	Proxy   bool          `json:"proxy" doc:"Use the proxy named by HTTPS_PROXY or HTTP_PROXY"`
}

type item struct {
	ID        string `json:"id" required:"true" doc:"Tells the item from any other"`
	Feed      string `json:"feed" required:"true" doc:"The feed's address, as it stands in urls"`
	Title     string `json:"title"`
	Link      string `json:"link"`
	Published string `json:"published" doc:"RFC 3339 in UTC, or empty if the feed gives no date"`
	Summary   string `json:"summary" doc:"Plain text, of at most 1000 characters"`
}

type fetchParams struct {
	Limit int `json:"limit" default:"200" min:"1" max:"1000" doc:"The most items to return; the rest stay new"`
}

type fetchResult struct {
	Items  []item      `json:"items" doc:"The new items, oldest first"`
	More   int         `json:"more" doc:"How many new items are beyond the limit"`
	Errors []feedError `json:"errors" doc:"The feeds that could not be read"`
}

type feedError struct {
	Feed    string `json:"feed"`
	Message string `json:"message"`
}

type markParams struct {
	Items []item `json:"items" required:"true" doc:"Items from peek"`
}

type markResult struct {
	Marked int `json:"marked" doc:"How many of them were new"`
}

// Kind declares the node.
var Kind = node.Define("feed", "Reports the new items of RSS and Atom feeds.", func(d *node.Decl, c config) node.Opener {
	tick := node.Input[node.Tick](d, "tick", "Fetches the feeds.")
	out := node.Output[item](d, "item", "Each new item that a tick finds.")
	fetch := node.Action[fetchParams, fetchResult](d, "fetch", node.Act, "Returns the new items, which are then no longer new.")
	peek := node.Action[fetchParams, fetchResult](d, "peek", node.Read, "Returns the new items, which stay new.")
	mark := node.Action[markParams, markResult](d, "mark", node.Act, "Makes items no longer new.").Repeatable()

	client := web.Client{MaxSize: size.Limit(d, c.MaxSize, largest), Timeout: c.Timeout, Proxy: c.Proxy}
	if len(c.URLs) == 0 {
		d.Reject("urls", errors.New("it names no feed"))
	}
	if c.Timeout <= 0 {
		d.Reject("timeout", errors.New("it must be above zero"))
	}
	for i, text := range c.URLs {
		if _, err := web.ParseURL(text); err != nil && secret.Parse(text) == nil {
			d.Reject("urls", fmt.Errorf("%q: %w", text, err))
		} else if slices.Contains(c.URLs[:i], text) {
			d.Reject("urls", fmt.Errorf("%q is listed twice", text))
		}
	}

	return func(ctx context.Context) (io.Closer, error) {
		known, err := loadMemory(filepath.Join(node.StateDir(ctx), "seen.json"), c.URLs)
		if err != nil {
			return nil, err
		}
		r := &reader{feeds: c.URLs, client: client, memory: known}
		for _, text := range c.URLs {
			u, err := address(text, filled.Secrets(ctx))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", text, err)
			}
			r.urls = append(r.urls, u)
		}
		tick.On(func(ctx context.Context, _ node.Tick) error { return r.stream(ctx, out) })
		fetch.Serve(r.fetch)
		peek.Serve(r.peek)
		mark.Serve(r.mark)
		return nil, nil
	}
})

// address fills in the secrets that text names.
func address(text string, lookup func(name string) (string, error)) (*url.URL, error) {
	t, err := template.Parse(text, nil)
	if err != nil {
		return nil, err
	}
	if text, err = filled.Text(t, nil, template.URL, lookup); err != nil {
		return nil, err
	}
	return web.ParseURL(text)
}
