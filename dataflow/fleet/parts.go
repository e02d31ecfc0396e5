package fleet

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"agentkit/dataflow/broker"
	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/link"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// partWait is how long a part may take to cross a link.
	partWait = 2 * time.Minute
	// applyWait is how long a board may take to stop and start the nodes that a reload changes.
	applyWait     = 30 * time.Second
	maxPartDigest = 256
)

// share is what a flow gives to one machine.
type share struct {
	part   *graph.Part
	digest string
	rights bus.Rights
	empty  bool
}

func (h *Hub) shareOf(flow *graph.Flow, machine string) (share, error) {
	part, err := flow.Part(machine)
	if err != nil {
		return share{}, err
	}
	var setups []*pb.Setup
	for _, node := range flow.Nodes {
		if node.Machine == machine {
			setups = append(setups, node.Setup)
		}
	}
	rights := broker.MachineRights(setups)
	rights.Publish = append(rights.Publish, markUp(h.config.Conn.Subjects, machine))
	rights.Subscribe = append(rights.Subscribe, markDown(h.config.Conn.Subjects, machine))
	return share{part: part, digest: part.Digest(), rights: rights, empty: len(setups) == 0}, nil
}

// sharesOf covers the machines of the flow, and all that the hub has met. The lock is held.
func (h *Hub) sharesOf(flow *graph.Flow) (shares map[string]share, err error) {
	shares = map[string]share{}
	names := flow.Machines()
	for name := range h.machines {
		names = append(names, name)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if shares[name], err = h.shareOf(flow, name); err != nil {
			return nil, err
		}
	}
	return shares, nil
}

// assign is called under the lock.
func (h *Hub) assign(name string, part share) *machine {
	if h.machines[name] == nil {
		h.machines[name] = new(machine)
	}
	m := h.machines[name]
	m.part, m.offered, m.replaced = part, share{}, m.part.digest != part.digest
	h.link.SetRights(name, part.rights)
	return m
}

// Apply gives each machine its part of a flow, now or when it is next in reach.
// It returns at once, and [Hub.ConfirmApply] waits for the outcome.
func (h *Hub) Apply(flow *graph.Flow) (err error) {
	h.update(func() {
		var shares map[string]share
		if shares, err = h.sharesOf(flow); err != nil {
			return
		}
		h.flow = flow
		for name, part := range shares {
			h.assign(name, part)
		}
	})
	return err
}

// ConfirmApply waits for the machines in reach to run their parts. Its outcome names the
// others, which get theirs later. Its error is for a part that was refused, is late, or may have left something on.
func (h *Hub) ConfirmApply(ctx context.Context) (Outcome, error) {
	names := h.concerned()
	missed, failures := h.confirm(ctx, applyWait, names, func(m *machine) (_ bool, problem string) {
		if m.news.refuses(m.part.digest) {
			return true, m.news.Problem
		}
		if m.replaced {
			problem = m.session.followed.Stranded
		}
		return m.session.followed.Run == h.run && m.session.followed.Digest == m.part.digest, problem
	})
	return Outcome{Unreachable: missed}, failures
}

// Check asks each machine in reach whose part would change whether it would run the new one. It changes nothing.
func (h *Hub) Check(ctx context.Context, flow *graph.Flow) error {
	h.mu.Lock()
	shares, err := h.sharesOf(flow)
	var names []string
	for name, part := range shares {
		if m := h.machines[name]; m.inTouch() && m.news.Digest != part.digest {
			m.offered, names = part, append(names, name)
		}
	}
	h.mu.Unlock()
	slices.Sort(names)
	ctx, cancel := context.WithTimeout(ctx, applyWait)
	defer cancel()
	failures := make([]error, len(names))
	var asking sync.WaitGroup
	for i, name := range names {
		asking.Go(func() {
			if err := h.Ask(ctx, name, methodCheck, shares[name].digest, nil); !errors.Is(err, ErrUnreachable) {
				failures[i] = err
			}
		})
	}
	asking.Wait()
	return errors.Join(append(failures, err)...)
}

// servePart answers a digest with the part that has it, or with null.
func (h *Hub) servePart(name string, conn net.Conn) {
	var digest string
	if conn.SetDeadline(time.Now().Add(partWait)) != nil || link.ReadFrame(conn, &digest, maxPartDigest) != nil {
		return
	}
	var part *graph.Part
	h.mu.Lock()
	if m := h.machines[name]; m != nil && m.refusal == "" {
		for _, candidate := range []share{m.part, m.offered} {
			if candidate.digest == digest {
				part = candidate.part
			}
		}
	}
	h.mu.Unlock()
	if link.WriteFrame(conn, part, graph.MaxPart) == nil {
		_, _ = conn.Read(make([]byte, 1)) // until the board has it all, and hangs up
	}
}

// Fetch gets the part with this digest from the hub.
func (u *Uplink) Fetch(ctx context.Context, digest string) (*graph.Part, error) {
	ctx, cancel := context.WithTimeout(ctx, partWait)
	defer cancel()
	conn, err := u.config.Spoke.Dial(ctx, partService)
	if err != nil {
		return nil, err
	}
	hangUp := func() { _ = conn.Close() }
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	var part *graph.Part
	if err = link.WriteFrame(conn, digest, maxPartDigest); err == nil {
		err = link.ReadFrame(conn, &part, graph.MaxPart)
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("fetch this machine's part of the flow: %w", err)
	case part == nil:
		return nil, errors.New("the hub has replaced this machine's part of the flow meanwhile")
	}
	return part, nil
}
