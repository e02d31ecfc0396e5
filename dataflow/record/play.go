package record

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/supervisor"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// finishPatience is how long the nodes may go without taking or sending a message, once
	// the recording is over, before the flow is stopped.
	finishPatience = 10 * time.Second
	// lingering is how long nodes that never finish by themselves have for its last messages.
	lingering = 500 * time.Millisecond
)

// stage is the running flow.
type stage struct {
	nodes *supervisor.Supervisor
	conn  *bus.Conn
}

// part is one recorded output, as one stand-in sends it.
type part struct {
	standIn, output string
	// until is the time of the last message to send.
	until     time.Duration
	receivers []string
	sender    *bus.Sender
}

// tally is how far a replay has come.
type tally struct {
	messages uint64
	took     time.Duration
	// lag is the most that a message was sent after its time.
	lag time.Duration
	// played is set once all is sent, and finished once the nodes have worked that off.
	played, finished bool
}

// Attach joins a flow that has yet to launch. After it succeeds, Result must be called.
func (r *Replay) Attach(ctx context.Context, nodes *supervisor.Supervisor, conn *bus.Conn) error {
	r.stage = stage{nodes, conn}
	if r.check == nil {
		return nil
	}
	return r.check.listen(ctx, r.stage)
}

// Play sends the recording, and returns when the flow is ready to be stopped, or ctx has ended.
func (r *Replay) Play(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-r.stage.nodes.Stopping():
			cancel()
		case <-ctx.Done():
		}
	}()
	if err := r.send(ctx); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return err
	}
	r.tally.played = true
	r.stage.nodes.Finish(slices.DeleteFunc(slices.Clone(r.standIns), func(id string) bool { return id == checkerID }))
	r.tally.finished = r.awaitNodes(ctx)
	return nil
}

func (r *Replay) send(ctx context.Context) (err error) {
	for _, parts := range r.parts {
		for _, p := range parts {
			if p.sender, err = r.stage.nodes.StandIn(ctx, p.standIn, p.output); err != nil {
				return err
			}
		}
	}
	pace := pacer{speed: r.options.Speed}
	defer func() { r.tally.took, r.tally.lag = pace.took(), pace.lag }()
	// latest holds, by node, the part that has sent to it last.
	latest := map[string]*part{}
	for e, err := range r.file.Entries(func(source string) bool { return r.parts[source] != nil }) {
		if err != nil {
			return err
		}
		if e.Message == nil {
			continue
		}
		if err := pace.await(ctx, e.At); err != nil {
			return err
		}
		for _, p := range r.parts[e.Source] {
			if e.At > p.until {
				continue
			}
			if err := p.send(ctx, e.Message, latest); err != nil {
				return fmt.Errorf("%s, message %d: %w", e.Source, e.Message.GetSequence(), err)
			}
		}
		if !r.runs(nodeOf(e.Source)) {
			r.tally.messages++
		}
	}
	for _, parts := range r.parts {
		for _, p := range parts {
			if err := p.sender.Settle(ctx); err != nil {
				return err
			}
			p.sender.Probe()
		}
	}
	// A node may act on the silence at the end.
	return pace.await(ctx, r.summary.length)
}

// send first lets each receiver queue what another output has sent it, since the bus keeps order only within one.
func (p *part) send(ctx context.Context, m *pb.Envelope, latest map[string]*part) error {
	for _, node := range p.receivers {
		if other := latest[node]; other != nil && other != p {
			if err := other.sender.Settle(ctx); err != nil {
				return err
			}
		}
		latest[node] = p
	}
	return p.sender.Send(ctx, value.In(m), m.GetMetadata())
}

// pacer waits for the recorded times, the first of which is now.
type pacer struct {
	speed      float64
	began      time.Time
	first, lag time.Duration
}

func (p *pacer) await(ctx context.Context, at time.Duration) error {
	if p.began.IsZero() {
		p.began, p.first = time.Now(), at
	}
	if math.IsInf(p.speed, 1) {
		return ctx.Err()
	}
	early := scale(at-p.first, p.speed) - p.took()
	p.lag = max(p.lag, -early)
	return pause(ctx, early)
}

func (p *pacer) took() time.Duration {
	if p.began.IsZero() {
		return 0
	}
	return time.Since(p.began)
}

func pause(ctx context.Context, d time.Duration) error {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// awaitNodes reports whether the nodes that can finish have done so. It waits while they make headway.
func (r *Replay) awaitNodes(ctx context.Context) bool {
	ids := r.finishers()
	patience := finishPatience
	for _, id := range ids {
		patience = max(patience, r.Flow.Node(id).FinishGrace)
	}
	for before := r.headway(ids); ; {
		turn, cancel := context.WithTimeout(ctx, patience)
		finished := r.stage.nodes.AwaitNodes(turn, ids)
		cancel()
		if finished {
			if len(ids) < len(r.Flow.Nodes) {
				_ = pause(ctx, lingering) // the stop follows either way
			}
			return true
		}
		now := r.headway(ids)
		if now == before || ctx.Err() != nil {
			// The flow's own end also ends ctx, and may have been seen first.
			return r.stage.nodes.AwaitNodes(turn, ids)
		}
		before = now
	}
}

// finishers returns the nodes whose inputs all close once the stand-ins have finished.
func (r *Replay) finishers() (ids []string) {
	done := map[string]bool{}
	for found := true; found; {
		found = false
		for _, n := range r.Flow.Nodes {
			wires := edges(n)
			if !done[n.ID] && (n.StandIn || len(wires) > 0) && !slices.ContainsFunc(wires, func(w *pb.Wire) bool { return !done[w.GetNode()] }) {
				done[n.ID], ids, found = true, append(ids, n.ID), true
			}
		}
	}
	return ids
}

// headway grows while these nodes take messages, or send those that a check waits for.
func (r *Replay) headway(ids []string) (count uint64) {
	for _, node := range r.stage.nodes.Status().Nodes {
		for _, input := range node.Inputs {
			if slices.Contains(ids, node.ID) && !strings.HasPrefix(input.Source, "timer/") {
				count += input.Received
			}
		}
	}
	if r.check != nil {
		count += r.check.paired.Load()
	}
	return count
}
