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

	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/internal/home"
)

func approvalsVerb() *cobra.Command {
	return picksFlow(&cobra.Command{
		Use:   "approvals",
		Short: "List the calls and questions that wait for you",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			picked, err := pickFlow(cmd)
			flows := []home.Flow{picked}
			if running := runningFlows(); len(running) > 1 && flowName(cmd) == "" {
				flows = running
			} else if err != nil {
				return err
			}
			return showApprovals(cmd, flows)
		},
	})
}

// showApprovals only warns of a flow that does not answer, if another does.
func showApprovals(cmd *cobra.Command, flows []home.Flow) error {
	waiting, rows := []gate.Approval{}, [][]string{{"ID", "LEFT", "WHAT"}}
	var failures []error
	for _, flow := range flows {
		err := withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error {
			found, err := c.Approvals(cmd.Context())
			for _, a := range found {
				what := a.String()
				if len(flows) > 1 {
					what = fmt.Sprintf("in %s: %s", flow.Name, what)
				}
				if a.Connection && a.Risk == "act" && !a.Repeat {
					what += "; --rest-of-run lasts while this client is connected"
				}
				waiting, rows = append(waiting, a), append(rows, []string{a.ID, time.Until(a.Expires).Round(time.Second).String(), what})
			}
			return err
		})
		if err != nil {
			failures = append(failures, err)
		}
	}
	if err := errors.Join(failures...); len(failures) == len(flows) {
		return err
	} else if err != nil {
		fmt.Fprintln(os.Stderr, "not every flow is listed:", err)
	}
	if len(waiting) == 0 {
		return report(cmd, waiting, "nothing is waiting")
	}
	return report(cmd, waiting, table("", rows))
}

func approveVerb() *cobra.Command {
	var restOfRun bool
	verb := decides(&cobra.Command{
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
	return decides(&cobra.Command{
		Use:               "deny ID",
		Short:             "Refuse a call or a question that waits",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeFromFlow(listApprovals),
	}, func(cmd *cobra.Command, c *client.Client, args []string) error {
		return decide(cmd, c, gate.Decision{ID: args[0]}, "denied")
	})
}

// decides makes a verb that works the flow in which its first argument waits, so that it needs no --flow.
func decides(verb *cobra.Command, run func(cmd *cobra.Command, c *client.Client, args []string) error) *cobra.Command {
	picked := asksFlow(verb, run).RunE
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		flows := runningFlows()
		if len(flows) < 2 || flowName(cmd) != "" {
			return picked(cmd, args)
		}
		flow, found := flowWaitingFor(cmd.Context(), flows, args[0])
		if !found {
			return badInput(fmt.Errorf("no approval %q is waiting in %s; it may have expired", args[0], strings.Join(home.Names(flows), ", ")))
		}
		return withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error { return run(cmd, c, args) })
	}
	return verb
}

// flowWaitingFor asks all flows at once, so that one which does not answer holds up nothing.
func flowWaitingFor(ctx context.Context, flows []home.Flow, id string) (home.Flow, bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers := make(chan *home.Flow, len(flows))
	for _, flow := range flows {
		go func() {
			var waiting []gate.Approval
			_ = withClient(ctx, flow, connectWait, func(c *client.Client) (err error) {
				waiting, err = c.Approvals(ctx)
				return err
			})
			if slices.ContainsFunc(waiting, func(a gate.Approval) bool { return a.ID == id }) {
				answers <- &flow
			} else {
				answers <- nil
			}
		}()
	}
	for range flows {
		if flow := <-answers; flow != nil {
			return *flow, true
		}
	}
	return home.Flow{}, false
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
