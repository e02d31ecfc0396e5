package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/client"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	"agentkit/internal/home"
	"agentkit/internal/suggest"
)

func inviteVerb() *cobra.Command {
	expires := duration(link.DefaultExpiry)
	var addresses []string
	verb := asksHub(&cobra.Command{
		Use:   "invite MACHINE",
		Short: "Print a token that lets one machine join the running hub, once",
		Args:  cobra.ExactArgs(1), ValidArgsFunction: completeFromFlow(listMachines),
	}, func(cmd *cobra.Command, _ home.Home, c *client.Client, args []string) error {
		invitation, err := c.Invite(cmd.Context(), client.Invite{Machine: args[0], Expiry: time.Duration(expires), Addresses: addresses})
		if err != nil {
			return err
		}
		if err := report(cmd, invitation, invitation.Token); err != nil || wantsJSON(cmd) {
			return err
		}
		fmt.Fprintf(os.Stderr, "On %s, within %s, run: agentkit daemon --join TOKEN\nIt will look for the hub at %s.\n",
			args[0], time.Duration(expires), strings.Join(invitation.Addresses, ", "))
		if known := listMachines(cmd.Context(), c, nil); !slices.Contains(known, args[0]) {
			fmt.Fprintf(os.Stderr, "The flow has no node on %q yet%s.\n", args[0], suggest.Hint(args[0], known))
		}
		if invitation.Replaces {
			fmt.Fprintf(os.Stderr, "The machine that is %q now will be cut off when the token is used.\n", args[0])
		}
		return nil
	})
	verb.Flags().Var(&expires, "expires", "how long the token lasts")
	verb.Flags().StringArrayVar(&addresses, "address", nil, "the `HOST:PORT` at which the machine reaches the hub, if not where it listens; may be repeated")
	return verb
}

func revokeVerb() *cobra.Command {
	return picksFlow(&cobra.Command{
		Use:   "revoke MACHINE",
		Short: "Cut a machine off for good, and void any token for it",
		Args:  cobra.ExactArgs(1), ValidArgsFunction: completeFromFlow(listMachines),
		RunE: func(cmd *cobra.Command, args []string) error {
			state, err := home.Target(flowName(cmd))
			if err != nil {
				return err
			}
			flow, err := state.Pick(flowName(cmd))
			if err == nil {
				err = withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error { return c.Revoke(cmd.Context(), args[0]) })
			} else if flowName(cmd) == "" && (errors.Is(err, home.ErrNotRunning) || errors.Is(err, home.ErrSeveral)) {
				err = core.Uninvited(link.Revoke(state, args[0]))
			}
			if err != nil {
				return err
			}
			return report(cmd, map[string]any{"ok": true, "machine": args[0]}, args[0]+": revoked")
		},
	})
}

// asksHub is asksFlow for a verb that needs a hub.
func asksHub(verb *cobra.Command, run func(cmd *cobra.Command, state home.Home, c *client.Client, args []string) error) *cobra.Command {
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		state, err := home.Target(flowName(cmd))
		if err != nil {
			return err
		}
		flow, err := state.Pick(flowName(cmd))
		if errors.Is(err, home.ErrNotRunning) {
			return fmt.Errorf("%w, and with --listen ADDR to make it a hub", err)
		} else if err != nil {
			return err
		}
		return withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error { return run(cmd, state, c, args) })
	}
	return picksFlow(verb)
}

// listMachines lists the machines other than the hub's, for a verb's first argument.
func listMachines(ctx context.Context, c *client.Client, args []string) (names []string) {
	status, _ := c.Status(ctx)
	for _, machine := range status.Machines {
		if len(args) == 0 && machine.Name != graph.Local {
			names = append(names, machine.Name)
		}
	}
	return names
}
