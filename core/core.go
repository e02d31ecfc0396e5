// Package core starts a whole flow. It only wires the parts together.
package core

import (
	"context"
	"fmt"
	"path/filepath"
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
)

// finallyWait is how long a stop waits for cancelled runs to clear up, before it stops the nodes.
const finallyWait = 3 * time.Second

// Config says what to run.
type Config struct {
	Flow *graph.Flow
	Home home.Home
	// Sim swaps every hardware driver for the simulated board.
	Sim bool
	// NATS, if not nil, takes the place of the embedded server.
	NATS *broker.External
	// Triggers arms the skills' triggers. A flow that is started for one command has none.
	Triggers bool
	// Show is given every log line, from many goroutines.
	Show func(logs.Line)
	// Prompt, if not nil, is given every approval. It must not block.
	Prompt func(gate.Approval)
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
func Start(ctx context.Context, config Config) (*Core, error) {
	c := &Core{config: config, state: config.Home.Flow(config.Flow.Name), secrets: secret.Open(config.Home.Secrets())}
	c.owner = &owner{kinds: kindsOf(config.Flow), latch: Latch{Home: config.Home, Flow: &c.state}}
	for _, start := range []func(context.Context) error{c.startBus, c.prepareNodes, c.startGate, c.startSkills, c.serveOwner} {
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
	return c, nil
}

func (c *Core) prepareNodes(ctx context.Context) (err error) {
	flow := c.config.Flow
	supervision := supervisor.Config{
		Flow: flow, State: c.state, Conn: c.conn, Issue: c.credentials.issue, Withdraw: c.credentials.withdraw,
		Halted: c.owner.latch.adopt, Show: c.config.Show,
		OnHalt: func() { c.owner.gate.Halt() }, Secrets: c.secrets, Protected: []string{flow.File, SkillsDir(flow.File), string(c.config.Home)},
	}
	if c.config.Sim {
		supervision.SimDir = c.config.Home.Sim()
	}
	if c.owner.nodes, err = supervisor.Prepare(ctx, supervision); err != nil {
		return err
	}
	c.owner.catalog, err = catalog.New(flow, c.owner.nodes, c.conn)
	return err
}

func (c *Core) serveOwner(ctx context.Context) error {
	answers, err := client.Serve(c.conn, c.owner)
	if err != nil {
		return err
	}
	c.undo = append(c.undo, answers.Close)
	if err := c.conn.Sync(ctx); err != nil {
		return err
	}
	access, err := protojson.Marshal(c.credentials.owner)
	if err == nil {
		err = home.WriteFile(c.state.Bus(), access)
	}
	if err != nil {
		return fmt.Errorf("the flow could not be halted from outside, so it was not started: %w", err)
	}
	return nil
}

// API returns the flow as its owner works it, for use within this process.
func (c *Core) API() client.API { return c.owner }

// Stop cancels the runs in progress, and then begins to stop the flow in order.
func (c *Core) Stop() { c.owner.beginStop() }

// Kill stops the flow without waiting for runs or nodes to finish.
func (c *Core) Kill() { c.owner.nodes.Kill() }

// Ended returns a channel that is closed when no node is left and no trigger is
// armed. Clients are answered until Wait.
func (c *Core) Ended() <-chan struct{} { return c.owner.nodes.Ended() }

// Wait returns when the flow has ended and nothing of it is left. Its error names
// the nodes that failed for good. It must be called once.
func (c *Core) Wait() error {
	defer c.release()
	return c.owner.nodes.Wait()
}

func (c *Core) release() {
	for i := len(c.undo) - 1; i >= 0; i-- {
		c.undo[i]()
	}
}
