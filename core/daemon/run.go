package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"agentkit/core"
	"agentkit/core/catalog"
	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/supervisor"
	pb "agentkit/proto/agentkit/v1"
)

// run is one flow on this machine, from its start to its stop, over all reloads.
type run struct {
	nodes   *supervisor.Supervisor
	catalog *catalog.Catalog
	// end returns when a run that is stopping has left nothing behind. Its error
	// names the actuators that may still be on. It may be called again.
	end func() error
}

// live returns the supervisor of a run that has not ended. The run may be nil.
func (r *run) live() *supervisor.Supervisor {
	if r == nil || isClosed(r.nodes.Ended()) {
		return nil
	}
	return r.nodes
}

// goesOn reports whether a run has not even begun to stop. The run may be nil.
func (r *run) goesOn() bool { return r != nil && !isClosed(r.nodes.Stopping()) }

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// launch starts a flow, on a bus that outlasts it.
func (d *Daemon) launch(flow *graph.Flow) (err error) {
	var steps []func()
	r, state := new(run), d.config.Home.Flow(flow.Name)
	defer func() {
		if err != nil {
			if r.nodes != nil {
				r.nodes.Discard()
			}
			undo(steps)
		}
	}()
	unclaim, err := state.Claim(d.alive)
	if err != nil {
		return err
	}
	users := &users{server: d.server}
	steps = append(steps, unclaim, users.withdrawAll)
	conn, err := bus.Dial(users.issue("core", broker.Subjects.CoreRights()), d.server.InProcess())
	if err != nil {
		return err
	}
	steps = append(steps, conn.Close, func() { _ = conn.Sync(context.Background()) })

	d.moveLatch(state)
	config := supervisor.Config{
		Flow: flow, State: state, Conn: conn, Issue: users.issue, Withdraw: d.server.Withdraw, Halted: d.obeyLatch,
		Halt: d.haltHere, OnHalt: func() {}, OnEvent: d.onEvent, Secrets: d.secrets, Protected: d.site.Protected(), Show: d.config.Show,
	}
	if d.config.Sim {
		config.SimDir = d.config.Home.Sim()
	}
	if r.nodes, err = supervisor.Prepare(d.alive, config); err != nil {
		return err
	}
	if r.catalog, err = catalog.New(r.nodes, conn); err != nil {
		return err
	}
	stopServing, err := core.ServeOwner(d.alive, state, conn, users.issue("owner", conn.OwnerRights()), owner{d})
	if err != nil {
		return err
	}
	r.end = sync.OnceValue(func() error {
		defer undo(append(steps, stopServing))
		_ = r.nodes.Wait() // the hub says which nodes have failed
		return r.nodes.Unsafe()
	})
	d.update(func() {
		d.current, d.news.Run, d.news.Digest, d.news.Stranded = r, "", "", ""
		d.applyHalt()
	})
	r.nodes.Launch()
	return nil
}

// onEvent leaves out halts and resumes, of which the hub needs to hear only the machine's own.
func (d *Daemon) onEvent(event *pb.Event) {
	if event.GetNode() != "" {
		d.uplink.Emit(event)
	}
}

// users are the credentials of one run.
type users struct {
	server *broker.Broker
	names  sync.Map
}

func (u *users) issue(name string, rights bus.Rights) *pb.BusAccess {
	u.names.Store(name, nil)
	return u.server.Issue(name, rights)
}

// withdrawAll is also how the owner's commands learn that the flow has ended.
func (u *users) withdrawAll() {
	for name := range u.names.Range {
		u.server.Withdraw(name.(string))
	}
}

// admit returns the flow of a part that this machine would run. It changes nothing.
func (d *Daemon) admit(part *graph.Part) (*graph.Flow, error) {
	if part.Machine != d.spoke.Machine() {
		return nil, fmt.Errorf("the part is that of machine %.80q", part.Machine)
	}
	flow, err := graph.FromPart(part, d.config.Kinds, d.site)
	if err != nil {
		return nil, err
	}
	for _, node := range flow.Nodes {
		if _, missing := d.secrets.Named(node.Setup.GetConfig()); missing != nil {
			err = errors.Join(err, fmt.Errorf("node %q: %w", node.ID, missing))
		}
	}
	switch nodes := d.nodes(); {
	case err != nil:
	case nodes != nil && nodes.Flow().Name == flow.Name:
		err = nodes.Check(flow)
	case d.config.Home.Flow(flow.Name).Running():
		err = fmt.Errorf("flow %q is already running in %s; a daemon on the hub's machine needs an AGENTKIT_HOME of its own", flow.Name, d.config.Home)
	}
	if problems := flow.MissingPrograms(); err == nil && problems.Failed() {
		err = problems
	}
	return flow, err
}
