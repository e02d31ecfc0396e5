// Package core starts a whole flow. It only wires the parts together.
package core

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protojson"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/core/gate"
	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
	"agentkit/internal/secret"
	pb "agentkit/proto/agentkit/v1"
)

// finallyWait is how long a stop waits for cancelled runs to clear up, before it stops the nodes.
const finallyWait = 3 * time.Second

// Config says what to run.
type Config struct {
	Flow *graph.Flow
	// Reread loads the flow's file again, for a reload. Without it there is none.
	Reread func(file string) (*graph.Flow, graph.Problems)
	Home   home.Home
	// Sim swaps every hardware driver for the simulated board.
	Sim bool
	// NATS, if not nil, takes the place of the embedded server.
	NATS *broker.External
	// Listen, if not "", is the address at which other machines join.
	Listen string
	// Front, if not nil, serves the flow to guests.
	Front Front
	// Triggers arms the skills' triggers. A flow that is started for one command has none.
	Triggers bool
	// NoSkills leaves the skills folder unread, for a flow that lacks the nodes which they were written for.
	NoSkills bool
	// Show is given every log line, from many goroutines.
	Show func(logs.Line)
	// Prompt, if not nil, is given every approval. It must not block.
	Prompt func(gate.Approval)
	// Outer, if not "", is the state folder that Home lies in. It has the secrets, and all of it is kept from nodes.
	Outer home.Home
	// BeforeLaunch, if not nil, is called when clients can connect and no node has started.
	BeforeLaunch func(context.Context, *Core) error
}

// SkillsDir returns the folder of the skills that belong to a dataflow file.
func SkillsDir(flowFile string) string { return filepath.Join(filepath.Dir(flowFile), "skills") }

// Core is a running flow.
type Core struct {
	config  Config
	state   home.Flow
	secrets *secret.Store
	// server is nil with Config.NATS.
	server      *broker.Broker
	credentials credentials
	conn        *bus.Conn
	owner       *owner
	// undo holds what Start did, to be undone in reverse.
	undo []func()
	// chores end with the context background.
	background context.Context
	chores     sync.WaitGroup
}

// Start returns once the nodes are starting and clients can connect. The context covers only that.
func Start(ctx context.Context, config Config) (_ *Core, err error) {
	if config.Flow, err = config.place(config.Flow); err != nil {
		return nil, err
	}
	config.Outer = cmp.Or(config.Outer, config.Home)
	c := &Core{config: config, state: config.Home.Flow(config.Flow.Name), secrets: secret.Open(config.Outer.Secrets())}
	c.owner = &owner{front: config.Front, reloader: &reloader{config: config}, latch: Latch{Home: config.Home, Flow: &c.state}}
	for _, start := range []func(context.Context) error{c.startBus, c.prepareNodes, c.openHub, c.startGate, c.startSkills, c.openDesk, c.serveOwner, c.beforeLaunch} {
		if err := start(ctx); err != nil {
			c.release()
			if c.owner.nodes != nil {
				c.owner.nodes.Discard()
			}
			return nil, err
		}
	}
	c.owner.nodes.Launch()
	c.undo = append(c.undo, c.owner.watchLatch())
	if c.owner.hub != nil {
		c.owner.hub.Start()
	}
	c.openFront()
	return c, nil
}

func (c *Core) prepareNodes(ctx context.Context) (err error) {
	flow := c.config.Flow
	supervision := supervisor.Config{
		Flow: flow, State: c.state, Conn: c.conn, Issue: c.credentials.issue, Withdraw: c.credentials.withdraw,
		Halted: c.owner.latch.Adopt, Show: c.config.Show,
		OnHalt: c.owner.onHalt, Secrets: c.secrets,
		Halt: func(ctx context.Context) error {
			_, err := c.owner.Halt(ctx)
			return err
		},
		Protected: slices.Compact([]string{flow.File, graph.LockFile(flow.File), SkillsDir(flow.File), string(c.config.Home), string(c.config.Outer)}),
	}
	if c.config.Sim {
		supervision.SimDir = c.config.Home.Sim()
	}
	if c.owner.nodes, err = supervisor.Prepare(ctx, supervision); err != nil {
		return err
	}
	c.hold(false)
	c.owner.catalog, err = catalog.New(c.owner.nodes, c.conn)
	return err
}

func (c *Core) serveOwner(ctx context.Context) error {
	stop, err := ServeOwner(ctx, c.state, c.conn, c.credentials.owner, c.owner)
	if err == nil {
		c.undo = append(c.undo, stop)
	}
	return err
}

func (c *Core) beforeLaunch(ctx context.Context) error {
	if c.config.BeforeLaunch == nil {
		return nil
	}
	return c.config.BeforeLaunch(ctx, c)
}

// ServeOwner answers the owner's commands until stop is called, and leaves their credentials in the flow's folder.
func ServeOwner(ctx context.Context, state home.Flow, conn *bus.Conn, owner *pb.BusAccess, api client.Basics) (stop func(), err error) {
	answers, err := client.Serve(conn, api)
	if err == nil {
		err = conn.Sync(ctx)
	}
	var access []byte
	if err == nil {
		access, err = protojson.Marshal(owner)
	}
	if err == nil {
		err = home.WriteFile(state.Bus(), access)
	}
	if err != nil {
		answers.Close()
		return nil, fmt.Errorf("the flow could not be halted from outside, so it was not started: %w", err)
	}
	return answers.Close, nil
}

// API returns the flow as its owner works it, for use within this process.
func (c *Core) API() client.API { return c.owner }

// Engine returns the flow's supervisor and the core's own connection, for a replay.
func (c *Core) Engine() (*supervisor.Supervisor, *bus.Conn) { return c.owner.nodes, c.conn }

// Alive returns nil once the supervisor and the bus have both answered. It never returns while the supervisor is stuck.
func (c *Core) Alive(ctx context.Context) error {
	c.owner.nodes.Halted()
	if c.server == nil {
		return nil // a restart would not bring the owner's server back
	}
	return c.conn.Flush(ctx)
}

// Stop cancels the runs in progress, and then begins to stop the flow in order.
func (c *Core) Stop() { c.owner.beginStop() }

// Dismissed reports whether the owner has asked, through the API, for the flow to stop.
func (c *Core) Dismissed() bool { return c.owner.dismissed.Load() }

// Kill stops the flow without waiting for runs or nodes to finish.
func (c *Core) Kill() { c.owner.nodes.Kill() }

// Ended returns a channel that is closed when no node is left and no trigger is
// armed. Clients are answered until Wait.
func (c *Core) Ended() <-chan struct{} { return c.owner.nodes.Ended() }

// Wait returns when the flow has ended and nothing of it is left. Its error names
// the nodes that failed for good. It must be called once.
func (c *Core) Wait() error {
	defer c.release()
	_, abroad := c.owner.confirmStop()
	return errors.Join(c.owner.nodes.Wait(), abroad)
}

func (c *Core) release() {
	for i := len(c.undo) - 1; i >= 0; i-- {
		c.undo[i]()
	}
}
