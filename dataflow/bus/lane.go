package bus

import (
	"maps"
	"slices"
	"time"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// leastChunk is the smallest part of a payload on a link, and how often its receiver answers.
	leastChunk = 4 << 10
	// leastWindow is where a lane's window starts. It grows up to window.
	leastWindow = 4 * leastChunk
	// linkDelay is how long a lane's window should take to cross. Commands, beacons and
	// the link's own pings queue behind it.
	linkDelay = 200 * time.Millisecond
	// maxWaiting bounds the bytes that wait for a link, besides the message that is crossing and the newest.
	maxWaiting = 4 << 20
)

// parcel is a message for other machines, shared by their lanes.
type parcel struct {
	value    value.Value
	metadata map[string]string
	// extra is what the metadata counts for in the window.
	extra    int
	sequence uint64
	began    time.Time
	late     uint32
	// void is set if it stems from an earlier epoch than its sender's.
	void bool
}

func (p *parcel) cost() int { return len(p.value.Data) + p.extra + frameCost }

// lane feeds one input on another machine, on a subject of its own and at the pace of
// its link. It has no goroutine or timer: sends move it, and so does the feedback that
// such an input gives twice a second. The sender's lock guards it.
type lane struct {
	sender  *Sender
	peer    *peer
	subject string
	// boot is its own, since it counts its own positions.
	boot uint64

	// queue begins with the message that is crossing, of which offset bytes have left.
	queue          []*parcel
	offset, queued int
	position       uint64
	window         uint64
	// held has left on a backpressure wire, and is kept until the receiver confirms it.
	held []heldParcel
	// told is the last sequence number that the receiver has been sent.
	told   uint64
	probed time.Time
	// heard is when the latest beacon came, and epochSince when its epoch began to.
	heard, epochSince time.Time
	// timed is the frame whose answer will show the link's speed.
	timed struct {
		at              time.Time
		position, ahead uint64
	}
}

type heldParcel struct {
	*parcel
	// end is the position of its last frame.
	end uint64
}

func newLane(s *Sender, p *peer) *lane {
	return &lane{
		sender: s, peer: p, subject: s.conn.Wire(s.node, s.output, p.GetNode(), p.GetInput()), boot: newBoot(), window: leastWindow,
	}
}

// dispatch hands a message to the lanes, and copies it if one has to keep it.
func (s *Sender) dispatch(p *parcel) {
	kept := false
	for _, peer := range s.peers {
		if l := peer.lane; peer.reachedByLane() {
			l.queue, l.queued = append(l.queue, p), l.queued+p.cost()
			l.pump()
			kept = kept || len(l.queue)+len(l.held) > 0
		}
	}
	if kept {
		p.value.Data, p.metadata = slices.Clone(p.value.Data), maps.Clone(p.metadata)
	}
}

// startOver forgets what waited for a receiver that has gone, and all that it said before it came back.
func (l *lane) startOver() {
	l.queue, l.offset, l.queued, l.window, l.timed.at = nil, 0, 0, leastWindow, time.Time{}
	l.peer.latest, l.held = nil, nil
	l.probe()
}

// sequence is that of the message before the next one that the receiver will get.
func (l *lane) sequence() uint64 {
	if len(l.queue) > 0 {
		return l.queue[0].sequence - 1
	}
	return l.sender.sequence
}

// ahead is the number of bytes that the receiver has not confirmed.
func (l *lane) ahead() uint64 { return l.position - min(l.position, l.peer.latest.GetPosition()) }

func (l *lane) probe() {
	if l.peer.gone {
		return
	}
	l.probed, l.told = time.Now(), l.sequence()
	// If it is lost, the next feedback shows that.
	_ = l.sender.publish(l.subject, &pb.Envelope{
		Source: l.sender.source, Probe: true, Boot: l.boot, Sequence: l.told, Position: l.position, Held: uint32(len(l.held)),
	})
}

func (l *lane) hear(feedback *pb.Feedback) {
	before := l.peer.latest
	if l.peer.gone {
		return
	}
	if feedback.GetReceiverBoot() != before.GetReceiverBoot() {
		l.held = nil // the process before may have acted on them
	}
	if feedback.GetSenderBoot() != l.boot {
		l.probe()
		return
	}
	l.heard = time.Now()
	if before != nil && before.GetBeacon().GetEpoch() != feedback.GetBeacon().GetEpoch() {
		l.epochSince = l.heard
	}
	l.sender.note(l.peer, feedback)
	if timed := l.timed; !timed.at.IsZero() && feedback.GetPosition() >= timed.position {
		// The chunk more evens out lanes that share a link. Without it, the first would keep the others small for good.
		fits := timed.ahead*uint64(linkDelay)/uint64(max(l.heard.Sub(timed.at), 1)) + leastChunk
		l.window, l.timed.at = max(leastWindow, min(fits, 2*l.window, window)), time.Time{}
	}
	l.settle(feedback)
	l.pump()
	// Frames that were lost are never confirmed, but a probe's position is.
	owed := l.ahead() > 0 || l.peer.GetBackpressure() && feedback.GetCredit() <= l.sequence() || l.told < l.sequence()
	if owed && feedback.GetPosition() == before.GetPosition() && time.Since(l.probed) >= patience {
		l.probe()
	}
}

// settle lets go of what has arrived. If the receiver has got past a message
// that has not, as when the link reconnects, all from that one on are sent again.
func (l *lane) settle(feedback *pb.Feedback) {
	l.held = slices.DeleteFunc(l.held, func(h heldParcel) bool { return h.sequence <= feedback.GetSequence() })
	if len(l.held) == 0 || feedback.GetPosition() < l.held[0].end {
		return
	}
	var again []*parcel
	for _, h := range l.held {
		again, l.queued = append(again, h.parcel), l.queued+h.cost()
	}
	l.queue, l.offset, l.held = append(again, l.queue...), 0, nil
}

// pump sends what the window has room for.
func (l *lane) pump() {
	l.shed()
	for len(l.queue) > 0 && l.peer.latest != nil && l.ahead() < l.window {
		p := l.queue[0]
		frame := l.nextFrame(p)
		if l.sender.publish(l.subject, frame) != nil {
			return // the next feedback tries again
		}
		l.position = frame.GetPosition()
		if l.offset += len(frame.GetPayload()); l.offset == len(p.value.Data) {
			if l.peer.GetBackpressure() {
				l.held = append(l.held, heldParcel{p, l.position})
			}
			l.queue[0] = nil
			l.queue, l.offset, l.queued, l.told = l.queue[1:], 0, l.queued-p.cost(), p.sequence
			l.shed()
		}
		// With more to follow, the answer to this frame comes as soon as it can.
		if l.timed.at.IsZero() && len(l.queue) > 0 && l.ahead() >= l.window {
			l.timed.at, l.timed.position, l.timed.ahead = time.Now(), l.position, l.ahead()
		}
	}
}

// shed drops the oldest messages that a link is too slow for. The one that is crossing and the newest stay.
func (l *lane) shed() {
	first, longest := min(l.offset, 1), patience
	if l.peer.latest == nil {
		longest = joinPatience
	}
	for len(l.queue) > first+1 && !l.peer.GetBackpressure() {
		oldest, waiting := l.queue[first], l.queued-l.queue[len(l.queue)-1].cost()-first*l.queue[0].cost()
		if waiting <= maxWaiting && time.Since(oldest.began) <= longest {
			return
		}
		l.queue[first] = l.queue[0]
		l.queue[0] = nil
		l.queue, l.queued = l.queue[1:], l.queued-oldest.cost()
	}
}

func (l *lane) nextFrame(p *parcel) *pb.Envelope {
	whole := p.value.Data
	frame := &pb.Envelope{
		Source: l.sender.source, Sequence: p.sequence, TimeUnixNano: p.began.UnixNano(), Boot: l.boot, Held: uint32(len(l.held)),
		Type: p.value.Type, Encoding: p.value.Encoding, Payload: whole[l.offset:min(l.offset+int(l.window/4), len(whole))],
	}
	frame.Position = l.position + uint64(len(frame.GetPayload())+frameCost)
	if len(frame.GetPayload()) < len(whole) {
		frame.Chunk = &pb.Chunk{Offset: uint64(l.offset), Total: uint64(len(whole))}
	}
	if l.offset == 0 {
		frame.Metadata, frame.Late, frame.Beacons = p.metadata, p.late, []*pb.Beacon{l.beaconFor(p)}
		frame.Position += uint64(p.extra)
	}
	return frame
}

// beaconFor dates the latest beacon back to when the message was sent, if it has waited
// since before that came. It voids the epoch of one that must command nothing.
func (l *lane) beaconFor(p *parcel) *pb.Beacon {
	latest := l.peer.latest.GetBeacon()
	beacon := &pb.Beacon{Boot: latest.GetBoot(), UptimeNanos: latest.GetUptimeNanos() - int64(max(0, l.heard.Sub(p.began)))}
	if !p.void && !p.began.Before(l.epochSince) {
		beacon.Epoch = latest.GetEpoch()
	}
	return beacon
}
