package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/dataflow/supervisor"
)

func statusVerb() *cobra.Command {
	return asksFlow(&cobra.Command{
		Use:   "status",
		Short: "Show each node's state, restarts and dropped messages",
		Args:  cobra.NoArgs,
	}, func(cmd *cobra.Command, c *client.Client, _ []string) error {
		status, err := c.Status(cmd.Context())
		if err != nil {
			return err
		}
		return report(cmd, status, formatStatus(status))
	})
}

func formatStatus(status supervisor.Status) string {
	title := status.Name
	if status.Simulated {
		title += " (simulated board)"
	}
	if status.Halted {
		title += ": HALTED until `agentkit resume`"
	}
	rows := [][]string{{"NODE", "KIND", "STATE", "PID", "RESTARTS", "DROPPED"}}
	for _, node := range status.Nodes {
		pid := "-"
		if node.PID != 0 {
			pid = strconv.Itoa(node.PID)
		}
		var notes []string
		for _, input := range node.Inputs {
			if input.TimedOut {
				notes = append(notes, fmt.Sprintf("input %q is timed out", input.Name))
			}
		}
		if node.Error != "" {
			notes = append(notes, strings.Join(strings.Fields(node.Error), " "))
		}
		rows = append(rows, []string{
			node.ID, node.Kind, string(node.State), pid, strconv.Itoa(node.Restarts),
			strconv.FormatUint(node.Dropped, 10), strings.Join(notes, "; "),
		})
	}
	return title + "\n" + table("", rows)
}
