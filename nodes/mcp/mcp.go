// Package mcp is the node kind that offers the accepted tools of an MCP server as actions.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"time"

	"agentkit/bridges/mcp"
	"agentkit/dataflow/node"
	"agentkit/internal/schema"
	"agentkit/nodes/internal/filled"
)

// storeTime is the time that a call has to store the files of its result.
const storeTime = 10 * time.Second

type arguments = map[string]json.RawMessage

// Kind declares the node.
var Kind = node.Define("mcp", "Offers the tools of an MCP server as actions, once you have accepted them.", func(d *node.Decl, c config) node.Opener {
	c.check(d)
	offers, err := c.offers()
	if err != nil {
		d.Reject("tools", err)
	}
	actions := make([]*node.Service[arguments, result], len(offers))
	for i, o := range offers {
		risk := map[string]node.Risk{"read": node.Read, "act": node.Act, "critical": node.Critical}[o.Risk]
		// A call may wait for a server that hangs, for its successor to start, and for that one's list.
		actions[i] = node.Action[arguments, result](d, o.Action, risk, o.summary()).
			Narrow(schema.Marshal(o.params)).Timeout(3*c.StartTimeout + o.timeout + storeTime).Concurrent()
		if o.repeatable {
			actions[i].Repeatable()
		}
	}

	return func(ctx context.Context) (io.Closer, error) {
		if len(offers) == 0 {
			node.Go(ctx, awaitReload)
			return nil, nil
		}
		options, err := c.options(filled.Secrets(ctx), node.Log(ctx))
		if err != nil {
			return nil, err
		}
		server, err := mcp.New(options)
		if err != nil {
			return nil, err
		}
		for i, o := range offers {
			actions[i].Serve(func(ctx context.Context, params arguments) (result, error) {
				answer, err := server.Call(ctx, o.Tool, params, o.timeout)
				if err != nil {
					return result{}, classify(ctx, err, o.repeatable || o.Risk == "read")
				}
				return resultOf(ctx, answer)
			})
		}
		node.Go(ctx, func(ctx context.Context) error {
			c.survey(ctx, server, offers)
			return nil
		})
		return server, nil
	}
})

// awaitReload keeps a node that has nothing to offer, and so its flow, from finishing.
func awaitReload(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-node.Stopping(ctx):
	}
	return nil
}

// survey starts the server ahead of the first call, and tells the owner what is in the way.
// A flow can wire its log to a model, so a tool that is not accepted is only counted.
func (c config) survey(ctx context.Context, server *mcp.Server, offers []Offer) {
	tools, err := server.Tools(ctx)
	if err != nil {
		if ctx.Err() == nil {
			node.Log(ctx).Warn(err.Error() + "; the next call tries again")
		}
		return
	}
	for _, o := range offers {
		if err := mcp.Verify(o.Tool, tools); err != nil {
			node.Log(ctx).Warn(fmt.Sprintf("%s: %v; %s", o.Action, err, howToAccept(ctx)))
		}
	}
	fresh := slices.DeleteFunc(tools, func(t mcp.Tool) bool {
		return !c.wants(t) || slices.ContainsFunc(offers, func(o Offer) bool { return o.Tool.Name == t.Name })
	})
	if len(fresh) > 0 {
		node.Log(ctx).Info(fmt.Sprintf("new tools that are not offered: %d; %s", len(fresh), howToAccept(ctx)))
	}
}

func howToAccept(ctx context.Context) string {
	return fmt.Sprintf("the owner can review that with `agentkit tools accept %s`, and then `agentkit reload`", node.ID(ctx))
}
