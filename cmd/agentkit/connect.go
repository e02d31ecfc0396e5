package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/internal/home"
)

const (
	connectWait = 10 * time.Second
	// completeWait keeps the Tab key from hanging on a flow that does not answer.
	completeWait = time.Second
)

// picksFlow gives a verb the --flow flag.
func picksFlow(verb *cobra.Command) *cobra.Command {
	verb.Flags().String("flow", "", "the `NAME` of the flow, when several run")
	// This fails only for a flag that does not exist.
	_ = verb.RegisterFlagCompletionFunc("flow", func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		return home.Names(runningFlows()), cobra.ShellCompDirectiveNoFileComp
	})
	if verb.ValidArgsFunction == nil {
		verb.ValidArgsFunction = cobra.NoFileCompletions
	}
	return verb
}

// runningFlows leaves out those of a state folder that cannot be read.
func runningFlows() (running []home.Flow) {
	homes, _ := home.All()
	for _, state := range homes {
		flows, _ := state.Running()
		running = append(running, flows...)
	}
	return running
}

func flowName(cmd *cobra.Command) string { return cmd.Flag("flow").Value.String() }

func pickFlow(cmd *cobra.Command) (home.Flow, error) {
	state, err := home.Target(flowName(cmd))
	if err != nil {
		return home.Flow{}, err
	}
	return state.Pick(flowName(cmd))
}

func withClient(ctx context.Context, flow home.Flow, patience time.Duration, use func(*client.Client) error) error {
	c, err := client.Open(ctx, flow, patience)
	if err != nil {
		return err
	}
	defer c.Close()
	return use(c)
}

// asksFlow makes a verb that works the running flow.
func asksFlow(verb *cobra.Command, run func(cmd *cobra.Command, c *client.Client, args []string) error) *cobra.Command {
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		flow, err := pickFlow(cmd)
		if err != nil {
			return err
		}
		return withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error { return run(cmd, c, args) })
	}
	return picksFlow(verb)
}

// completeFromFlow completes an argument with what the running flow offers, if one runs.
func completeFromFlow(list func(ctx context.Context, c *client.Client, args []string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, _ string) (words []string, directive cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completeWait)
		defer cancel()
		if flow, err := pickFlow(cmd); err == nil {
			_ = withClient(ctx, flow, completeWait, func(c *client.Client) error {
				words = list(ctx, c, args)
				return nil
			})
		}
		if len(args) > 0 {
			directive = cobra.ShellCompDirectiveNoSpace // what follows the first argument is key=
		}
		return words, directive | cobra.ShellCompDirectiveNoFileComp
	}
}

func listOutputs(ctx context.Context, c *client.Client, args []string) []string {
	if len(args) > 0 {
		return nil
	}
	outputs, _ := c.Outputs(ctx)
	return outputs
}
