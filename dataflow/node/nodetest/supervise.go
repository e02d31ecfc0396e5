package nodetest

import (
	"slices"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

const heartbeat = 500 * time.Millisecond

// Halt returns when the node has carried out a halt.
func (n *Node) Halt() { n.t.Helper(); n.setHalted(true) }

// AwaitHalt returns the node's reason once it has halted the flow with [node.Halt].
func (n *Node) AwaitHalt() (reason string) {
	n.t.Helper()
	n.await("halt the flow", func() bool {
		if n.report.GetBeacon().GetEpoch() == n.control.GetEpoch() {
			reason, n.haltReason = n.haltReason, ""
		}
		return reason != ""
	})
	return reason
}

// Resume returns when the node takes commands again.
func (n *Node) Resume() { n.t.Helper(); n.setHalted(false) }

func (n *Node) setHalted(halted bool) {
	n.t.Helper()
	n.order(func(c *pb.Control) { c.Halted, c.Epoch = halted, c.GetEpoch()+1 })
	n.await("confirm", func() bool { return n.report.GetBeacon().GetEpoch() == n.control.GetEpoch() })
	n.must(n.conn.Sync(n.t.Context())) // the senders now have the new beacon too
}

func (n *Node) epoch() uint64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.control.GetEpoch()
}

// CloseInput closes an input, as when the node that feeds it has finished.
func (n *Node) CloseInput(input string) { n.t.Helper(); n.closeInput(input, false) }

// FailInput closes an input, as when the node that feeds it has failed for good.
func (n *Node) FailInput(input string) { n.t.Helper(); n.closeInput(input, true) }

func (n *Node) closeInput(input string, failed bool) {
	n.t.Helper()
	n.sender(input)
	n.order(func(c *pb.Control) {
		if !slices.ContainsFunc(c.GetClosed(), func(closed *pb.ClosedInput) bool { return closed.GetInput() == input }) {
			c.Closed = append(c.Closed, &pb.ClosedInput{Input: input, Failed: failed})
		}
	})
}

// AwaitTimeout returns when an input is timed out. See [Setup.InputTimeout].
func (n *Node) AwaitTimeout(input string) {
	n.t.Helper()
	n.await("time out input "+input, func() bool {
		return slices.ContainsFunc(n.report.GetInputs(), func(r *pb.InputReport) bool { return r.GetInput() == input && r.GetTimedOut() })
	})
}

// Stop stops the flow in order, and returns the error that the node ended with.
func (n *Node) Stop() error {
	n.t.Helper()
	n.order(func(c *pb.Control) { c.Stopping = true })
	for input := range n.inputs {
		n.CloseInput(input)
	}
	return n.Wait()
}

// Wait returns when the node has ended by itself, with the error that it ended with.
func (n *Node) Wait() error {
	n.t.Helper()
	n.await("end", func() bool { return false })
	return n.err
}

// order changes what the node is told, and tells it.
func (n *Node) order(change func(*pb.Control)) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change(n.control)
	if n.control.GetBoot() != 0 {
		_ = n.conn.Post(n.conn.Control(n.id), n.control) // the next heartbeat repeats it
	}
}

func (n *Node) heartbeat() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			n.order(func(*pb.Control) {})
		case <-n.done:
			return
		}
	}
}

func (n *Node) onReport(_ string, report *pb.Report) {
	if report.GetPhase() == pb.Phase_PHASE_DECLARED {
		n.order(func(c *pb.Control) { c.Boot = report.GetBeacon().GetBoot() })
	}
	if report.GetHalt() != "" {
		n.order(func(c *pb.Control) {
			if !c.GetHalted() && c.GetEpoch() == report.GetBeacon().GetEpoch() {
				c.Halted, c.Epoch, n.haltReason = true, c.GetEpoch()+1, report.GetHalt()
			}
		})
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.report = report
	close(n.changed)
	n.changed = make(chan struct{})
}

// await returns true when done, which is called under the lock, does, and false if the node ends first.
func (n *Node) await(what string, done func() bool) bool {
	n.t.Helper()
	deadline := time.After(patience)
	for {
		n.mu.Lock()
		ok, changed := done(), n.changed
		n.mu.Unlock()
		if ok {
			return true
		}
		select {
		case <-changed:
		case <-n.done:
			return false
		case <-deadline:
			n.t.Fatalf("node %s did not %s within %s", n.id, what, patience)
		}
	}
}
