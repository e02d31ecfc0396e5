package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"agentkit/core/client"
	"agentkit/dataflow/graph"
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

// machineColumn is shown only for a flow that has nodes elsewhere.
const machineColumn = 2

func formatStatus(status supervisor.Status) string {
	title := status.Name
	if status.Simulated {
		title += " (simulated board)"
	}
	if status.Halted {
		title += ": HALTED until `agentkit resume`"
	}
	if status.Serving != nil {
		title += "\nserving " + status.Serving.String()
	}
	rows := [][]string{{"NODE", "KIND", "MACHINE", "STATE", "PID", "RESTARTS", "DROPPED"}}
	for _, node := range status.Nodes {
		pid := "-"
		if node.PID != 0 {
			pid = strconv.Itoa(node.PID)
		}
		rows = append(rows, []string{
			node.ID, node.Kind, node.Machine, string(node.State), pid, strconv.Itoa(node.Restarts),
			strconv.FormatUint(node.Dropped, 10), nodeNotes(node),
		})
	}
	if !slices.ContainsFunc(status.Nodes, func(n supervisor.NodeStatus) bool { return n.Machine != graph.Local }) {
		for i, row := range rows {
			rows[i] = slices.Delete(row, machineColumn, machineColumn+1)
		}
	}
	return title + "\n" + inertTable("", rows) + formatMachines(status)
}

func formatMachines(status supervisor.Status) string {
	if len(status.Machines) == 0 {
		return ""
	}
	rows := [][]string{{"MACHINE", "STATE"}}
	for _, machine := range status.Machines {
		var notes []string
		if machine.Simulated {
			notes = append(notes, "SIMULATED")
		}
		if machine.Halted {
			notes = append(notes, "HALTED")
		}
		if machine.Halted && !status.Halted && machine.State == supervisor.MachineConnected {
			notes[len(notes)-1] += fmt.Sprintf(" there, until `agentkit resume --machine %s`", machine.Name)
		}
		if machine.Error != "" {
			notes = append(notes, strings.Join(strings.Fields(machine.Error), " "))
		}
		rows = append(rows, []string{machine.Name, string(machine.State), strings.Join(notes, "; ")})
	}
	return "\n" + table("", rows)
}

// nodeNotes says what is wrong with a node, if anything.
func nodeNotes(node supervisor.NodeStatus) string {
	var notes []string
	for _, input := range node.Inputs {
		if input.TimedOut {
			notes = append(notes, fmt.Sprintf("input %q is timed out", input.Name))
		}
	}
	if node.Error != "" {
		notes = append(notes, strings.Join(strings.Fields(node.Error), " "))
	}
	return strings.Join(notes, "; ")
}
