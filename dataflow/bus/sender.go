package bus

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// window is the most that a sender has on the way to a receiver, in bytes.
	window = 4 * chunkSize
	// frameCost is added to each frame's payload in that count, for its envelope.
	frameCost = 64
	// patience is how long a drop_oldest receiver can hold a sender up, once,
	// and how often a waiting sender asks again for feedback.
	patience = 250 * time.Millisecond
	// joinPatience is the same for a drop_oldest receiver not yet heard from.
	joinPatience = time.Second
)

// Sender sends the messages of one output. It is safe for concurrent use.
type Sender struct {
	// Epoch, if set before the first Send, gives the halt epoch of each message.
	Epoch func() uint64

	conn            *Conn
	subject, source string
	presence        string
	boot            uint64
	created         time.Time
	resync          func()
	// turn is held for a whole Send, so that the chunks of two messages never mix.
	turn chan struct{}
	// changed wakes the holder of turn.
	changed chan struct{}
	// outgoing belongs to the holder of turn, and spares an allocation per message.
	outgoing pb.Envelope

	mu       sync.Mutex
	sequence uint64 // of the last message sent
	position uint64
	peers    []*peer
	beacons  []*pb.Beacon
	buffer   []byte
	// tappedUntil is when the latest word from a tap runs out.
	tappedUntil time.Time
	countsTaps  bool
}

// peer is what a sender knows of one receiving input.
type peer struct {
	*pb.Receiver
	// latest is nil until the receiver has answered this sender.
	latest *pb.Feedback
	// gone receivers are never waited for, and lagging ones not until they catch up.
	gone, lagging bool
}

// NewSender opens an output. Of receivers, it serves those wired to this output.
// It calls resync, if not nil, when one of them joins or misses a message; resync must not block.
func (c *Conn) NewSender(node, output string, receivers []*pb.Receiver, resync func()) (*Sender, error) {
	s := &Sender{
		conn: c, subject: c.Output(node, output), source: node + "/" + output, presence: c.Presence(node, output),
		boot: newBoot(), created: time.Now(), resync: resync,
		turn: make(chan struct{}, 1), changed: make(chan struct{}, 1),
	}
	for _, receiver := range receivers {
		if receiver.GetOutput() == output {
			s.peers = append(s.peers, &peer{Receiver: receiver})
		}
	}
	if len(s.peers) == 0 {
		return s, nil
	}
	if err := c.subscribe(c.Feedback(node, output, Any), s.hear); err != nil {
		return nil, err
	}
	s.Probe()
	return s, nil
}

// Send returns once the whole message is on its way. It waits while a
// backpressure receiver has no room.
func (s *Sender) Send(ctx context.Context, v value.Value, metadata map[string]string) error {
	extra := 0
	for key, text := range metadata {
		extra += len(key) + len(text) + 8
	}
	if err := errors.Join(checkSize("a value", len(v.Data), MaxPayload), checkSize("metadata", extra, maxMetadata)); err != nil {
		return err
	}
	var epoch uint64
	if s.Epoch != nil {
		epoch = s.Epoch()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A command is as old as its Send, however long it then waits for its turn or for room.
	known := s.beacons
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	e := &s.outgoing
	defer func() {
		e.Payload, e.Metadata, e.Chunk = nil, nil, nil
		<-s.turn
	}()

	e.Source, e.Sequence, e.TimeUnixNano, e.Boot = s.source, s.sequence+1, time.Now().UnixNano(), s.boot
	e.Type, e.Encoding, e.Payload, e.Metadata, e.Epoch = v.Type, v.Encoding, v.Data, metadata, epoch
	for frame := range frames(e) {
		if err := s.sendFrame(ctx, frame, known, uint64(len(frame.GetPayload())+extra+frameCost)); err != nil {
			return err
		}
		extra = 0
	}
	s.sequence++
	return nil
}

// takeTurn releases the lock while it waits.
func (s *Sender) takeTurn(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	select {
	case s.turn <- struct{}{}:
		return nil
	default:
	}
	s.mu.Unlock()
	defer s.mu.Lock()
	select {
	case s.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (s *Sender) sendFrame(ctx context.Context, frame *pb.Envelope, known []*pb.Beacon, cost uint64) error {
	// One ticker spans the waits, or feedback from one receiver could for ever
	// put off giving up on another.
	var impatience *time.Ticker
	defer func() {
		if impatience != nil {
			impatience.Stop()
		}
	}()
	for {
		if !slices.ContainsFunc(s.peers, s.holdsUp) {
			frame.Position, frame.Beacons = s.position+cost, withNewcomers(known, s.beacons)
			err := s.publish(frame)
			if err == nil {
				s.position += cost
			}
			if !errors.Is(err, nats.ErrReconnectBufExceeded) {
				return err
			}
		}
		if impatience == nil {
			impatience = time.NewTicker(patience)
		}
		if err := s.wait(ctx, impatience.C); err != nil {
			return err
		}
	}
}

// withNewcomers adds to known the beacons of receivers that it lacks altogether.
// A receiver keeps its place in the list, and a newcomer goes at the end.
func withNewcomers(known, current []*pb.Beacon) []*pb.Beacon {
	if len(known) == len(current) {
		return known
	}
	return append(slices.Clip(known), current[len(known):]...)
}

func (s *Sender) holdsUp(p *peer) bool {
	switch {
	case p.gone || p.lagging:
		return false
	case p.latest == nil:
		return true
	}
	return s.position-p.latest.GetPosition() >= window || p.GetBackpressure() && s.sequence >= p.latest.GetCredit()
}

// wait releases the lock until feedback comes or patience runs out.
func (s *Sender) wait(ctx context.Context, impatience <-chan time.Time) error {
	s.mu.Unlock()
	select {
	case <-s.changed:
		s.mu.Lock()
		return nil
	case <-ctx.Done():
		s.mu.Lock()
		return context.Cause(ctx)
	case <-impatience:
	}
	s.mu.Lock()
	for _, p := range s.peers {
		if !p.GetBackpressure() && s.holdsUp(p) && (p.latest != nil || time.Since(s.created) >= joinPatience) {
			p.lagging = true
		}
	}
	s.probe()
	return nil
}

func (s *Sender) publish(frame *pb.Envelope) (err error) {
	if s.buffer, err = appendFrame(s.buffer[:0], frame); err != nil {
		return err
	}
	return s.conn.nats.Publish(s.subject, s.buffer)
}

// Probe tells the receivers how far the output has come, so that they can count
// what they have lost, and asks for their feedback.
func (s *Sender) Probe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probe()
}

func (s *Sender) probe() {
	// A probe that is lost is sent again by whoever waits for its answer.
	_ = s.publish(&pb.Envelope{Source: s.source, Probe: true, Boot: s.boot, Sequence: s.sequence, Position: s.position})
}

// SetGone names the receiving nodes that must not be waited for.
func (s *Sender) SetGone(nodes []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.peers {
		if gone := slices.Contains(nodes, p.GetNode()); gone != p.gone {
			p.gone = gone
			if s.countsTaps && !gone && p.latest != nil {
				s.resync() // it may have joined while Heard was still false
			}
			wake(s.changed)
		}
	}
}

func (s *Sender) hear(m *nats.Msg) {
	feedback := new(pb.Feedback)
	if proto.Unmarshal(m.Data, feedback) != nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	node := Party(m.Subject)
	i := slices.IndexFunc(s.peers, func(p *peer) bool { return p.GetNode() == node && p.GetInput() == feedback.GetInput() })
	if i < 0 {
		return
	}
	if feedback.GetSenderBoot() != s.boot {
		s.probe()
		return
	}
	p := s.peers[i]
	joined := feedback.GetReceiverBoot() != p.latest.GetReceiverBoot()
	if s.resync != nil && (joined || feedback.GetDropped() > p.latest.GetDropped()) {
		s.resync()
	}
	s.noteBeacon(p.latest.GetBeacon(), feedback.GetBeacon())
	p.latest = feedback
	if s.position-feedback.GetPosition() < window {
		p.lagging = false
	}
	wake(s.changed)
}

// noteBeacon puts a peer's new beacon in the place of its old one. It copies the
// list, since a waiting Send holds the one that it began with.
func (s *Sender) noteBeacon(old, current *pb.Beacon) {
	if current == nil {
		return
	}
	s.beacons = slices.Clone(s.beacons)
	if i := slices.Index(s.beacons, old); i >= 0 {
		s.beacons[i] = current
	} else {
		s.beacons = append(s.beacons, current)
	}
}

// wake signals a channel of capacity 1 without ever blocking.
func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
