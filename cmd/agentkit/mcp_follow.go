package main

import (
	"context"
	"fmt"
	"slices"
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
	if err != nil {
		return nil, catalog.Errorf(catalog.Transient, "%v. That is for the owner to do; this connection then works again by itself", err)
	}
	f.last = flow
	return f.client, nil
}

func (f *follower) pick() (home.Flow, error) {
	if f.last.Name != "" && f.last.Running() {
		return f.last, nil
	}
	state, err := home.Target(f.name)
	if err != nil {
		return home.Flow{}, err
	}
	flow, err := state.Pick(f.name)
	if f.last.Name != "" && (err != nil || slices.Contains(f.others, flow)) {
		err = fmt.Errorf("flow %q has ended; start it again with `agentkit run`", f.last.Name)
	}
	return flow, err
}

func (f *follower) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.client != nil {
		f.client.Close()
	}
}
