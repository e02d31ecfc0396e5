package main

import (
	"errors"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/client"
	"agentkit/internal/home"
)

func resumeVerb() *cobra.Command {
	return picksFlow(&cobra.Command{
		Use:   "resume",
		Short: "Lift a halt",
		Long: `Lift a halt. An actuator waits for its next command, unless its input is timed out
or closed: then it goes to its on_fault value at once.

With several flows running, --flow must name one. With none, every saved halt is lifted.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			state, running, idle, err := haltTargets(cmd)
			if err != nil {
				return err
			}
			if len(running) == 0 {
				err = errors.Join(core.Latch{Home: state}.Clear(),
					forEach(idle, func(flow home.Flow) error { return core.Latch{Home: state, Flow: &flow}.Clear() }))
				return reportHalt(cmd, false, nil, nothingRuns(cmd)+"; the next start will not be halted", err)
			}
			flow, err := pickFlow(cmd)
			if err != nil {
				return err
			}
			err = withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error { return c.Resume(cmd.Context()) })
			return reportHalt(cmd, false, running, "resumed", err)
		},
	})
}
