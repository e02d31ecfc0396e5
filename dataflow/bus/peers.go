package bus

import (
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// peer is what a sender knows of one receiving input.
type peer struct {
	*pb.Receiver
	added time.Time
	// latest is nil until the receiver has answered this sender.
	latest *pb.Feedback
	// gone receivers are never waited for, and lagging ones not until they catch up.
	gone, lagging bool
	// lane is set if the receiver is on another machine.
	lane *lane
	// socket is set while a direct input is connected. key is the offer that was last dialled.
	socket  *socket
	key     []byte
	dialled time.Time
}

func (p *peer) isLocal() bool { return p.lane == nil && !p.gone }

func (p *peer) reachedByLane() bool { return p.lane != nil && !p.gone }

// SetReceivers replaces the receivers, of which it serves those wired to this output.
// One that stays as it was notices nothing.
func (s *Sender) SetReceivers(receivers []*pb.Receiver) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var peers, added []*peer
	for _, receiver := range receivers {
		if receiver.GetOutput() != s.output {
			continue
		}
		p := s.peer(receiver.GetNode(), receiver.GetInput())
		if p == nil || !proto.Equal(p.Receiver, receiver) {
			p = &peer{Receiver: receiver, added: time.Now(), gone: slices.Contains(s.gone, receiver.GetNode())}
			added = append(added, p)
		}
		peers = append(peers, p)
	}
	if slices.Equal(peers, s.peers) {
		return nil
	}
	if !s.listening {
		if err := s.conn.subscribe(s.conn.Feedback(s.node, s.output, Any), s.hear); err != nil {
			return err
		}
		s.listening = true
	}
	for _, p := range s.peers {
		if !slices.Contains(peers, p) {
			p.hangUp()
		}
	}
	s.peers = peers
	s.gatherBeacons()
	for _, p := range added {
		if p.GetRemote() {
			p.lane = newLane(s, p)
			p.lane.probe()
		}
	}
	s.probe()
	wake(s.changed)
	return nil
}

func (s *Sender) peer(node, input string) *peer {
	for _, p := range s.peers {
		if p.GetNode() == node && p.GetInput() == input {
			return p
		}
	}
	return nil
}

// SetGone names the receiving nodes that must not be waited for. Those on other
// machines are sent nothing. One that comes back is given a resync.
func (s *Sender) SetGone(nodes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gone = nodes
	for _, p := range s.peers {
		gone := slices.Contains(nodes, p.GetNode())
		if gone == p.gone {
			continue
		}
		p.gone = gone
		if p.lane != nil {
			p.lane.startOver()
		} else if s.resync != nil && !gone && p.latest != nil {
			s.resync() // it may have joined while Heard was still false
		}
		wake(s.changed)
		wake(s.confirmed)
	}
}

func (s *Sender) holdsUp(p *peer) bool {
	switch {
	case p.gone || p.lagging || p.lane != nil && !p.GetBackpressure():
		return false
	case p.latest == nil:
		return true
	case p.lane != nil:
		return len(p.lane.queue) > 0 || s.sequence >= p.latest.GetCredit()
	}
	return s.position-p.latest.GetPosition() >= window || p.GetBackpressure() && s.sequence >= p.latest.GetCredit()
}

func (s *Sender) hear(m *nats.Msg) {
	feedback := new(pb.Feedback)
	if proto.Unmarshal(m.Data, feedback) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch p := s.peer(Party(m.Subject), feedback.GetInput()); {
	case p == nil:
	case p.lane != nil:
		p.lane.hear(feedback)
	case !s.connect(p, feedback) && p.socket == nil:
		s.hearLocal(p, feedback)
	}
}

func (s *Sender) hearLocal(p *peer, feedback *pb.Feedback) {
	if feedback.GetSenderBoot() != s.boot {
		s.probe()
		return
	}
	if !feedback.GetMaps() && feedback.GetReceiverBoot() != p.latest.GetReceiverBoot() {
		s.probe() // it may have joined on a message, and so have seen no offer
	}
	s.note(p, feedback)
	if feedback.GetBeacon() != nil {
		s.gatherBeacons()
	}
	if s.position-feedback.GetPosition() < window {
		p.lagging = false
	}
}

// note takes a peer's answer to this sender.
func (s *Sender) note(p *peer, feedback *pb.Feedback) {
	joined := feedback.GetReceiverBoot() != p.latest.GetReceiverBoot()
	if s.resync != nil && (joined || feedback.GetDropped() > p.latest.GetDropped()) {
		s.resync()
	}
	p.latest = feedback
	wake(s.changed)
	wake(s.confirmed)
}

// beacons are the latest of the receivers on this machine. They are replaced and
// never changed, since a waiting Send holds those that it began with.
type beacons struct {
	of   []*peer
	list []*pb.Beacon
}

func (s *Sender) gatherBeacons() {
	all := new(beacons)
	for _, p := range s.peers {
		if beacon := p.latest.GetBeacon(); beacon != nil && p.lane == nil {
			all.of, all.list = append(all.of, p), append(all.list, beacon)
		}
	}
	s.beacons = all
}

// withNewcomers adds the beacons of the receivers that known lacks altogether.
func (known *beacons) withNewcomers(current *beacons) []*pb.Beacon {
	list := slices.Clip(known.list)
	if known != current {
		for i, p := range current.of {
			if !slices.Contains(known.of, p) {
				list = append(list, current.list[i])
			}
		}
	}
	return list
}
