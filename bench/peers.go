package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

// peers are the other browser tools, as installed from the lock file in bench/peers.
type peers struct {
	modules, executable string
	// dir is their home and holds their temporary files. It is kept between starts, with any code cache in it.
	dir string
}

func (l *lab) installPeers(ctx context.Context, executable string) ([]tool, error) {
	install := exec.CommandContext(ctx, "e2e/npm.sh", "bench/peers", "peers")
	install.Dir, install.Stderr = l.module, os.Stderr
	if err := install.Run(); err != nil {
		return nil, fmt.Errorf("install the peers, or leave them out with -alone: %w", err)
	}
	p := peers{modules: filepath.Join(l.module, ".cache", "npm", "peers", "node_modules"), executable: executable, dir: l.dir}
	// The package leaves this to its install script, which is not run since it may download.
	if err := os.Chmod(p.agentBrowserBinary(), 0o755); err != nil {
		return nil, fmt.Errorf("agent-browser has no program for this machine: %w", err)
	}
	bracketed := regexp.MustCompile(`\bref=(\w+)`)
	return []tool{
		{"Playwright MCP", bracketed, p.startPlaywright},
		{"chrome-devtools-mcp", regexp.MustCompile(`\buid=(\w+)`), p.startDevtools},
		{"agent-browser", bracketed, p.startAgentBrowser},
	}, nil
}

// command passes on nothing of the user's environment but PATH, so no setting, key or proxy reaches a peer.
func (p peers) command(settings []string, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = p.dir
	cmd.Env = slices.Concat(settings, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "TMPDIR=" + p.dir})
	return cmd
}

type arguments = map[string]any

// playwright drives Playwright MCP.
type playwright struct{ *mcpServer }

// startPlaywright drops the pause of 500 ms after an action, and the snapshot that an action would write to a file.
func (p peers) startPlaywright(ctx context.Context, url string) (driver, error) {
	server, err := startMCP(ctx, p.command(nil, "node", filepath.Join(p.modules, ".bin", "playwright-mcp"),
		"--headless", "--isolated", "--executable-path", p.executable, fmt.Sprintf("--viewport-size=%dx%d", viewWidth, viewHeight),
		"--timeout-settle=0", "--snapshot-mode=none", "--codegen=none", "--no-webmcp"))
	if err != nil {
		return nil, err
	}
	return loaded(ctx, playwright{server}, url)
}

func (p playwright) load(ctx context.Context, url string) error {
	_, err := p.use(ctx, "browser_navigate", arguments{"url": url})
	return err
}

func (p playwright) look(ctx context.Context) (string, error) {
	return p.use(ctx, "browser_snapshot", arguments{})
}

func (p playwright) clickAndLook(ctx context.Context, ref string) (string, error) {
	if _, err := p.use(ctx, "browser_click", arguments{"target": ref}); err != nil {
		return "", err
	}
	return p.look(ctx)
}

// devtools drives chrome-devtools-mcp.
type devtools struct{ *mcpServer }

// startDevtools switches off its usage statistics, its update check and its look-ups of field data.
func (p peers) startDevtools(ctx context.Context, url string) (driver, error) {
	settings := []string{"CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS=1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1", "CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY=1"}
	server, err := startMCP(ctx, p.command(settings, "node", filepath.Join(p.modules, ".bin", "chrome-devtools-mcp"),
		"--headless", "--isolated", "--executable-path", p.executable, fmt.Sprintf("--viewport=%dx%d", viewWidth, viewHeight),
		"--no-usage-statistics", "--no-performance-crux", "--no-source-maps", "--no-page-id-routing"))
	if err != nil {
		return nil, err
	}
	return loaded(ctx, devtools{server}, url)
}

func (d devtools) load(ctx context.Context, url string) error {
	_, err := d.use(ctx, "navigate_page", arguments{"url": url})
	return err
}

func (d devtools) look(ctx context.Context) (string, error) {
	return d.use(ctx, "take_snapshot", arguments{})
}

func (d devtools) clickAndLook(ctx context.Context, ref string) (string, error) {
	return d.use(ctx, "click", arguments{"uid": ref, "includeSnapshot": true})
}
