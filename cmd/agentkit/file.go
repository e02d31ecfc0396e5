package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentkit/dataflow/graph"
	"agentkit/nodes"
)

const defaultFile = "dataflow.yml"

// takesFile makes a verb take one optional dataflow file.
func takesFile(verb *cobra.Command, run func(cmd *cobra.Command, file string) error) *cobra.Command {
	verb.Use += " [FILE]"
	verb.Args = cobra.MaximumNArgs(1)
	verb.ValidArgsFunction = cobra.FixedCompletions([]string{"yml", "yaml"}, cobra.ShellCompDirectiveFilterFileExt)
	verb.RunE = func(cmd *cobra.Command, args []string) error {
		return run(cmd, append(args, defaultFile)[0])
	}
	return verb
}

func builtInKinds() graph.Kinds {
	kinds := graph.Kinds{}
	for _, kind := range nodes.All() {
		kinds[kind.Name()] = kind.Describe
	}
	return kinds
}

// loadFlow reads a file, and shows its warnings.
func loadFlow(file string, needed ...string) (*graph.Flow, error) {
	return loadFlowFor(false, file, needed...)
}

// readerFor returns what reads a file for this machine, or for the simulated board.
func readerFor(sim bool, needed ...string) func(file string) (*graph.Flow, graph.Problems) {
	return func(file string) (*graph.Flow, graph.Problems) {
		return graph.LoadWith(nodes.Overlap(sim), file, builtInKinds(), needed...)
	}
}

// loadFlowFor is loadFlow for this machine, or for the simulated board.
func loadFlowFor(sim bool, file string, needed ...string) (*graph.Flow, error) {
	flow, problems := readerFor(sim, needed...)(file)
	if problems.Failed() {
		return nil, problems
	}
	for _, warning := range problems {
		fmt.Fprintln(os.Stderr, warning)
	}
	return flow, nil
}
