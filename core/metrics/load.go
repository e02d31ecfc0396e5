package metrics

import (
	"os"
	"time"

	"agentkit/dataflow/supervisor"
	"agentkit/internal/process"
)

// LoadMethod asks a daemon for its [Load].
const LoadMethod = "load"

// Load is what machines and nodes have used so far, by name. One that could not be measured is left out.
type Load struct {
	// Machines counts the hub or daemon with all that it started.
	Machines map[string]Sample `json:"machines"`
	Nodes    map[string]Sample `json:"nodes"`
}

// Sample is the usage of one process with its descendants.
type Sample struct {
	process.Usage
	PID int `json:"pid"`
	// At is on a monotonic clock of the machine's own.
	At time.Duration `json:"at_ns"`
}

// Share returns how much of one core was used since an earlier sample, or false if that cannot be told.
func (s Sample) Share(earlier Sample) (float64, bool) {
	if s.PID != earlier.PID || s.At <= earlier.At {
		return 0, false
	}
	// A descendant that is orphaned takes its time with it.
	return float64(max(0, s.CPU-earlier.CPU)) / float64(s.At-earlier.At), true
}

var began = time.Now()

// Measure returns the load of this process, as the named machine, and of these nodes, which run on it.
func Measure(machine string, nodes []supervisor.NodeStatus) Load {
	pids := []int{os.Getpid()}
	for _, node := range nodes {
		pids = append(pids, node.PID)
	}
	found, at := process.Measure(pids...), time.Since(began)
	load := Load{Machines: map[string]Sample{}, Nodes: map[string]Sample{}}
	if usage, ok := found[os.Getpid()]; ok {
		load.Machines[machine] = Sample{Usage: usage, PID: os.Getpid(), At: at}
	}
	for _, node := range nodes {
		if usage, ok := found[node.PID]; ok {
			load.Nodes[node.ID] = Sample{Usage: usage, PID: node.PID, At: at}
		}
	}
	return load
}

// Take adds what another machine says of itself and of these nodes, and nothing else that it says.
func (l Load) Take(machine string, nodes []supervisor.NodeStatus, its Load) {
	if sample, ok := its.Machines[machine]; ok {
		l.Machines[machine] = sample
	}
	for _, node := range nodes {
		if sample, ok := its.Nodes[node.ID]; ok {
			l.Nodes[node.ID] = sample
		}
	}
}
