package core

import (
	"context"
	"fmt"
	"time"

	"agentkit/core/gate"
	"agentkit/core/journal"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/desktop"
	pb "agentkit/proto/agentkit/v1"
)

const (
	pruneInterval = 10 * time.Minute
	notifyWait    = 5 * time.Second
)

// startGate puts the gate, with the journal behind it, in front of the catalogue.
func (c *Core) startGate(ctx context.Context) error {
	flow, nodes := c.config.Flow, c.owner.nodes
	records := journal.New(string(c.config.Home))
	c.oweSafety(records)
	// A flow must run even where its journal cannot: the gate then refuses changes.
	if crashed, err := records.Recover(flow.Name); err != nil {
		nodes.Note(logs.Error, err.Error())
	} else if crashed > 0 {
		nodes.Note(logs.Warn, fmt.Sprintf("runs cut short by a crash: %d; they are not repeated, so see `agentkit runs`", crashed))
	}
	guard := gate.New(gate.Config{
		Flow: flow.Name, Policy: func() graph.Policy { return nodes.Flow().Policy }, Actions: c.owner.catalog, Journal: records,
		Secrets: c.secrets, Emit: nodes.Emit, Log: nodes.Note, Alert: c.alert,
	})
	c.owner.gate = guard
	c.owner.catalog.Register(gate.Ask())

	var quit context.CancelFunc
	c.background, quit = context.WithCancel(context.WithoutCancel(ctx))
	c.chores.Go(func() { c.prune(records) })
	c.undo = append(c.undo, func() {
		<-guard.Close()
		quit()
		c.chores.Wait()
		_ = records.Close() // what matters was synced when it was written
	})
	return bus.Listen(c.conn, c.conn.Errand(bus.Any), func(node string, errand *pb.Errand) {
		guard.RunErrand(node, errand, func(result *pb.ErrandResult) {
			if err := c.conn.Post(c.conn.ErrandResult(node), result); err != nil {
				failure := &pb.ActionError{Class: pb.ErrorClass_ERROR_CLASS_UNKNOWN, Message: err.Error()}
				_ = c.conn.Post(c.conn.ErrandResult(node), &pb.ErrandResult{Id: result.GetId(), Error: failure})
			}
		})
	})
}

func (c *Core) alert(a gate.Approval) {
	if c.config.Prompt != nil {
		c.config.Prompt(a)
	}
	c.chores.Go(func() {
		ctx, cancel := context.WithTimeout(c.background, notifyWait)
		defer cancel()
		// A board has no desktop, and the approval is also in the log.
		_ = desktop.Notify(ctx, c.config.Flow.Name+": approval needed", fmt.Sprintf("%s\nagentkit approve %s", a, a.ID))
	})
}

func (c *Core) prune(records *journal.Journal) {
	for tick := time.Tick(pruneInterval); ; {
		keep := journal.Retention(c.owner.nodes.Flow().Journal)
		if err := records.Prune(c.background, c.config.Flow.Name, keep); err != nil && c.background.Err() == nil {
			c.owner.nodes.Note(logs.Warn, "old runs were not removed: "+err.Error())
		}
		select {
		case <-tick:
		case <-c.background.Done():
			return
		}
	}
}
