package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/internal/home"
)

// followWait is how long a request waits for a flow that is starting.
const followWait = 3 * time.Second

// follower stays with the running flow across its restarts.
type follower struct {
	// name is that of --flow.
	name string

	mu     sync.Mutex
	client *client.Client
	// last is the flow that was reached last, and others those that ran beside it, which never take its place.
	last   home.Flow
	others []home.Flow
}

func (f *follower) find(ctx context.Context) (client.Host, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.client != nil {
		select {
		case <-f.client.Ended():
			f.client, f.others = nil, runningFlows()
		default:
			return f.client, nil
		}
	}
	flow, err := f.pick()
	if err == nil {
		f.client, err = client.Open(ctx, flow, followWait)
	}
	if errors.Is(err, home.ErrSeveral) {
		return nil, catalog.Errorf(catalog.Transient, "%v among the arguments of this MCP server", err)
	} else if err != nil {
		return nil, catalog.Errorf(catalog.Transient, "%v. That is for the owner to do; this connection then works again by itself", err)
	}
	f.last = flow
	return f.client, nil
}

// pick never chooses, unasked, a flow that another `agentkit mcp --with` has started for its own client.
func (f *follower) pick() (home.Flow, error) {
	if f.last.Name != "" && f.last.Running() {
		return f.last, nil
	}
	state, err := home.Target(f.name)
	if err != nil {
		return home.Flow{}, err
	} else if f.name != "" {
		return state.Pick(f.name)
	}
	flows := slices.DeleteFunc(runningFlows(), func(flow home.Flow) bool { return slices.Contains(f.others, flow) || flow.Private() })
	if len(flows) > 1 { // the user's own come before the service's
		first := flows[0].Home()
		flows = slices.DeleteFunc(flows, func(flow home.Flow) bool { return flow.Home() != first })
	}
	switch {
	case len(flows) == 1:
		return flows[0], nil
	case f.last.Name != "":
		return home.Flow{}, fmt.Errorf("flow %q has ended; start it again with `agentkit run`", f.last.Name)
	case len(flows) == 0:
		return home.Flow{}, fmt.Errorf("no flow is running for this client in %s; %w", state, home.ErrNotRunning)
	}
	return home.Flow{}, fmt.Errorf("several flows are running (%s); %w", strings.Join(home.Names(flows), ", "), home.ErrSeveral)
}

func (f *follower) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.client != nil {
		f.client.Close()
	}
}
