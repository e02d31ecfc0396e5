package main

import (
	"github.com/spf13/cobra"

	"agentkit/core/client"
)

func stopVerb() *cobra.Command {
	return picksFlow(&cobra.Command{
		Use:   "stop",
		Short: "Stop the running flow in order, and wait until it has ended",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flow, err := pickFlow(cmd)
			if err != nil {
				return err
			}
			err = withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error { return c.Stop(cmd.Context()) })
			if err != nil {
				return err
			}
			flow.AwaitEnd(cmd.Context())
			return report(cmd, map[string]any{"ok": true, "flow": flow.Name}, flow.Name+": stopped")
		},
	})
}
