package metrics

import (
	"fmt"

	"agentkit/dataflow/supervisor"
)

// Troubles lists why a flow is not doing all of its work. It holds no text that a node wrote,
// since whoever can reach the port can read it.
func Troubles(status supervisor.Status) (reasons []string) {
	add := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }
	if status.Halted {
		add("the flow is halted")
	}
	if len(status.Nodes) == 0 {
		add("no flow runs on this machine") // a daemon before its first part, or after a stop
	}
	away := map[string]bool{}
	for _, machine := range status.Machines {
		switch {
		case machine.State != supervisor.MachineConnected:
			away[machine.Name] = true
			add("machine %q is %s", machine.Name, machine.State)
		case machine.Halted && !status.Halted:
			add("machine %q is halted", machine.Name)
		}
	}
	for _, node := range status.Nodes {
		switch {
		case node.State == supervisor.Finished || node.State == supervisor.Unreachable && away[node.Machine]:
		case node.State != supervisor.Running:
			add("node %q is %s", node.ID, node.State)
		case node.Error != "":
			add("node %q cannot drive its device", node.ID)
		}
		for _, input := range node.Inputs {
			if input.TimedOut && node.State == supervisor.Running {
				add("node %q: input %q is timed out", node.ID, input.Name)
			}
		}
	}
	return reasons
}
