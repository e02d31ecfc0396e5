package core

import (
	"context"
	"errors"
	"strings"

	"agentkit/core/catalog"
	"agentkit/core/journal"
	"agentkit/dataflow/deploy"
	"agentkit/dataflow/fleet"
	"agentkit/dataflow/graph"
)

// place returns a file's flow as it runs under this config: in a simulation with no hub, all on this machine.
func (c Config) place(flow *graph.Flow) (*graph.Flow, error) {
	machines := flow.Machines()
	switch {
	case len(machines) == 0 || c.Listen != "":
		return flow, nil
	case c.Sim:
		return flow.OnOneMachine(), nil
	case c.NATS != nil:
		return nil, catalog.Errorf(catalog.Invalid, "--nats runs a flow on one machine, and this one has deploy.machine; use --listen instead")
	}
	return nil, catalog.Errorf(catalog.Invalid, "%s places nodes on %s; open a hub with `agentkit run --listen :7447`, "+
		"or simulate every machine here with --sim", flow.File, fleet.Mention(machines))
}

func (c *Core) openHub(ctx context.Context) error {
	if c.config.Listen == "" {
		return nil
	}
	hub, err := fleet.Listen(ctx, fleet.HubConfig{
		Home: c.config.Home, Address: c.config.Listen, Broker: c.server, Conn: c.conn, Nodes: c.owner.nodes, Simulated: c.config.Sim,
	})
	if err != nil {
		return err
	}
	c.owner.hub, c.owner.catalog.MakeSafeLater = hub, hub.MakeSafe
	c.owner.sender = deploy.NewSender(hub.Link(), hub.Ask)
	c.undo = append(c.undo, hub.Close)
	return nil
}

// oweSafety has the boards make safe what the runs that a crash cut short may have
// changed there. This machine's actuators went safe at the crash, and theirs may not have.
func (c *Core) oweSafety(records *journal.Journal) {
	if c.owner.hub == nil {
		return
	}
	flow := c.config.Flow
	actions, _ := records.OpenChanges(flow.Name) // Recover reports a journal that cannot be read
	for _, action := range actions {
		id, _, _ := strings.Cut(action, ".")
		if node := flow.Node(id); node != nil && node.Remote {
			c.owner.hub.MakeSafe(node.Machine, id)
		}
	}
}

// Hub returns nil unless the flow listens for other machines.
func (c *Core) Hub() *fleet.Hub { return c.owner.hub }

// Leave is [Core.Stop] for this machine alone. The others go on as they would after a crash here.
func (c *Core) Leave() {
	o := c.owner
	if o.hub == nil {
		c.Stop()
		return
	}
	o.endRuns()
	select {
	case <-o.nodes.Stopping():
	default:
		o.left.Store(true)
		o.hub.HangUp()
		o.nodes.Leave()
	}
}

// onHalt is called under the supervisor's lock.
func (o *owner) onHalt() {
	o.gate.Halt()
	if o.hub != nil {
		o.hub.Halt()
	}
}

// confirmStop waits for the other machines, once this one's nodes have ended.
func (o *owner) confirmStop() (fleet.Outcome, error) {
	<-o.nodes.Ended()
	if o.hub == nil || o.left.Load() {
		return fleet.Outcome{}, nil
	}
	return o.hub.ConfirmStop()
}

func (o *owner) ResumeMachine(ctx context.Context, name string) error {
	if o.hub == nil {
		return catalog.Errorf(catalog.Invalid, "the flow has no other machines, since it runs without --listen; leave out --machine")
	}
	switch err := o.hub.Lift(ctx, name); {
	case errors.Is(err, fleet.ErrNoMachine):
		return catalog.Errorf(catalog.Invalid, "%v", err)
	case errors.Is(err, fleet.ErrUnreachable):
		return catalog.Errorf(catalog.Transient, "%v, so its halt stands; run `agentkit resume` there", err)
	case err != nil:
		return err
	}
	o.nodes.ConfirmResume(ctx)
	return nil
}
