package metrics

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"agentkit/core/gate"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/version"
)

// The text format is written here because every node is this same program, and the start-up
// of Prometheus's client library would cost each of them 0.45 MiB. The tests read it with that library.
const contentType = "text/plain; version=0.0.4; charset=utf-8"

// expose writes a flow's metrics. Every label is a name from the dataflow file, or one of a few states.
func expose(to io.Writer, status supervisor.Status, verdicts map[gate.Verdict]uint64) error {
	p := page{out: bufio.NewWriter(to)}
	p.family("build_info", "The build of this process.")
	p.sample(1, "version", version.Build(), "os", runtime.GOOS, "arch", runtime.GOARCH)
	p.family("flow_info", "The flow's name, and whether its hardware is simulated.")
	p.sample(1, "flow", status.Name, "simulated", strconv.FormatBool(status.Simulated))
	p.family("healthy", "Whether /healthz answers 200.")
	p.sample(bit(len(Troubles(status)) == 0))
	p.family("halted", "Whether the flow is halted.")
	p.sample(bit(status.Halted))
	p.family("runs_total", "Skills, tasks and calls that have ended.")
	for _, verdict := range slices.Sorted(maps.Keys(verdicts)) {
		p.sample(verdicts[verdict], "verdict", string(verdict))
	}

	perMachine := func(name, help string, value func(supervisor.MachineStatus) bool) {
		p.family(name, help)
		for _, machine := range status.Machines {
			p.sample(bit(value(machine)), "machine", machine.Name)
		}
	}
	perMachine("machine_connected", "Whether the machine is in reach and runs its part.",
		func(m supervisor.MachineStatus) bool { return m.State == supervisor.MachineConnected })
	perMachine("machine_halted", "Whether the machine is halted, by the hub or by itself.",
		func(m supervisor.MachineStatus) bool { return m.Halted })

	p.family("node_state", "1 for the state that the node is in.")
	for _, node := range status.Nodes {
		p.sample(1, "machine", node.Machine, "node", node.ID, "state", string(node.State))
	}
	p.family("node_restarts_total", "Times that the node was started again.")
	for _, node := range status.Nodes {
		p.sample(uint64(node.Restarts), "machine", node.Machine, "node", node.ID)
	}

	perInput := func(name, help string, value func(supervisor.InputStatus) uint64) {
		p.family(name, help)
		for _, node := range status.Nodes {
			for _, input := range node.Inputs {
				p.sample(value(input), "machine", node.Machine, "node", node.ID, "input", input.Name)
			}
		}
	}
	perInput("input_received_total", "Messages that the input has received.",
		func(i supervisor.InputStatus) uint64 { return i.Received })
	perInput("input_dropped_total", "Messages pushed out of the input's queue, lost on the way, or refused.",
		func(i supervisor.InputStatus) uint64 { return i.Dropped })
	perInput("input_timed_out", "Whether the input has been silent for its input_timeout.",
		func(i supervisor.InputStatus) uint64 { return bit(i.TimedOut) })
	return p.out.Flush()
}

func bit(set bool) uint64 {
	if set {
		return 1
	}
	return 0
}

// page writes Prometheus's text format. Its writer keeps the first error for Flush.
type page struct {
	out *bufio.Writer
	// name is that of the current family, and heading is written before its first sample.
	name, heading string
}

func (p *page) family(name, help string) {
	kind := "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	p.name = "agentkit_" + name
	p.heading = fmt.Sprintf("# HELP %s %s\n# TYPE %[1]s %[3]s\n", p.name, help, kind)
}

// sample takes its labels as names and values in turn.
func (p *page) sample(value uint64, labels ...string) {
	var pairs []string
	for pair := range slices.Chunk(labels, 2) {
		pairs = append(pairs, pair[0]+`="`+escape(pair[1])+`"`)
	}
	series := p.name
	if len(pairs) > 0 {
		series += "{" + strings.Join(pairs, ",") + "}"
	}
	_, _ = fmt.Fprintf(p.out, "%s%s %d\n", p.heading, series, value)
	p.heading = ""
}

func escape(label string) string {
	label = strings.ToValidUTF8(label, "\uFFFD")
	label = strings.ReplaceAll(label, `\`, `\\`)
	label = strings.ReplaceAll(label, `"`, `\"`)
	return strings.ReplaceAll(label, "\n", `\n`)
}
