package main

import (
	"context"
	"math"
	"slices"
	"time"

	"agentkit/core/client"
	"agentkit/core/metrics"
	"agentkit/dataflow/supervisor"
)

// topWindow is how many samples a rate spans. It evens out counts that are up to a second old.
const topWindow = 6

// topFrame is a flow at one moment, as `agentkit top --json` prints it.
type topFrame struct {
	Name      string       `json:"name"`
	Halted    bool         `json:"halted"`
	Simulated bool         `json:"simulated"`
	Machines  []topMachine `json:"machines"`
	Nodes     []topNode    `json:"nodes"`
}

type topMachine struct {
	supervisor.MachineStatus
	topFigures
}

type topNode struct {
	supervisor.NodeStatus
	topFigures
}

// topFigures are nil where they are not known.
type topFigures struct {
	ReceivedRate *float64 `json:"received_per_second"`
	DroppedRate  *float64 `json:"dropped_per_second"`
	CPU          *float64 `json:"cpu_percent"`
	Memory       *float64 `json:"memory_bytes"`
}

type topSample struct {
	at     time.Time
	status supervisor.Status
	byID   map[string]supervisor.NodeStatus
	load   metrics.Load
}

// topHistory holds the latest samples, newest first.
type topHistory []topSample

func (h *topHistory) sample(ctx context.Context, c *client.Client) error {
	status, err := c.Status(ctx)
	if err != nil {
		return err
	}
	at := time.Now()
	load, _ := c.Load(ctx) // a flow of an older release has none, and the rest is still worth showing
	h.add(at, status, load)
	return nil
}

func (h *topHistory) add(at time.Time, status supervisor.Status, load metrics.Load) {
	sample := topSample{at: at, status: status, byID: map[string]supervisor.NodeStatus{}, load: load}
	for _, node := range status.Nodes {
		sample.byID[node.ID] = node
	}
	*h = append(topHistory{sample}, (*h)[:min(len(*h), topWindow-1)]...)
}

func (h topHistory) frame() topFrame {
	status := h[0].status
	frame := topFrame{Name: status.Name, Halted: status.Halted, Simulated: status.Simulated, Machines: []topMachine{}, Nodes: []topNode{}}
	addMachine := func(machine supervisor.MachineStatus) {
		figures := h.usage(func(load metrics.Load) metrics.Sample { return load.Machines[machine.Name] })
		frame.Machines = append(frame.Machines, topMachine{machine, figures})
	}
	for _, machine := range status.Machines {
		addMachine(machine)
	}
	for _, node := range status.Nodes {
		figures := h.usage(func(load metrics.Load) metrics.Sample { return load.Nodes[node.ID] })
		figures.ReceivedRate, figures.DroppedRate = h.rates(node)
		frame.Nodes = append(frame.Nodes, topNode{node, figures})

		i := slices.IndexFunc(frame.Machines, func(m topMachine) bool { return m.Name == node.Machine })
		if i < 0 { // it is simulated on the hub, or the flow is of an older release
			i = len(frame.Machines)
			addMachine(supervisor.MachineStatus{Name: node.Machine, State: supervisor.MachineConnected, Simulated: status.Simulated})
		}
		machine := &frame.Machines[i]
		machine.ReceivedRate = plus(machine.ReceivedRate, figures.ReceivedRate)
		machine.DroppedRate = plus(machine.DroppedRate, figures.DroppedRate)
	}
	return frame
}

// rates go back only as far as the node was this process and in reach, since its counts may jump otherwise.
func (h topHistory) rates(node supervisor.NodeStatus) (received, dropped *float64) {
	for _, sample := range h[1:] {
		before := sample.byID[node.ID]
		if node.State != supervisor.Running || before.State != supervisor.Running || before.PID != node.PID {
			break
		}
		seconds := h[0].at.Sub(sample.at).Seconds()
		rate := func(now, then uint64) *float64 { return tenths(float64(now-min(then, now)) / seconds) }
		received, dropped = rate(receivedBy(node), receivedBy(before)), rate(node.Dropped, before.Dropped)
	}
	return received, dropped
}

func receivedBy(node supervisor.NodeStatus) (sum uint64) {
	for _, input := range node.Inputs {
		sum += input.Received
	}
	return sum
}

func (h topHistory) usage(pick func(metrics.Load) metrics.Sample) (figures topFigures) {
	now := pick(h[0].load)
	if now.PID == 0 {
		return figures
	}
	figures.Memory = new(float64(now.Memory))
	for _, sample := range h[1:] {
		if share, ok := now.Share(pick(sample.load)); ok {
			figures.CPU = tenths(100 * share)
		}
	}
	return figures
}

func tenths(figure float64) *float64 { return new(math.Round(10*figure) / 10) }

func orZero(figure *float64) float64 {
	if figure == nil {
		return 0
	}
	return *figure
}

func plus(a, b *float64) *float64 {
	if b == nil {
		return a
	}
	return tenths(orZero(a) + *b)
}
