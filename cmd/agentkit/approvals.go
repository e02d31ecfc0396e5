package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/core/gate"
)

func approvalsVerb() *cobra.Command {
	return asksFlow(&cobra.Command{
		Use:   "approvals",
		Short: "List the calls and questions that wait for you",
		Args:  cobra.NoArgs,
	}, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		waiting, err := c.Approvals(cmd.Context())
		if err != nil {
			return err
		}
		if len(waiting) == 0 {
			return report(cmd, waiting, "nothing is waiting")
		}
		rows := [][]string{{"ID", "LEFT", "WHAT"}}
		for _, a := range waiting {
			what := a.String()
			if a.Connection && a.Risk == "act" && !a.Repeat {
				what += "; --rest-of-run lasts while this client is connected"
			}
			rows = append(rows, []string{a.ID, time.Until(a.Expires).Round(time.Second).String(), what})
		}
		return report(cmd, waiting, table("", rows))
	})
}

func approveVerb() *cobra.Command {
	var restOfRun bool
	verb := asksFlow(&cobra.Command{
		Use:               "approve ID [ANSWER]",
		Short:             "Allow a call that waits, or answer a question",
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: completeFromFlow(listApprovals),
	}, func(cmd *cobra.Command, c *client.Client, args []string) error {
		return decide(cmd, c, gate.Decision{ID: args[0], Approve: true, RestOfRun: restOfRun, Answer: append(args, "")[1]}, "approved")
	})
	verb.Flags().BoolVar(&restOfRun, "rest-of-run", false, "also allow this action, unless it is critical, for the rest of its run, or of an MCP client's connection")
	return verb
}

func denyVerb() *cobra.Command {
	return asksFlow(&cobra.Command{
		Use:               "deny ID",
		Short:             "Refuse a call or a question that waits",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFromFlow(listApprovals),
	}, func(cmd *cobra.Command, c *client.Client, args []string) error {
		return decide(cmd, c, gate.Decision{ID: args[0]}, "denied")
	})
}

func decide(cmd *cobra.Command, c *client.Client, d gate.Decision, done string) error {
	d.By = decider("by agentkit " + cmd.Name())
	if err := c.Decide(cmd.Context(), d); err != nil {
		return err
	}
	return report(cmd, map[string]any{"ok": true, "id": d.ID, "approved": d.Approve}, fmt.Sprintf("%s: %s", d.ID, done))
}

func listApprovals(ctx context.Context, c *client.Client, args []string) (words []string) {
	if len(args) > 0 {
		return nil
	}
	waiting, _ := c.Approvals(ctx)
	for _, a := range waiting {
		words = append(words, cobra.CompletionWithDesc(a.ID, a.String()))
	}
	return words
}
