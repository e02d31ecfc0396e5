package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"agentkit/bridges/browser/chromium"
)

// Every tool is asked for a viewport of this size.
const viewWidth, viewHeight = 1280, 720

// tool is one of the programs that the browser benchmark compares.
type tool struct {
	name string
	// ref picks a ref out of a line of the tool's snapshot.
	ref *regexp.Regexp
	// start runs the tool and its browser, with a fresh profile, and loads a page.
	start func(ctx context.Context, url string) (driver, error)
}

// driver is a kept connection to a running tool.
type driver interface {
	load(ctx context.Context, url string) error
	// look returns the default snapshot of the page.
	look(ctx context.Context) (string, error)
	// clickAndLook returns a snapshot from after the click, by the tool's quickest way.
	clickAndLook(ctx context.Context, ref string) (string, error)
	stop() error
}

// refreshRef finds the button that is to be clicked in a snapshot.
func (t tool) refreshRef(view string) (string, error) {
	for line := range strings.Lines(view) {
		if !strings.Contains(line, refreshName) {
			continue
		}
		if match := t.ref.FindStringSubmatch(line); match != nil {
			return match[1], nil
		}
	}
	return "", fmt.Errorf("the snapshot has no ref for %s:\n%.1000s", refreshName, view)
}

// launcher starts Chromium for every tool. Its resolver knows no host, so the browser can reach
// only the benchmark's site. The sandbox is off for all, as some tools would switch it off anyway.
const launcher = `#!/bin/sh
export HOME=%s
exec %s "$@" --no-sandbox --disable-background-networking --disable-component-update --disable-sync \
	--disable-domain-reliability --no-pings --no-proxy-server '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'
`

// writeLauncher returns the path of a script that runs the installed Chromium.
func (l *lab) writeLauncher() (string, error) {
	installed, err := chromium.Find("")
	if err != nil {
		return "", err
	}
	quote := func(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
	path := filepath.Join(l.dir, "chromium")
	return path, os.WriteFile(path, fmt.Appendf(nil, launcher, quote(l.dir), quote(installed)), 0o700)
}

// loaded returns a new driver once it has loaded its first page, and stops one that cannot.
func loaded(ctx context.Context, d driver, url string) (driver, error) {
	if err := d.load(ctx, url); err != nil {
		return nil, errors.Join(err, d.stop())
	}
	return d, nil
}
