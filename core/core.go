// Package core starts a whole flow. It only wires the parts together.
package core

import (
	"context"
	"fmt"

	"google.golang.org/protobuf/encoding/protojson"

	"agentkit/core/catalog"
	"agentkit/core/client"
	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/home"
)

// Config says what to run.
type Config struct {
	Flow *graph.Flow
	Home home.Home
	// Sim swaps every hardware driver for the simulated board.
	Sim bool
	// Show is given every log line, from many goroutines.
	Show func(logs.Line)
}

// Core is a running flow.
type Core struct {
	nodes *supervisor.Supervisor
	// undo holds what Start did, to be undone in reverse.
	undo []func()
}

// Start returns once the nodes are starting and clients can connect. The context covers only that.
func Start(ctx context.Context, config Config) (_ *Core, err error) {
	c, state := new(Core), config.Home.Flow(config.Flow.Name)
	defer func() {
		if err != nil && c.nodes != nil {
			c.nodes.Kill()
			_ = c.nodes.Wait() // err is the cause of whatever this says
		}
		if err != nil {
			c.release()
		}
	}()
	unclaim, err := state.Claim(ctx)
	if err != nil {
		return nil, err
	}
	c.undo = append(c.undo, unclaim)
	server, err := broker.Start()
	if err != nil {
		return nil, err
	}
	c.undo = append(c.undo, server.Close)
	conn, err := bus.Dial(server.Issue("core", broker.Subjects.CoreRights()), server.InProcess())
	if err != nil {
		return nil, err
	}
	c.undo = append(c.undo, conn.Close, func() { _ = conn.Sync(context.WithoutCancel(ctx)) })

	latch := Latch{Home: config.Home, Flow: &state}
	supervision := supervisor.Config{
		Flow: config.Flow, State: state, Conn: conn, Issue: server.Issue, Halted: latch.adopt, Show: config.Show,
	}
	if config.Sim {
		supervision.SimDir = config.Home.Sim()
	}
	if c.nodes, err = supervisor.Start(ctx, supervision); err != nil {
		return nil, err
	}
	owner := &owner{nodes: c.nodes, latch: latch}
	if owner.catalog, err = catalog.New(config.Flow, c.nodes, conn); err != nil {
		return nil, err
	}
	answers, err := client.Serve(conn, owner)
	if err != nil {
		return nil, err
	}
	c.undo = append(c.undo, answers.Close)
	if err := conn.Sync(ctx); err != nil {
		return nil, err
	}

	access, err := protojson.Marshal(server.Issue("owner", broker.Subjects.OwnerRights()))
	if err == nil {
		err = home.WriteFile(state.Bus(), access)
	}
	if err != nil {
		return nil, fmt.Errorf("the flow could not be halted from outside, so it was not started: %w", err)
	}
	c.undo = append(c.undo, owner.watchLatch())
	return c, nil
}

// Stop begins to stop the flow in order.
func (c *Core) Stop() { c.nodes.Stop() }

// Kill stops the flow without waiting for nodes to finish.
func (c *Core) Kill() { c.nodes.Kill() }

// Ended returns a channel that is closed when no node is left. Clients are answered until Wait.
func (c *Core) Ended() <-chan struct{} { return c.nodes.Ended() }

// Wait returns when the flow has ended and nothing of it is left. Its error names
// the nodes that failed for good. It must be called once.
func (c *Core) Wait() error {
	defer c.release()
	return c.nodes.Wait()
}

func (c *Core) release() {
	for i := len(c.undo) - 1; i >= 0; i-- {
		c.undo[i]()
	}
}
