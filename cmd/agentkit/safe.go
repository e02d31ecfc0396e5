package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentkit/core/daemon"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
	"agentkit/internal/secret"
	"agentkit/internal/service"
	"agentkit/nodes"
)

func safeVerb() *cobra.Command {
	var sim bool
	verb := takesFile(&cobra.Command{
		Use:   "safe",
		Short: "Drive a flow's actuators to their safe values, with nothing running",
		Long: `Drive a flow's actuators to their safe values, with nothing running.

It acts only on this machine. Without FILE, one that has run a daemon uses its stored part of the flow.`,
	}, func(cmd *cobra.Command, file string) error {
		// Real hardware is made safe even where there is no state folder.
		state, noState := home.Find()
		if cmd.Flags().NArg() == 0 {
			if served, err := enterServiceDaemon(file); err != nil {
				return err
			} else if served {
				state, noState = home.Service, nil
			}
		}
		flow, problems, err := salvage(state, noState == nil && cmd.Flags().NArg() == 0, file, sim)
		if err != nil {
			return err
		}
		if problems.Failed() && len(flow.Nodes) == 0 {
			return problems
		}
		if holder, err := home.Target(flow.Name); err == nil && (holder == state || !sim) && holder.Flow(flow.Name).Running() {
			return fmt.Errorf("flow %q is running and holds its hardware; use `agentkit halt` or `agentkit stop`", flow.Name)
		}
		simDir := ""
		if sim {
			if noState != nil {
				return noState
			}
			simDir = state.Sim()
		}

		if sim && flow.Here == graph.Local && flow.SimulatedHere(simDir) {
			flow = flow.OnOneMachine()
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
			text = "the flow has no actuator that can be started from here\n"
		}
		result := map[string]any{"nodes": results}
		if others := flow.Machines(); flow.Here == graph.Local && len(others) > 0 {
			result["other_machines"] = others
			text += fmt.Sprintf("nothing was done on %s: run `agentkit safe` there\n", fleet.Mention(others))
		}
		if problems.Failed() {
			fmt.Fprintln(os.Stderr, problems)
			failures = errors.Join(failures, badInput(errors.New("the file has mistakes, so only the nodes listed were tried")))
		}
		result["ok"] = failures == nil
		return errors.Join(report(cmd, result, text), failures)
	})
	verb.Flags().BoolVar(&sim, "sim", false, "use the simulated board in place of all hardware")
	return verb
}

// salvage returns what can be used of the file or, if none was named, of a daemon's stored part.
func salvage(state home.Home, preferPart bool, file string, sim bool) (*graph.Flow, graph.Problems, error) {
	if preferPart {
		stored, err := fleet.LoadAssignment(state)
		_, notJoined := link.Open(state)
		_, noFile := os.Stat(file)
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("%w; give the FILE of a flow that has this machine's actuators", err)
		case stored != nil && stored.Simulated && !sim:
			return nil, nil, badInput(errors.New("the stored part ran on the simulated board; add --sim, or give a FILE"))
		case stored != nil:
			if noFile == nil {
				fmt.Fprintf(os.Stderr, "agentkit: using this machine's stored part of flow %q; `agentkit safe %s` uses that file\n", stored.Part.Flow, file)
			}
			flow, problems := graph.SalvagePart(stored.Part, builtInKinds(), daemon.Site(state, stored.Programs, nodes.Overlap(sim)))
			return flow, problems, nil
		case notJoined == nil && noFile != nil:
			return &graph.Flow{Here: graph.Local}, nil, nil // a daemon that has had no part has driven nothing
		}
	}
	flow, problems := graph.Salvage(file, builtInKinds())
	return flow, problems, nil
}

// enterServiceDaemon reports whether the service is a daemon, whose stored part is then meant. That
// names programs to run and is not root's to trust, so root becomes the service's user.
func enterServiceDaemon(file string) (bool, error) {
	target, err := home.Target("")
	if target != home.Service {
		return false, nil
	}
	if err != nil {
		if _, noFile := os.Stat(file); noFile == nil {
			return false, nil
		}
		return false, err
	}
	if _, err := link.Open(target); errors.Is(err, link.ErrNotJoined) {
		return false, nil
	}
	return true, service.DropRoot()
}
