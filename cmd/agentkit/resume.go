package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"agentkit/core"
	"agentkit/core/client"
	"agentkit/dataflow/fleet"
	"agentkit/internal/home"
)

func resumeVerb() *cobra.Command {
	var machine string
	verb := picksFlow(&cobra.Command{
		Use:   "resume",
		Short: "Lift a halt",
		Long: `Lift a halt. An actuator waits for its next command, unless its input is timed out
or closed: then it goes to its on_fault value at once.

With several flows running, --flow must name one. With none, every saved halt is lifted.
A halt that was given on another machine stands until --machine names it, or resume is run there.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("machine") {
				return resumeMachine(cmd, machine)
			}
			state, running, idle, err := haltTargets(cmd)
			if err != nil {
				return err
			}
			if len(running) == 0 {
				err = errors.Join(core.Latch{Home: state}.Clear(), fleet.LiftStoredHalt(state),
					forEach(idle, func(flow home.Flow) error { return core.Latch{Home: state, Flow: &flow}.Clear() }))
				said := haltReport{text: nothingRuns(cmd) + "; the next start will not be halted"}
				return said.print(cmd, err)
			}
			flow, err := pickFlow(cmd)
			if err != nil {
				return err
			}
			said := haltReport{flows: running, text: "resumed"}
			return said.print(cmd, withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error {
				outcome, err := c.Resume(cmd.Context())
				said.add(outcome)
				return err
			}))
		},
	})
	verb.Flags().StringVar(&machine, "machine", "", "lift only the halt that was given on the machine with this `NAME`")
	return verb
}

func resumeMachine(cmd *cobra.Command, machine string) error {
	flow, err := pickFlow(cmd)
	if err != nil {
		return err
	}
	return withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error {
		if err := c.ResumeMachine(cmd.Context(), machine); err != nil {
			return err
		}
		status, err := c.Status(cmd.Context())
		if err != nil {
			return err
		}
		said := haltReport{halted: status.Halted, flows: []home.Flow{flow}, text: fmt.Sprintf("machine %q has no halt of its own now", machine)}
		if status.Halted {
			said.text += ", but the whole flow is halted until `agentkit resume`"
		}
		return said.print(cmd, nil)
	})
}
