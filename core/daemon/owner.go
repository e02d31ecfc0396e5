package daemon

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/deploy"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/suggest"
	"agentkit/internal/version"
)

// owner is the daemon as the machine's owner works it, with or without a hub.
type owner struct{ d *Daemon }

func (o owner) Status(context.Context) (supervisor.Status, error) {
	d := o.d
	d.mu.Lock()
	defer d.mu.Unlock()
	status := supervisor.Status{Simulated: d.config.Sim, Nodes: []supervisor.NodeStatus{}}
	if nodes := d.current.live(); nodes != nil {
		status = nodes.Status()
	}
	status.Halted = d.standing.Halted || d.news.OwnHalt != ""
	hub := supervisor.MachineStatus{Name: graph.Local, State: supervisor.MachineConnected, Halted: d.standing.Halted}
	if d.orders == nil {
		if hub.State, hub.Error = supervisor.MachineUnreachable, text(d.absence); isRefusal(d.absence) {
			hub.State = supervisor.MachineRefused
		}
	}
	here := supervisor.MachineStatus{Name: d.spoke.Machine(), State: supervisor.MachineConnected, Halted: status.Halted, Simulated: d.config.Sim}
	if d.news.Refused != "" {
		here.State, here.Error = supervisor.MachineRefused, d.news.Problem
	}
	status.Machines = []supervisor.MachineStatus{hub, here}
	return status, nil
}

func (o owner) Inspect(context.Context) ([]client.Build, error) {
	return []client.Build{{Name: o.d.spoke.Machine(), Identity: version.Identify(), Deployed: deploy.Runs(o.d.config.Home)}}, nil
}

// Outputs lists those of this machine's nodes.
func (o owner) Outputs(context.Context) ([]string, error) {
	o.d.mu.Lock()
	current := o.d.current
	o.d.mu.Unlock()
	if current == nil {
		return nil, nil
	}
	flow := current.nodes.Flow()
	return slices.DeleteFunc(current.catalog.Outputs(), func(name string) bool {
		id, _, _ := strings.Cut(name, "/")
		node := flow.Node(id)
		return node == nil || node.Remote
	}), nil
}

func (o owner) CheckOutput(ctx context.Context, name string) error {
	outputs, err := o.Outputs(ctx)
	if err != nil || slices.Contains(outputs, name) {
		return err
	}
	return catalog.Errorf(catalog.Invalid, "there is no output %q on this machine%s; the hub has those of the others", name, suggest.Hint(name, outputs))
}

func (o owner) Halt(ctx context.Context) (fleet.Outcome, error) {
	return fleet.Outcome{}, o.d.haltHere(context.WithoutCancel(ctx))
}

func (o owner) Resume(ctx context.Context) (fleet.Outcome, error) {
	d := o.d
	d.mu.Lock()
	token := d.news.OwnHalt
	d.mu.Unlock()
	if err := d.lift(token, true); err != nil {
		return fleet.Outcome{}, err
	}
	d.mu.Lock()
	byHub := d.standing.Halted
	d.mu.Unlock()
	if byHub {
		return fleet.Outcome{}, catalog.Errorf(catalog.Denied, "the hub has halted the whole flow; this machine has no halt of its own now, so run `agentkit resume` on the hub")
	}
	d.confirmResume(ctx)
	if err := d.saveStanding(); err != nil {
		return fleet.Outcome{}, fmt.Errorf("resumed, but that could not be saved, so a restart may halt it again: %w", err)
	}
	return fleet.Outcome{}, nil
}

// Stop ends the daemon, as it ends `agentkit run`.
func (o owner) Stop(context.Context) (fleet.Outcome, error) {
	nodes := o.d.nodes()
	o.d.dismissed.Store(true)
	o.d.Stop()
	if nodes == nil {
		return fleet.Outcome{}, nil
	}
	<-nodes.Ended()
	return fleet.Outcome{}, nodes.Unsafe()
}
