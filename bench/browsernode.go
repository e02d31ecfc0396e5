package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"

	"agentkit/core/client"
	"agentkit/dataflow/supervisor"
)

const browserFlow = `name: browsing
nodes:
  - {id: web, kind: browser, config: {executable: %q, width: %d, height: %d}}
`

// browserNode drives AgentKit's browser. Each call is a run of its own, through the flow's gate and journal.
type browserNode struct{ wayIn }

// wayIn is a kept connection to a flow.
type wayIn interface {
	// call decodes the result of an action of the browser. It returns the text that a model would be given, if there is one.
	call(ctx context.Context, action string, args arguments, result any) (string, error)
	// check fails if the node has failed or started again.
	check(ctx context.Context) error
	stop() error
}

var ownRef = regexp.MustCompile(`\b([a-z]+\d+)\b`)

// agentKitByMCP starts the command that an assistant would, with a new state folder.
func (l *lab) agentKitByMCP(executable string) tool {
	return tool{"AgentKit through MCP", ownRef, func(ctx context.Context, url string) (driver, error) {
		dir, file, err := l.writeFlow(fmt.Sprintf(browserFlow, executable, viewWidth, viewHeight))
		if err != nil {
			return nil, err
		}
		cmd := exec.Command(l.binary, "mcp", "-f", file, "--allow", "web.*")
		cmd.Env = append(os.Environ(), "AGENTKIT_HOME="+dir)
		server, err := startMCP(ctx, cmd)
		if err != nil {
			return nil, err
		}
		return loaded(ctx, browserNode{byMCP{server}}, url)
	}}
}

type byMCP struct{ *mcpServer }

func (m byMCP) call(ctx context.Context, action string, args arguments, result any) (string, error) {
	if action == "navigate" {
		action = "web_navigate" // screens share the others
	}
	outcome := struct {
		OK     bool
		Result any
	}{Result: result}
	text, err := m.useStructured(ctx, action, args, &outcome)
	if err == nil && !outcome.OK {
		err = errors.New(text)
	}
	return text, err
}

func (m byMCP) check(ctx context.Context) error {
	var status supervisor.Status
	_, err := m.useStructured(ctx, "inspect", arguments{}, &status)
	return errors.Join(err, allWell(status.Nodes))
}

// agentKitByClient uses the connection that the command line does.
func (l *lab) agentKitByClient(executable string) tool {
	return tool{"AgentKit through core/client", ownRef, func(ctx context.Context, url string) (driver, error) {
		f, err := l.start(ctx, fmt.Sprintf(browserFlow, executable, viewWidth, viewHeight))
		if err != nil {
			return nil, err
		}
		if err := f.awaitRunning(ctx); err != nil {
			return nil, errors.Join(err, f.stop())
		}
		return loaded(ctx, browserNode{byClient{f}}, url)
	}}
}

type byClient struct{ *flow }

func (c byClient) call(ctx context.Context, action string, args arguments, result any) (string, error) {
	params, err := json.Marshal(args)
	if err != nil {
		return "", err
	}
	outcome, err := c.client.Call(ctx, client.Call{Action: "web." + action, Arguments: client.Arguments{Params: params}, Timeout: patience}, nil)
	if err == nil && !outcome.OK {
		err = outcome.Error
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", action, err)
	}
	return "", json.Unmarshal(outcome.Result, result)
}

func (c byClient) check(ctx context.Context) error {
	_, err := c.healthy(ctx)
	return err
}

func (b browserNode) load(ctx context.Context, url string) error {
	_, err := b.call(ctx, "navigate", arguments{"url": url}, new(struct{}))
	return err
}

func (b browserNode) look(ctx context.Context) (string, error) {
	var snapshot struct{ Text string }
	text, err := b.call(ctx, "snapshot", arguments{}, &snapshot)
	return cmp.Or(text, snapshot.Text), err
}

// click returns what the click changed.
func (b browserNode) click(ctx context.Context, target arguments) (string, error) {
	var result struct{ Changes string }
	text, err := b.call(ctx, "click", arguments{"target": target}, &result)
	return cmp.Or(text, result.Changes), err
}

func (b browserNode) clickAndLook(ctx context.Context, ref string) (string, error) {
	if _, err := b.click(ctx, arguments{"ref": ref}); err != nil {
		return "", err
	}
	return b.look(ctx)
}

// count pages through a locator's matches, and returns how many different elements it was given.
func (b browserNode) count(ctx context.Context, s stock) (int, error) {
	const perCall = 200
	refs := map[string]bool{}
	for offset := 0; ; {
		var found struct {
			Elements []struct{ Ref string }
			Count    int
		}
		if _, err := b.call(ctx, "find", arguments{"target": arguments{s.key: s.value}, "limit": perCall, "offset": offset}, &found); err != nil {
			return 0, err
		}
		for _, element := range found.Elements {
			refs[element.Ref] = true
		}
		if offset += len(found.Elements); len(found.Elements) == 0 || offset >= found.Count {
			return len(refs), nil
		}
	}
}
