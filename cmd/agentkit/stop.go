package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/dataflow/fleet"
	"agentkit/internal/home"
)

func stopVerb() *cobra.Command {
	return picksFlow(&cobra.Command{
		Use:   "stop",
		Short: "Stop the running flow in order, and wait until it has ended",
		Long: `Stop the running flow in order, and wait until it has ended.

On a hub it stops the flow on every machine, and names any that it could not
reach. On any other machine it ends the daemon, and the rest of the flow goes on.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flow, err := pickFlow(cmd)
			if err != nil {
				return errors.Join(err, leftRunning(cmd))
			}
			var outcome fleet.Outcome
			err = withClient(cmd.Context(), flow, connectWait, func(c *client.Client) (err error) {
				outcome, err = c.Stop(cmd.Context())
				return err
			})
			fields := map[string]any{"ok": true, "flow": flow.Name}
			if len(outcome.Unreachable) > 0 {
				fields["unreachable"] = outcome.Unreachable
			} else if err != nil {
				return err
			}
			if flow.AwaitEnd(cmd.Context()); err != nil {
				return failAbroad(cmd, fields, err)
			}
			return report(cmd, fields, flow.Name+": stopped")
		},
	})
}

// leftRunning names the machines that go on with no hub.
func leftRunning(cmd *cobra.Command) error {
	state, _ := home.Target(flowName(cmd)) // pickFlow has reported these errors
	machines, _ := fleet.Untended(state, flowName(cmd))
	if len(machines) == 0 {
		return nil
	}
	return fmt.Errorf("loops may still run on %s; run `agentkit stop` there, or start the hub and stop it", fleet.Mention(machines))
}
