package main

import (
	"errors"
	"fmt"
	"strings"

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
			t, err := haltTargets(cmd)
			if err != nil {
				return err
			}
			if len(t.running) > 0 {
				return resumeFlow(cmd, t)
			}
			for _, state := range t.homes {
				err = errors.Join(err, core.Latch{Home: state}.Clear(), fleet.LiftStoredHalt(state))
			}
			err = errors.Join(err, forEach(t.idle, func(flow home.Flow) error { return latchOf(flow).Clear() }))
			if t.barred != nil {
				err = errors.Join(err, fmt.Errorf("only your own flows are resumed: %w", t.barred))
			}
			said := haltReport{text: nothingRuns(cmd) + "; the next start will not be halted"}
			return said.print(cmd, err)
		},
	})
	verb.Flags().StringVar(&machine, "machine", "", "lift only the halt that was given on the machine with this `NAME`")
	return verb
}

// resumeFlow lifts the halt of the one running flow that is meant.
func resumeFlow(cmd *cobra.Command, t targets) error {
	if len(t.running) > 1 && flowName(cmd) == "" {
		return fmt.Errorf("several flows are running (%s); %w", strings.Join(home.Names(t.running), ", "), home.ErrSeveral)
	}
	flow := t.running[0]
	said := haltReport{flows: t.running[:1], text: "resumed"}
	if len(t.running) > 1 {
		said.text += fmt.Sprintf("\nthe service's flow of that name is left as it is; AGENTKIT_HOME=%s reaches it", home.Service)
	}
	err := withClient(cmd.Context(), flow, connectWait, func(c *client.Client) error {
		outcome, err := c.Resume(cmd.Context())
		said.add(outcome)
		return err
	})
	if own := t.homes[0]; err == nil && own != flow.Home() {
		err = core.Latch{Home: own}.Clear() // the same halt set it
	}
	return said.print(cmd, err)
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
