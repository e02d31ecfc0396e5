package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"agentkit/dataflow/graph"
	"agentkit/internal/home"
	"agentkit/internal/secret"
	"agentkit/internal/suggest"
	"agentkit/internal/terminal"
	"agentkit/nodes/mcp"
)

func toolsVerb() *cobra.Command {
	verb := &cobra.Command{
		Use:   "tools",
		Short: "Accept the tools of another MCP server",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	accept := toolsAcceptVerb()
	explainArgs(accept)
	verb.AddCommand(accept)
	return verb
}

// acceptance is one use of `tools accept`.
type acceptance struct {
	file, url   string
	yes, dryRun bool
}

func toolsAcceptVerb() *cobra.Command {
	var a acceptance
	verb := &cobra.Command{
		Use:   "accept NODE [-- COMMAND ...]",
		Short: "Show what is new or changed in an mcp node's tools, and accept it",
		Long: `Show what is new or changed in an mcp node's tools, and accept it.

It asks the node's server, and writes the lock file beside the dataflow file. For a server
that only another machine can reach, give a way to it: -- ssh HOST PROGRAM, or --url.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.run(cmd, args[0], nil)
			}
			if cmd.ArgsLenAtDash() != 1 || a.url != "" {
				return badInput(errors.New("name one node, and then at most one of --url and -- COMMAND"))
			}
			return a.run(cmd, args[0], args[1:])
		},
	}
	verb.Flags().StringVarP(&a.file, "file", "f", defaultFile, "the dataflow `FILE`")
	verb.Flags().BoolVarP(&a.yes, "yes", "y", false, "accept without asking")
	verb.Flags().BoolVarP(&a.dryRun, "dry-run", "n", false, "only show it")
	verb.Flags().StringVar(&a.url, "url", "", "reach the server at `URL`, with the node's token")
	verb.MarkFlagsMutuallyExclusive("yes", "dry-run")
	return verb
}

func (a acceptance) run(cmd *cobra.Command, id string, command []string) error {
	flow, problems := graph.LoadUnlocked(a.file, builtInKinds())
	if problems.Failed() {
		return problems
	}
	n, err := mcpNode(flow, id)
	if err != nil {
		return badInput(err)
	}
	path := graph.LockFile(flow.File)
	lock, err := graph.ReadLock(path)
	if err != nil {
		return badInput(err)
	}
	offers, err := a.ask(cmd.Context(), n, command)
	if err != nil {
		return fmt.Errorf("node %q: %w", id, err)
	}
	var before, now mcp.Accepted
	if json.Unmarshal(lock.Nodes[id], &before) != nil {
		before.Tools = nil // so all of it is shown
	}
	for _, o := range offers {
		now.Tools = append(now.Tools, o.Tool)
	}
	if err := lock.Set(id, now); err != nil {
		return badInput(fmt.Errorf("node %q: %w; choose fewer tools with only", id, err))
	}

	changes := compareTools(id, before, offers)
	changes.Lock = graph.LockFile(a.file)
	if changes.none() && before.Tools != nil {
		changes.Accepted = true
		return report(cmd, changes, fmt.Sprintf("%s: all %d tools are as you accepted them", id, len(offers)))
	}
	if len(offers) == 0 {
		return fmt.Errorf("node %q: its server has no tools", id)
	}
	if a.dryRun {
		return report(cmd, changes, changes.text)
	}
	shown := changes.text
	if !a.yes {
		if fmt.Fprint(os.Stderr, shown); !terminal.Attended() {
			return errors.New("nothing was accepted: there is no terminal to ask at, so read the above and add --yes")
		}
		if shown = ""; !confirms(cmd, "A model will read these texts. Accept them? [y]es, [N]o:") {
			return errors.New("nothing was accepted")
		}
	}
	if err := saveLock(path, id, now); err != nil {
		return err
	}
	changes.Accepted = true
	return report(cmd, changes, shown+fmt.Sprintf("accepted in %s; a running flow takes that up with `agentkit reload`", changes.Lock))
}

func mcpNode(flow *graph.Flow, id string) (*graph.Node, error) {
	var ids []string
	for _, n := range flow.Nodes {
		if n.Kind == mcp.Kind.Name() && n.ID == id {
			return n, nil
		} else if n.Kind == mcp.Kind.Name() {
			ids = append(ids, n.ID)
		}
	}
	return nil, fmt.Errorf("%s has no node %.80q of kind mcp%s", flow.File, id, suggest.Hint(id, ids))
}

// ask reaches the server as the node would. Its errors are fit for a terminal.
func (a acceptance) ask(ctx context.Context, n *graph.Node, command []string) ([]mcp.Offer, error) {
	state, err := home.Find()
	if err != nil {
		return nil, err
	}
	secrets := secret.Open(state.Secrets())
	for name, text := range n.Env {
		if err := os.Setenv(name, text); err != nil {
			return nil, err
		}
	}
	// The terminal's signals do not reach the server, so they must not end this process before it.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	offers, err := mcp.Review{
		Config: cmp.Or(n.Setup.GetConfig(), "{}"), Dir: n.Dir, Remote: n.Remote, Command: command, URL: a.url,
		Secrets: secrets.Lookup, Log: slog.New(serverLines{slog.DiscardHandler, secrets}),
	}.Offers(ctx)
	if errors.Is(err, mcp.ErrElsewhere) {
		return nil, badInput(fmt.Errorf("%w, %q; give a way to it, such as `-- ssh %s PROGRAM`, or --url", err, n.Machine, n.Machine))
	} else if err != nil {
		return nil, errors.New(visibleLine(secrets.Mask(err.Error())))
	}
	return offers, nil
}

// serverLines shows what a server prints.
type serverLines struct {
	slog.Handler
	secrets *secret.Store
}

func (serverLines) Enabled(context.Context, slog.Level) bool { return true }

func (s serverLines) Handle(_ context.Context, record slog.Record) error {
	_, err := fmt.Fprintln(os.Stderr, "server:", visibleLine(s.secrets.Mask(record.Message)))
	return err
}

// saveLock reads the file again, since another node's tools may have been accepted while the owner read.
func saveLock(path, id string, accepted mcp.Accepted) error {
	lock, err := graph.ReadLock(path)
	if err == nil {
		err = lock.Set(id, accepted)
	}
	if err != nil {
		return err
	}
	return lock.Write(path)
}
