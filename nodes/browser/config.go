package browser

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"agentkit/bridges/browser"
	"agentkit/bridges/browser/cdp"
	"agentkit/bridges/browser/chromium"
	"agentkit/bridges/folder"
	"agentkit/bridges/web"
	"agentkit/dataflow/node"
	"agentkit/nodes/internal/files"
	"agentkit/nodes/internal/screen"
	"agentkit/nodes/internal/size"
)

const (
	defaultWidth, defaultHeight = 1280, 720
	largestFile                 = 16 << 30
	// hungAfter leaves room for a huge page on a small board.
	hungAfter = 20 * time.Second
)

type config struct {
	URL        string   `json:"url" doc:"The start page, which is also opened again after a crash"`
	Allow      []string `json:"allow" doc:"The only hosts that pages may reach, such as example.com, example.com:8080 or *.example.com (default: any)"`
	AllowFile  bool     `json:"allow_file" format:"unconfined" doc:"Allow file: addresses"`
	Visible    bool     `json:"visible" doc:"Show the browser's window"`
	Width      int      `json:"width" min:"0" max:"7680" doc:"The page's width in pixels, or the window's if it is visible (default: 1280)"`
	Height     int      `json:"height" min:"0" max:"7680" doc:"Its height (default: 720)"`
	Profile    string   `json:"profile" format:"profile" doc:"A folder that keeps cookies and logins (default: nothing is kept)"`
	Executable string   `json:"executable" format:"program" doc:"The browser's program (default: Chromium, Chrome or Edge, wherever it is found)"`
	Connect    string   `json:"connect" doc:"The DevTools address, such as 127.0.0.1:9222, of a running browser or WebView to use instead"`
	Folder     string   `json:"folder" format:"folder" doc:"Where downloads go and uploads come from (default: in the node's state folder)"`
	MaxSize    string   `json:"max_size" default:"256MiB" doc:"The largest file to download or upload"`
	screen.Config
}

// declare checks the config, and returns the options that follow from it alone.
func (c config) declare(d *node.Decl) browser.Options {
	o := browser.Options{
		Launch:   chromium.Options{Executable: c.Executable, Visible: c.Visible, Profile: c.Profile},
		Connect:  c.Connect,
		Reach:    browser.Reach{Files: c.AllowFile},
		Folder:   folder.Folder{Path: c.Folder, MaxSize: size.Limit(d, c.MaxSize, largestFile)},
		Patience: hungAfter,
	}
	if c.Connect == "" || c.Width != 0 || c.Height != 0 {
		o.Launch.Width, o.Launch.Height = cmp.Or(c.Width, defaultWidth), cmp.Or(c.Height, defaultHeight)
	}
	for _, text := range c.Allow {
		host, err := web.ParseHost(text)
		if err != nil {
			d.Reject("allow", err)
		}
		o.Reach.Hosts = append(o.Reach.Hosts, host)
	}
	if c.URL != "" {
		if _, err := o.Reach.Check(c.URL); err != nil {
			d.Reject("url", err)
		}
	}
	for _, path := range [][2]string{{"folder", c.Folder}, {"profile", c.Profile}, {"executable", c.Executable}} {
		if strings.HasPrefix(path[1], "~") {
			d.Reject(path[0], errors.New("write ${HOME} in place of ~"))
		}
	}
	switch {
	case c.ReadOnly && c.Connect == "":
		o.Downloads = browser.DenyDownloads
	case c.Connect != "" && (c.ReadOnly || c.Folder == ""):
		o.Downloads = browser.LeaveDownloads
	}
	if c.Profile != "" {
		d.Claim("browser profile " + filepath.Clean(c.Profile))
	}
	if c.Connect != "" {
		c.checkConnect(d)
	}
	return o
}

func (c config) checkConnect(d *node.Decl) {
	if _, err := cdp.ParseAddress(c.Connect); err != nil {
		d.Reject("connect", err)
	}
	if c.Executable != "" || c.Profile != "" || c.Visible {
		d.Reject("connect", errors.New("it uses a browser that is already running, so leave out executable, profile and visible"))
	}
}

// complete adds what only a running node knows.
func (c config) complete(ctx context.Context, o browser.Options) (_ browser.Options, err error) {
	state, err := filepath.Abs(node.StateDir(ctx))
	if err != nil {
		return o, err
	}
	protected := append(slices.Clone(node.Protected(ctx)), state)
	if c.Profile != "" { // It holds the cookies.
		profile, err := filepath.Abs(c.Profile)
		if err != nil {
			return o, err
		}
		protected = append(protected, profile)
	}
	o.Reach.Protected, o.Staging, o.Log = protected, filepath.Join(state, "staging"), node.Log(ctx)
	o.Folder = files.Place(o.Folder, state, protected)
	if c.URL != "" {
		if o.URL, err = o.Reach.Check(c.URL); err != nil {
			return o, node.Errorf(node.Invalid, "url: %w", err)
		}
	}
	o.NextID, err = screen.IDs(ctx)
	return o, err
}
