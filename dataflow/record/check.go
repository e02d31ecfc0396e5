package record

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// checkerID is the stand-in whose inputs are the outputs that are checked.
	checkerID = "replay@check"
	// A checked output's queue holds about checkQueue bytes, in at most longestQueue messages.
	checkQueue   = 32 << 20
	longestQueue = 1 << 16
	// maxShown is how many differences are kept for an output.
	maxShown = 5
)

// checker takes what the running nodes send, without loss, and holds it against the recording.
type checker struct {
	*Comparison
	file  *File
	pairs []*pair
	wires []*pb.Wire
	// paired counts the recorded messages that have met one of the replay.
	paired atomic.Uint64

	stage stage
	inbox *bus.Inbox
	quit  context.CancelFunc
	// done gets the outcome of the goroutine that compares, which owns the pairs until then.
	done chan error
}

// pair is a recorded output, and the same in the replay.
type pair struct {
	Outcome
	node string
	// rivals are the sources of its node's inputs, if it has several.
	rivals []string
	races  races
	next   func() (Entry, error, bool)
	stop   func()
	// level is set for an actuator's state, which it repeats whenever a receiver joins. Only changes count.
	level, known               bool
	lastRecorded, lastReplayed *pb.Envelope
	// lastChange is the time of lastRecorded.
	lastChange time.Duration
	// firstAt is when the first recorded message was sent that differs or is missing, with no race to explain it.
	firstAt time.Duration
}

func (r *Replay) planCheck() error {
	r.check = &checker{Comparison: r.options.Check, file: r.file}
	known := r.summary.Sources()
	for _, n := range r.flow.Nodes {
		for _, output := range r.outputsOf(n) {
			known = append(known, n.ID+"/"+output)
		}
	}
	if err := r.check.parse(known); err != nil {
		return err
	}
	for _, o := range r.summary.Outputs {
		id := nodeOf(o.Source)
		if r.runs(id) && !r.check.ignores(o.Source) {
			p := &pair{Outcome: Outcome{Source: o.Source, Differences: []Difference{}}, node: id, firstAt: forever}
			if wires := edges(r.byID[id]); len(wires) > 1 {
				for _, wire := range wires {
					p.rivals = append(p.rivals, sourceOf(wire))
				}
			}
			r.check.pairs = append(r.check.pairs, p)
			r.check.wires = append(r.check.wires, &pb.Wire{
				Input: fmt.Sprint(len(r.check.wires)), Node: id, Output: portOf(o.Source), Backpressure: true,
				QueueSize: uint32(min(max(checkQueue/(o.largest+entryCost), 2), longestQueue)),
			})
		}
	}
	if len(r.check.wires) > 0 {
		ear := r.standIn(&graph.Node{}, checkerID)
		ear.Setup.Inputs, r.Flow.Nodes = r.check.wires, append(r.Flow.Nodes, ear)
	}
	return nil
}

func (c *checker) listen(ctx context.Context, on stage) error {
	c.stage, c.inbox = on, bus.NewInbox(on.conn, checkerID, bus.NewClock(), true)
	for _, wire := range c.wires {
		if err := c.inbox.Add(wire, bus.Hooks{}); err != nil {
			c.inbox.Close()
			return err
		}
	}
	for _, p := range c.pairs {
		p.next, p.stop = iter.Pull2(c.file.Entries(func(source string) bool { return source == p.Source || slices.Contains(p.rivals, source) }))
	}
	ctx, c.quit = context.WithCancel(context.WithoutCancel(ctx))
	c.done = make(chan error, 1)
	go func() { c.done <- c.compare(ctx) }()
	return nil
}

// compare goes on taking messages after an error, so that no node waits for it for ever.
func (c *checker) compare(ctx context.Context) (err error) {
	for len(c.pairs) > 0 {
		event, ended := c.inbox.Next(ctx)
		if ended != nil {
			break
		}
		if event.Kind == bus.Received && event.Envelope.GetSequence() != 0 && err == nil {
			err = c.take(c.pairs[event.Input], event)
		}
	}
	return err
}

func (c *checker) take(p *pair, event bus.Event) error {
	v := event.Value()
	replayed := &pb.Envelope{Type: v.Type, Encoding: v.Encoding, Payload: v.Data, Metadata: event.Envelope.GetMetadata()}
	if c.learn(p); p.level {
		if p.lastReplayed != nil && bytes.Equal(p.lastReplayed.GetPayload(), replayed.GetPayload()) {
			return nil
		}
		p.lastReplayed = &pb.Envelope{Payload: bytes.Clone(replayed.GetPayload())}
	}
	p.Replayed++
	e, found, err := p.recorded()
	switch {
	case err != nil:
		return err
	case !found:
		if p.Extra++; p.Extra == 1 {
			p.Differences = append(p.Differences, Difference{Kind: "extra", Message: p.Replayed, Replayed: brief(replayed)})
		}
		return nil
	}
	c.paired.Add(1)
	if d := c.differ(p.Source, e.Message, replayed); d != nil {
		p.Different++
		p.note(*d, e, p.Different <= maxShown)
	}
	return nil
}

// learn finds out whether an output is an actuator's state. A program says so only when it has started.
func (c *checker) learn(p *pair) {
	if !p.known {
		contact, _ := c.stage.nodes.Contact(p.node)
		port := portOf(p.Source)
		p.known, p.level = true, contact.Description.GetActuator() && (port == "state" || strings.HasSuffix(port, "_state"))
	}
}

// note keeps a difference if it is to be shown, or is the first that no race explains.
func (p *pair) note(d Difference, recorded Entry, show bool) {
	if !p.races.explain(recorded.At) && p.firstAt == forever {
		p.firstAt, show = recorded.At, true
	}
	if show {
		d.Message, d.Seconds = recorded.Message.GetSequence(), recorded.At.Seconds()
		p.Differences = append(p.Differences, d)
	}
}

// recorded returns the next message that the node itself sent in the recording.
func (p *pair) recorded() (_ Entry, found bool, _ error) {
	for {
		e, err, more := p.next()
		switch {
		case err != nil || !more:
			return Entry{}, false, err
		case e.Message != nil && e.Source != p.Source:
			p.races.input(e)
		case e.Message.GetSequence() == 0:
		case p.level && p.lastRecorded != nil && bytes.Equal(p.lastRecorded.GetPayload(), e.Message.GetPayload()):
			p.races.output()
		default:
			p.races.output()
			if p.Recorded++; p.level {
				p.lastRecorded, p.lastChange = e.Message, e.At
			}
			return e, true, nil
		}
	}
}

// finish is for when the flow has ended. It compares what is still queued, and counts what never came.
func (c *checker) finish(ctx context.Context) (err error) {
	defer c.inbox.Close()
	defer c.quit()
	for try := 0; try == 0 || err != nil && try < 5; try++ { // each waits for a busy machine
		err = c.inbox.Sync(ctx)
	}
	for _, wire := range c.wires {
		c.inbox.CloseInput(wire.GetInput(), false)
	}
	err = errors.Join(err, <-c.done)
	for _, p := range c.pairs {
		c.learn(p)
		for found := err == nil; found; {
			var e Entry
			if e, found, err = p.recorded(); found {
				if p.Missing++; p.Missing == 1 {
					p.note(Difference{Kind: "missing", Recorded: brief(e.Message)}, e, true)
				}
			}
		}
		p.stop()
	}
	return err
}

// lost returns how many messages of a pair did not reach the checker.
func (c *checker) lost(p *pair) uint64 {
	return c.inbox.Reports()[slices.Index(c.pairs, p)].GetDropped()
}
