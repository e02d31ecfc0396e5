package main

import (
	"context"
	"io"
	"os"

	"agentkit/dataflow/node"
	pb "agentkit/proto/agentkit/v1"
)

type agentParams struct {
	Action string         `json:"action"`
	Params map[string]any `json:"params"`
	Text   string         `json:"text"`
}

// agent uses what a node can do only while it serves a call. Its changes leave a file named after their text.
var agent = node.Define("agent", "Acts for its caller.", func(d *node.Decl, _ node.None) node.Opener {
	relay := node.Action[agentParams, node.Value](d, "relay", node.Read, "Calls another action.").Concurrent()
	keep := node.Action[agentParams, *pb.Artifact](d, "keep", node.Read, "Stores text.")
	click := node.Action[agentParams, node.None](d, "click", node.Act, "Clicks text; paying is critical.")
	wipe := node.Action[agentParams, node.None](d, "wipe", node.Critical, "Cannot be undone.")

	return func(context.Context) (io.Closer, error) {
		relay.Serve(func(ctx context.Context, p agentParams) (node.Value, error) {
			return node.Call[node.Value](ctx, p.Action, p.Params)
		})
		keep.Serve(func(ctx context.Context, p agentParams) (*pb.Artifact, error) {
			return node.Store(ctx, "text/plain", []byte(p.Text))
		})
		touch := func(_ context.Context, p agentParams) (node.None, error) {
			return node.None{}, os.WriteFile(p.Text, nil, 0o600)
		}
		wipe.Serve(touch)
		click.Serve(func(ctx context.Context, p agentParams) (node.None, error) {
			if p.Text == "pay" {
				if err := node.Require(ctx, node.Critical, "button Pay now"); err != nil {
					return node.None{}, err
				}
			}
			return touch(ctx, p)
		})
		return nil, nil
	}
})
