package client

import (
	"context"

	"agentkit/dataflow/supervisor"
)

const methodReload = "reload"

// Reloaded is what a reload did.
type Reloaded struct {
	supervisor.Changes
	// Unreachable names the machines that get their nodes when they are next in reach.
	Unreachable []string `json:"unreachable,omitempty"`
	// Errors are the nodes and machines that did not come up with the new file.
	Errors []string `json:"errors,omitempty"`
}

// Reload implements [API]. It waits as long as the builds take.
func (c *Client) Reload(ctx context.Context) (Reloaded, error) {
	return exchange[Reloaded](ctx, c, methodReload, nil, nil)
}
