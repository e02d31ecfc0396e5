package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"agentkit/core/client"
)

const browserFlow = `name: browsing
nodes:
  - {id: web, kind: browser, config: {executable: %q, width: %d, height: %d}}
`

// browserNode drives AgentKit's browser. Each call is a run of its own, through the flow's gate and journal.
type browserNode struct{ *flow }

func (l *lab) agentKit(executable string) tool {
	return tool{"AgentKit", regexp.MustCompile(`\b([a-z]+\d+)\b`), func(ctx context.Context, url string) (driver, error) {
		f, err := l.start(ctx, fmt.Sprintf(browserFlow, executable, viewWidth, viewHeight))
		if err != nil {
			return nil, err
		}
		if err := f.awaitRunning(ctx); err != nil {
			return nil, errors.Join(err, f.stop())
		}
		return loaded(ctx, browserNode{f}, url)
	}}
}

func (b browserNode) call(ctx context.Context, action string, args arguments, result any) error {
	params, err := json.Marshal(args)
	if err != nil {
		return err
	}
	outcome, err := b.client.Call(ctx, client.Call{Action: "web." + action, Arguments: client.Arguments{Params: params}, Timeout: patience}, nil)
	if err == nil && !outcome.OK {
		err = outcome.Error
	}
	if err != nil {
		return fmt.Errorf("%s: %w", action, err)
	}
	return json.Unmarshal(outcome.Result, result)
}

func (b browserNode) load(ctx context.Context, url string) error {
	return b.call(ctx, "navigate", arguments{"url": url}, new(struct{}))
}

func (b browserNode) look(ctx context.Context) (string, error) {
	var snapshot struct{ Text string }
	err := b.call(ctx, "snapshot", arguments{}, &snapshot)
	return snapshot.Text, err
}

// click returns what the click changed.
func (b browserNode) click(ctx context.Context, target arguments) (string, error) {
	var result struct{ Changes string }
	err := b.call(ctx, "click", arguments{"target": target}, &result)
	return result.Changes, err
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
		if err := b.call(ctx, "find", arguments{"target": arguments{s.key: s.value}, "limit": perCall, "offset": offset}, &found); err != nil {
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
