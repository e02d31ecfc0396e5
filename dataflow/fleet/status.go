package fleet

import (
	"cmp"
	"fmt"

	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
)

// Machines returns how each machine stands: the hub's own, and then the others by name.
func (h *Hub) Machines() []supervisor.MachineStatus {
	halted, _ := h.config.Nodes.Halted()
	all := []supervisor.MachineStatus{{Name: graph.Local, State: supervisor.MachineConnected, Halted: halted, Simulated: h.config.Simulated}}
	for _, name := range h.concerned() {
		all = append(all, h.statusOf(name))
	}
	return all
}

func (h *Hub) statusOf(name string) supervisor.MachineStatus {
	linked := h.link.State(name)
	h.mu.Lock()
	defer h.mu.Unlock()
	m := cmp.Or(h.machines[name], new(machine))
	status := supervisor.MachineStatus{Name: name, Halted: m.news.Halted || m.news.OwnHalt != "", Simulated: m.news.Simulated}
	if linked.Refusal != nil {
		status.Error = linked.Refusal.Message
	}
	switch {
	case m.connected:
		status.State = supervisor.MachineConnected
	case m.session != nil && m.refusal != "":
		status.State, status.Error = supervisor.MachineRefused, m.refusal
	case m.inTouch() && m.news.refuses(m.part.digest):
		status.State, status.Error = supervisor.MachineRefused, m.news.Problem
	case m.inTouch():
		status.State, status.Error = supervisor.MachineUnreachable, "it takes orders, but its streams are not linked yet"
	case linked.Refusal != nil:
		status.State = supervisor.MachineRefused
	case !linked.Joined:
		status.State, status.Error = supervisor.MachineNotJoined, fmt.Sprintf("`agentkit invite %s` makes its token", name)
	default:
		status.State, status.Error = supervisor.MachineUnreachable, cmp.Or(m.trouble, "its daemon has not connected yet")
	}
	return status
}
