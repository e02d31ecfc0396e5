package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// agentBrowser drives agent-browser over the socket that its command line uses to reach its daemon.
// Its documented interfaces, the command line and the MCP server, start a process for every call.
type agentBrowser struct {
	peers
	sockets string
	conn    net.Conn
	replies *json.Decoder
}

// agentBrowserBinary is the native program, which needs no Node.js.
func (p peers) agentBrowserBinary() string {
	return filepath.Join(p.modules, "agent-browser", "bin", "agent-browser-linux-"+strings.Replace(runtime.GOARCH, "amd64", "x64", 1))
}

func (p peers) startAgentBrowser(ctx context.Context, url string) (driver, error) {
	sockets, err := os.MkdirTemp(p.dir, "daemon-")
	if err != nil {
		return nil, err
	}
	a := &agentBrowser{peers: p, sockets: sockets}
	if err = a.run("open", url); err == nil {
		a.conn, err = new(net.Dialer).DialContext(ctx, "unix", filepath.Join(sockets, "default.sock"))
	}
	if err != nil {
		return nil, errors.Join(err, a.run("close"))
	}
	a.replies = json.NewDecoder(a.conn)
	return a, nil
}

// run uses the command line, with its online check of Chromium's version off.
// The idle timeout ends the daemon even if the benchmark is killed.
func (a *agentBrowser) run(args ...string) error {
	cmd := a.command([]string{
		"AGENT_BROWSER_NO_VERSION_CHECK=1", "AGENT_BROWSER_NO_WEBMCP=1", "AGENT_BROWSER_AUTOSAVE_INTERVAL_MS=0", "AGENT_BROWSER_IDLE_TIMEOUT_MS=600000",
		"AGENT_BROWSER_EXECUTABLE_PATH=" + a.executable, "AGENT_BROWSER_SOCKET_DIR=" + a.sockets,
	}, a.agentBrowserBinary(), args...)
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &output, &output, grace
	err := cmd.Start()
	if err == nil {
		err = awaitExit(cmd)
	}
	if err != nil {
		return fmt.Errorf("agent-browser %s: %w\n%s", args[0], err, &output)
	}
	return nil
}

// request returns the reply's snapshot, if it has one.
func (a *agentBrowser) request(ctx context.Context, action string, args arguments) (string, error) {
	defer closeIfLate(ctx, a.conn)()
	args["id"], args["action"] = "bench", action
	if err := json.NewEncoder(a.conn).Encode(args); err != nil {
		return "", fmt.Errorf("%s: %w", action, err)
	}
	var reply struct {
		Success bool
		Error   string
		Data    struct{ Snapshot string }
	}
	if err := a.replies.Decode(&reply); err != nil {
		return "", fmt.Errorf("%s: no reply: %w", action, err)
	}
	if !reply.Success {
		return "", fmt.Errorf("%s: %s", action, reply.Error)
	}
	return reply.Data.Snapshot, nil
}

func (a *agentBrowser) load(ctx context.Context, url string) error {
	_, err := a.request(ctx, "navigate", arguments{"url": url})
	return err
}

func (a *agentBrowser) look(ctx context.Context) (string, error) {
	return a.request(ctx, "snapshot", arguments{})
}

func (a *agentBrowser) clickAndLook(ctx context.Context, ref string) (string, error) {
	if _, err := a.request(ctx, "click", arguments{"selector": "@" + ref}); err != nil {
		return "", err
	}
	return a.look(ctx)
}

func (a *agentBrowser) stop() error {
	_ = a.conn.Close() // a late reply may have closed it
	return a.run("close")
}
