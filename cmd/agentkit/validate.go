package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"agentkit/dataflow/graph"
	"agentkit/nodes"
)

func validateVerb() *cobra.Command {
	return takesFile(&cobra.Command{
		Use:   "validate",
		Short: "Report every mistake in a dataflow file, without running anything",
	}, func(cmd *cobra.Command, file string) error {
		flow, problems := graph.LoadWith(nodes.Overlap(false), file, builtInKinds())
		result := struct {
			OK       bool           `json:"ok"`
			Problems graph.Problems `json:"problems"`
			// Unchecked are programs, whose ports are known only once they run.
			Unchecked []string `json:"unchecked"`
			// Machines are those other than the hub's.
			Machines []string `json:"machines,omitempty"`
		}{OK: !problems.Failed(), Problems: append(graph.Problems{}, problems...), Unchecked: []string{}}
		if !result.OK && !wantsJSON(cmd) {
			return problems
		}
		if !result.OK {
			if err := printJSON(result); err != nil {
				return err
			}
			return reported{badInput(problems)}
		}

		text := fmt.Sprintf("%s: ok, %s", file, plural(len(flow.Nodes), "node"))
		for _, node := range flow.Nodes {
			if node.Declared == nil {
				result.Unchecked = append(result.Unchecked, node.ID)
				text += fmt.Sprintf("\nnode %q is unchecked: a program declares its ports when it starts", node.ID)
			}
		}
		result.Machines = flow.Machines()
		for _, machine := range result.Machines {
			text += fmt.Sprintf("\nmachine %q checks its own programs, folders and hardware when it gets its nodes", machine)
		}
		if len(problems) > 0 && !wantsJSON(cmd) {
			fmt.Fprintln(os.Stderr, problems)
		}
		return report(cmd, result, text)
	})
}
