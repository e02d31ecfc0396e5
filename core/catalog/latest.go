package catalog

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"agentkit/dataflow/supervisor"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// answerPatience is how long a node has to give its last message before its output is tapped as well.
// An older node with no actions never answers.
const answerPatience = 250 * time.Millisecond

// Message is one message of an output.
type Message struct {
	Value value.Value
	// Sequence is 0 for what the owner published.
	Sequence uint64
	// Time is by the sender's clock. Known is by this process's monotonic one, and no later than a kept message was sent.
	Time, Known time.Time
}

func messageOf(e *pb.Envelope, known time.Time) *Message {
	return &Message{Value: value.In(e), Sequence: e.GetSequence(), Time: time.Unix(0, e.GetTimeUnixNano()), Known: known}
}

// Latest returns an output's last message or, where that was not kept, its next. It returns nil if ctx ends first.
func (c *Catalog) Latest(ctx context.Context, name string) (*Message, error) {
	id, output, _ := strings.Cut(name, "/")
	c.nodes.AwaitFirstStart(ctx, id)
	if err := c.CheckOutput(name); err != nil {
		return nil, err
	}
	switch contact, _ := c.nodes.Contact(id); contact.State {
	case supervisor.Finished, supervisor.Failed, supervisor.Unreachable:
		return nil, notRunning(id, contact)
	}
	var asking sync.WaitGroup
	defer asking.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	answers, next := make(chan *Message, 2), make(chan *Message, 1)
	ask := func() { answers <- c.askLatest(ctx, id, output) }

	asking.Go(ask)
	select {
	case m := <-answers:
		if m != nil {
			return m, nil
		}
	case <-time.After(answerPatience):
	case <-ctx.Done():
		return nil, nil
	}
	err := c.conn.TapWhile(ctx, id, output, func(e *pb.Envelope) {
		if m := messageOf(e, time.Now()); standsAlone(m.Value) && len(next) == 0 {
			next <- m
		}
	})
	if err != nil {
		return nil, err
	}
	asking.Go(ask) // for a message that was sent before the tap listened
	for {
		select {
		case m := <-answers:
			if m != nil {
				return m, nil
			}
		case m := <-next:
			return m, nil
		case <-ctx.Done():
			return nil, nil
		}
	}
}

// askLatest returns the later of what a node kept and what the owner published in its stead, or nil.
func (c *Catalog) askLatest(ctx context.Context, id, output string) *Message {
	contact, _ := c.nodes.Contact(id)
	if contact.State != supervisor.Running {
		return nil
	}
	asked := time.Now()
	// It names no action, so a node that does not know the field refuses it.
	result, _ := c.send(ctx, id, contact.Gone, &pb.ActionRequest{Id: rand.Text(), LatestOf: output})
	var last *Message
	if result.GetLatest() != nil {
		last = messageOf(result.GetLatest(), asked.Add(-result.GetAge().AsDuration()))
	} else if !result.GetNothingSent() {
		return nil // it may have sent something since the owner did
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// The time on the way counts for the node, whose own word is the safer one.
	if p := c.published[id+"/"+output]; p.by == contact.Beacon.GetBoot() && p.Message != nil &&
		(last == nil || p.Known.Sub(last.Known) > time.Since(asked)) {
		return p.Message
	}
	return last
}

// publication is what the owner last published on an output, and the boot id of the process in whose stead.
type publication struct {
	*Message
	by uint64
}

// standsAlone is false for a change to a screen's tree. A new tap is sent a whole one.
func standsAlone(v value.Value) bool {
	if v.Type != "agentkit.v1.TreeUpdate" {
		return true
	}
	update, _ := value.Unmarshal[*pb.TreeUpdate](v)
	return update.GetWhole()
}
