package main

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/core/mcp"
	"agentkit/core/token"
	"agentkit/internal/home"
)

func mcpVerb() *cobra.Command {
	own := ownFlow{family: "mcp"}
	var scope gate.Scope
	verb := &cobra.Command{
		Use:   "mcp",
		Short: "Offer a flow's actions to an MCP client on standard input and output",
		Long: `Offer a flow's actions to an MCP client on standard input and output.

The client starts this command. With -f or --with it has a flow of its own, which
ends with its input. Otherwise it serves the running flow, whenever one runs.`,
		Example: "  agentkit mcp --with browser --allow 'browser.*'\n  agentkit mcp --read-only",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := own.check(cmd); err != nil {
				return err
			}
			if err := token.CheckScope(scope); err != nil {
				return badInput(err)
			}
			out := reserveStdout()
			untilEnd, _, release := untilSignal(cmd.Context())
			defer release()
			ctx, hangUp := context.WithCancel(untilEnd)
			defer hangUp()
			serve := func(find mcp.Finder) error { return mcp.Serve(ctx, find, scope, os.Stdin, out) }
			if own.wanted() {
				return serveOwnFlow(ctx, &own, serve, hangUp)
			}
			flow := &follower{name: flowName(cmd)}
			defer flow.close()
			return serve(flow.find)
		},
	}
	own.addFlags(verb)
	verb.Flags().BoolVar(&scope.ReadOnly, "read-only", false, "offer only actions that read, and no halt")
	verb.Flags().StringArrayVar(&scope.Globs, "scope", nil, "offer only the node.action and node.output names that match this `GLOB`; may be repeated")
	return picksFlow(verb)
}

// reserveStdout returns standard output, and sends whatever else would print there to standard
// error. A client that closes either no longer ends the process before its flow is stopped.
func reserveStdout() io.Writer {
	out := os.Stdout
	os.Stdout = os.Stderr
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return out
}

// serveOwnFlow ends with the client, or when the flow is stopped. If the flow fails, the
// client is still answered, since a tool's error is the one place where its user will see why.
func serveOwnFlow(ctx context.Context, own *ownFlow, serve func(mcp.Finder) error, hangUp func()) error {
	var flowErr, serveErr error
	over, served, serving := make(chan struct{}), make(chan struct{}), false
	flowErr = own.run(ctx, func(_ context.Context, running *core.Core, _ home.Flow) error {
		serving = true
		go func() {
			defer close(served)
			serveErr = serve(func(context.Context) (client.Host, error) {
				select {
				case <-running.Ended():
					<-over
					return nil, catalog.Errorf(catalog.Fatal, "%v; start this MCP server again", cmp.Or(flowErr, errors.New("the flow has ended")))
				default:
					return running.API(), nil
				}
			})
		}()
		select {
		case <-served:
		case <-running.Ended():
		}
		return nil
	})
	if close(over); !serving {
		return flowErr
	} else if flowErr == nil {
		hangUp()
	}
	<-served
	return cmp.Or(flowErr, serveErr)
}
