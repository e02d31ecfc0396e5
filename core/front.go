package core

import (
	"agentkit/core/client"
	"agentkit/dataflow/supervisor"
)

// Front is a server through which guests reach a flow. The flow stays for them when no node is left.
type Front interface {
	Serving() supervisor.Serving
	// Open is called once the nodes are starting, with a way to add to the flow's log.
	Open(host client.Host, note func(level, message string))
	// Close is called after Open, when every task has ended and can still be read.
	Close()
}

// hold keeps the flow running while a trigger is armed or it is served.
func (c *Core) hold(armed bool) { c.owner.nodes.Hold(armed || c.config.Front != nil) }

func (c *Core) openFront() {
	if front := c.config.Front; front != nil {
		front.Open(c.owner, c.owner.nodes.Note)
		c.undo = append(c.undo, front.Close, c.owner.desk.Close)
	}
}
