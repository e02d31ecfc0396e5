package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
	"agentkit/internal/secret"
)

func safeVerb() *cobra.Command {
	var sim bool
	verb := takesFile(&cobra.Command{
		Use:   "safe",
		Short: "Drive a flow's actuators to their safe values, with nothing running",
	}, func(cmd *cobra.Command, file string) error {
		flow, problems := graph.Salvage(file, builtInKinds())
		if problems.Failed() && len(flow.Nodes) == 0 {
			return problems
		}
		// Real hardware is made safe even where there is no state folder.
		state, err := home.Find()
		if err == nil && state.Flow(flow.Name).Running() {
			return fmt.Errorf("flow %q is running and holds its hardware; use `agentkit halt` or `agentkit stop`", flow.Name)
		}
		simDir := ""
		if sim {
			if err != nil {
				return err
			}
			simDir = state.Sim()
		}

		results, text, failures := supervisor.MakeSafe(cmd.Context(), flow, simDir, secret.Open(state.Secrets())), "", error(nil)
		for _, result := range results {
			if result.Safe {
				text += result.Node + ": safe\n"
			} else {
				text += result.Node + ": NOT SAFE\n"
				failures = errors.Join(failures, fmt.Errorf("node %q: %s", result.Node, result.Error))
			}
		}
		if len(results) == 0 {
			text = "the flow has no actuator that can be started from here"
		}
		if problems.Failed() {
			fmt.Fprintln(os.Stderr, problems)
			failures = errors.Join(failures, badInput(errors.New("the file has mistakes, so only the nodes listed were tried")))
		}
		return errors.Join(report(cmd, map[string]any{"ok": failures == nil, "nodes": results}, text), failures)
	})
	verb.Flags().BoolVar(&sim, "sim", false, "use the simulated board in place of all hardware")
	return verb
}
