package core

import (
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/secret"
	pb "agentkit/proto/agentkit/v1"
)

// credentials are how the other processes of a flow get onto its bus.
type credentials struct {
	owner    *pb.BusAccess
	issue    func(node string, rights bus.Rights) *pb.BusAccess
	withdraw func(node string)
}

func (c *Core) startBus(ctx context.Context) error {
	unclaim, err := c.state.Claim(ctx)
	if err != nil {
		return err
	}
	c.undo = append(c.undo, unclaim)
	if c.config.NATS != nil {
		err = c.enterServer(ctx)
	} else {
		err = c.startServer()
	}
	if err != nil {
		return err
	}
	c.undo = append(c.undo, c.conn.Close, func() { _ = c.conn.Sync(context.WithoutCancel(ctx)) })
	return nil
}

func (c *Core) startServer() (err error) {
	start := broker.Start
	if c.config.Listen != "" {
		start = broker.StartHub
	}
	if c.server, err = start(); err != nil {
		return err
	}
	c.undo = append(c.undo, c.server.Close)
	c.credentials = credentials{owner: c.server.Issue("owner", broker.Subjects.OwnerRights()), issue: c.server.Issue, withdraw: c.server.Withdraw}
	c.conn, err = bus.Dial(c.server.Issue("core", broker.Subjects.CoreRights()), c.server.InProcess())
	return err
}

// enterServer uses a server that the owner runs. Its users are the owner's too, so none is issued or withdrawn.
func (c *Core) enterServer(ctx context.Context) error {
	guests, err := c.config.NATS.Enter(ctx, func(password string) (string, error) {
		if text := secret.Parse(password); text != nil {
			return text.Fill(c.secrets.Lookup)
		}
		return password, nil
	})
	if err != nil {
		return err
	}
	c.credentials = credentials{owner: guests.Core, issue: func(string, bus.Rights) *pb.BusAccess { return guests.Nodes }, withdraw: func(string) {}}
	tell := func(level, text string) {
		if c.config.Show != nil {
			c.config.Show(logs.Line{Time: time.Now(), Node: graph.Core, Level: level, Message: text})
		}
	}
	c.conn, err = bus.Dial(guests.Core, nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { tell(logs.Warn, fmt.Sprintf("lost the NATS server: %v", err)) }),
		nats.ReconnectHandler(func(nc *nats.Conn) { tell(logs.Info, "connected to the NATS server at "+nc.ConnectedUrlRedacted()) }))
	return err
}
