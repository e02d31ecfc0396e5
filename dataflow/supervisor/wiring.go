package supervisor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/bus"
	"agentkit/dataflow/graph"
	"agentkit/dataflow/logs"
	"agentkit/internal/home"
	pb "agentkit/proto/agentkit/v1"
)

// adopt makes a flow the current one. Of its members, those that are new get their
// credentials, and all get their receivers. It does all that it can before it
// reports an error. The lock is held, unless the supervisor is being prepared.
func (s *Supervisor) adopt(flow *graph.Flow, members []*member) (err error) {
	before, receivers := s.byID, receiversOf(flow)
	s.flow, s.members, s.byID = flow, members, make(map[string]*member, len(members))
	for i, m := range members {
		id := m.node.ID
		s.byID[id], m.cutOffBy = m, flow.Nodes[i].CutOffBy
		var trouble error
		switch {
		case m.remote != nil:
		case before[id] != m:
			trouble = s.enrol(m, receivers[id])
		case !sameReceivers(m.receivers, receivers[id]):
			trouble = s.rewire(m, receivers[id])
		}
		if trouble != nil {
			err = errors.Join(err, fmt.Errorf("node %q: %w", id, trouble))
		}
	}
	s.meetPeers()
	err = errors.Join(err, s.feeds.route(receivers))
	for name, sender := range s.senders {
		id, _, _ := strings.Cut(name, "/")
		if s.feeds.uses(sender) || s.byID[id] != nil && slices.Contains(s.byID[id].captors(), sender) {
			continue
		}
		err = errors.Join(err, sender.SetReceivers(nil))
	}
	return err
}

// receiversOf is [graph.Flow.Receivers] for the core and every node that has any.
func receiversOf(flow *graph.Flow) map[string][]*pb.Receiver {
	receivers := map[string][]*pb.Receiver{}
	for _, node := range flow.Nodes {
		for _, wire := range node.Setup.GetInputs() {
			if source := wire.GetNode(); wire.GetTimer() == nil && receivers[source] == nil {
				receivers[source] = flow.Receivers(source)
			}
		}
	}
	return receivers
}

// sameReceivers ignores their order, which follows that of the nodes in the file.
func sameReceivers(a, b []*pb.Receiver) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(r *pb.Receiver) bool {
		return !slices.ContainsFunc(b, func(other *pb.Receiver) bool { return proto.Equal(r, other) })
	})
}

func (m *member) user() string { return "node:" + m.node.ID }

// enrol lets a new node of this machine onto the bus.
func (s *Supervisor) enrol(m *member, receivers []*pb.Receiver) error {
	m.receivers = receivers
	m.launch.Bus = s.config.Issue(m.user(), s.config.Conn.NodeRights(m.node.Setup))
	var stdoutErr, logsErr error
	m.stdoutAs, stdoutErr = s.sender(m.node.ID, m.node.SendStdoutAs, receivers)
	m.logsAs, logsErr = s.sender(m.node.ID, m.node.SendLogsAs, receivers)
	if m.node.Dynamic {
		s.notes.add(m, logs.Info, "waits to be started by hand, with AGENTKIT_NODE="+m.node.ID)
	}
	return errors.Join(stdoutErr, logsErr)
}

// rewire gives new receivers to a node that goes on.
func (s *Supervisor) rewire(m *member, receivers []*pb.Receiver) (err error) {
	if m.life != nil && !sameReceivers(m.ownReceivers(m.receivers), m.ownReceivers(receivers)) {
		m.life.outdated = true
	}
	m.receivers, m.rewired = receivers, true
	for _, sender := range m.captors() {
		err = errors.Join(err, sender.SetReceivers(receivers))
	}
	return err
}

// ownReceivers leaves out those that the supervisor serves in the node's stead.
func (m *member) ownReceivers(receivers []*pb.Receiver) []*pb.Receiver {
	return slices.DeleteFunc(slices.Clone(receivers), func(r *pb.Receiver) bool {
		return slices.Contains(m.launch.GetCapturedOutputs(), r.GetOutput())
	})
}

// captors returns the senders that this process has in the node's stead.
func (m *member) captors() []*bus.Sender {
	senders := slices.Clip(m.played)
	for _, sender := range []*bus.Sender{m.stdoutAs, m.logsAs} {
		if sender != nil {
			senders = append(senders, sender)
		}
	}
	return senders
}

// offerLaunches writes the files from which dynamic nodes start, and removes those of
// retired ones. It takes the lock, but not for the disk, which a halt must not wait for.
func (s *Supervisor) offerLaunches(retired []*member) (err error) {
	launches := map[string][]byte{}
	s.mu.Lock()
	for _, m := range s.members {
		if m.node.Dynamic && m.remote == nil {
			launches[m.node.ID] = m.launchLine()
		}
	}
	s.mu.Unlock()
	for _, m := range retired {
		if m.node.Dynamic && m.remote == nil && launches[m.node.ID] == nil {
			err = errors.Join(err, home.Remove(s.config.State.DynamicLaunch(m.node.ID)))
		}
	}
	for id, launch := range launches {
		if trouble := home.WriteFile(s.config.State.DynamicLaunch(id), launch); trouble != nil {
			err = errors.Join(err, fmt.Errorf("node %q: %w", id, trouble))
		}
	}
	return err
}

// sender returns the one sender of an output that the supervisor sends, or nil for the output "".
func (s *Supervisor) sender(node, output string, receivers []*pb.Receiver) (*bus.Sender, error) {
	if output == "" {
		return nil, nil
	}
	name := node + "/" + output
	if sender := s.senders[name]; sender != nil {
		return sender, sender.SetReceivers(receivers)
	}
	sender, err := s.config.Conn.NewSender(node, output, receivers, nil)
	if err == nil {
		sender.Epoch, s.senders[name] = s.Epoch, sender
	}
	return sender, err
}
