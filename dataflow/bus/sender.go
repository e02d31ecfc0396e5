package bus

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"agentkit/dataflow/shm"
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

// Cause is what a message inherits from those that its sender made it of.
type Cause struct {
	Epoch uint64
	// Late is the envelope's field of that name.
	Late uint32
}

// Sender sends the messages of one output. It is safe for concurrent use.
type Sender struct {
	// Epoch, if set before the first Send, gives this machine's halt epoch.
	Epoch func() uint64
	// Cause, if set with it, says what the message of a Send with that context stems from.
	Cause func(context.Context) Cause
	// Stalled, if set with it, is called when a link has held a Send up for longer than a command lives.
	Stalled func()

	conn            *Conn
	node, output    string
	subject, source string
	presence        string
	boot            uint64
	resync          func()
	// turn is held for a whole Send, so that the chunks of two messages never mix.
	turn chan struct{}
	// changed wakes the holder of turn.
	changed chan struct{}
	// confirmed wakes Drain.
	confirmed chan struct{}
	// outgoing belongs to the holder of turn, and spares an allocation per message.
	outgoing pb.Envelope
	// heldByLink belongs to it too.
	heldByLink bool
	pool       *shm.Pool
	// spare holds the heap's buffers for loans.
	spare sync.Pool

	mu       sync.Mutex
	sequence uint64 // of the last message sent
	position uint64
	peers    []*peer
	gone     []string
	// listening is set once there has been a receiver whose feedback to hear.
	listening bool
	beacons   *beacons
	buffer    []byte
	taps      taps
	// lastShared is the last message that went through shared memory, at the time sharedAt.
	lastShared uint64
	sharedAt   time.Time
	closed     bool
	kept       kept
}

// NewSender opens an output. Of receivers, it serves those wired to this output.
// It calls resync, if not nil, when one of them joins or misses a message; resync must not block.
func (c *Conn) NewSender(node, output string, receivers []*pb.Receiver, resync func()) (*Sender, error) {
	s := &Sender{
		conn: c, node: node, output: output, subject: c.Output(node, output), source: node + "/" + output, presence: c.Presence(node, output),
		boot: newBoot(), resync: resync, beacons: new(beacons),
		turn: make(chan struct{}, 1), changed: make(chan struct{}, 1), confirmed: make(chan struct{}, 1),
	}
	s.pool = shm.NewPool(s.progress)
	context.AfterFunc(c.open, s.close)
	if err := errors.Join(s.SetReceivers(receivers), s.listenToTaps()); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *Sender) close() {
	s.pool.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	for _, p := range s.peers {
		p.hangUp()
	}
}

// Send returns once the whole message is on its way. It waits while a
// backpressure receiver has no room. It never waits for a link to a drop_oldest receiver.
func (s *Sender) Send(ctx context.Context, v value.Value, metadata map[string]string) error {
	shared := s.takeShared(len(v.Data))
	if shared != nil {
		copy(shared.Data, v.Data)
	}
	return s.send(ctx, v, metadata, shared)
}

// send takes over shared, which is nil or holds the bytes of v.
func (s *Sender) send(ctx context.Context, v value.Value, metadata map[string]string, shared *shm.Buffer) error {
	var sentShared uint64
	if shared != nil {
		defer func() { s.pool.Put(shared, sentShared) }()
	}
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
	cause := Cause{Epoch: epoch}
	if s.Cause != nil {
		cause = s.Cause(ctx)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// A command is as old as its Send, however long it then waits for its turn or for room.
	known, began := s.beacons, time.Now()
	if err := s.takeTurn(ctx); err != nil {
		return err
	}
	e := &s.outgoing
	defer func() {
		e.Payload, e.Metadata, e.Chunk, e.Shared = nil, nil, nil, nil
		if s.heldByLink && s.Stalled != nil && time.Since(began) > commandLifetime {
			s.Stalled()
		}
		s.heldByLink = false
		<-s.turn
	}()

	e.Source, e.Sequence, e.TimeUnixNano, e.Boot = s.source, s.sequence+1, began.UnixNano(), s.boot
	e.Type, e.Encoding, e.Payload, e.Metadata = v.Type, v.Encoding, v.Data, metadata
	e.Epoch, e.Late = min(cause.Epoch, epoch), cause.Late
	// What the receivers can map is known only once they have answered.
	if err := s.awaitRoom(ctx); err != nil {
		return err
	}
	overhead := extra + frameCost
	switch {
	case shared == nil:
	case !s.needsChunks(began):
		e.Payload, e.Chunk, e.Shared = nil, &pb.Chunk{Total: uint64(len(v.Data))}, shared.Descriptor()
		overhead += costOfShared(len(v.Data))
	case len(v.Data) > chunkSize:
		e.Shared = shared.Descriptor()
	}
	for frame := range frames(e) {
		if err := s.sendFrame(ctx, frame, known, began, uint64(len(frame.GetPayload())+overhead)); err != nil {
			// Those that map have all of it from its first frame.
			s.sequence = max(s.sequence, sentShared)
			return err
		}
		if frame.Shared != nil {
			sentShared, s.lastShared, s.sharedAt = e.Sequence, e.Sequence, time.Now()
		}
		overhead = frameCost
	}
	s.sequence++
	s.kept.set(v, s.sequence, began)
	if slices.ContainsFunc(s.peers, (*peer).reachedByLane) {
		s.dispatch(&parcel{
			value: v, metadata: metadata, extra: extra, sequence: s.sequence, began: began, late: cause.Late, void: cause.Epoch < epoch,
		})
	}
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

// sendFrame sends the next frame of a Send that began at that time.
func (s *Sender) sendFrame(ctx context.Context, frame *pb.Envelope, known *beacons, began time.Time, cost uint64) error {
	if frame.GetChunk().GetOffset() > 0 {
		if err := s.awaitRoom(ctx); err != nil {
			return err
		}
	}
	frame.Position, frame.Beacons = s.position+cost, known.withNewcomers(s.beacons)
	// A frame that meets a reconnect is lost, as are those just before it.
	if err := s.broadcast(frame, s.needsBus(began)); err != nil && !errors.Is(err, nats.ErrReconnectBufExceeded) {
		return err
	}
	s.position += cost
	return nil
}

// awaitRoom returns when a frame may leave.
func (s *Sender) awaitRoom(ctx context.Context) error {
	if s.hasRoom() {
		return nil
	}
	// One ticker spans the waits, or feedback from one receiver could for ever
	// put off giving up on another.
	impatience := time.NewTicker(patience)
	defer impatience.Stop()
	for !s.hasRoom() {
		if err := s.wait(ctx, impatience.C); err != nil {
			return err
		}
	}
	return nil
}

// hasRoom is false while the bus is down, unless every receiver has a socket.
func (s *Sender) hasRoom() bool {
	return !slices.ContainsFunc(s.peers, s.holdsUp) && (s.allDirect() || !s.conn.nats.IsReconnecting())
}

func (s *Sender) allDirect() bool {
	return len(s.peers) > 0 && !slices.ContainsFunc(s.peers, func(p *peer) bool { return p.socket == nil })
}

// needsBus reports whether frames go to the output's subject, and not only to sockets.
func (s *Sender) needsBus(now time.Time) bool {
	sockets := false
	for _, p := range s.peers {
		if p.socket == nil && p.lane == nil {
			return true
		}
		sockets = sockets || p.socket != nil
	}
	return !sockets || now.Before(s.taps.mapping) || now.Before(s.taps.plain)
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
		s.heldByLink = s.heldByLink || p.lane != nil && s.holdsUp(p)
		if !p.GetBackpressure() && s.holdsUp(p) && (p.latest != nil || time.Since(p.added) >= joinPatience) {
			p.lagging = true
		}
	}
	s.probe()
	return nil
}

// broadcast sends a frame to the sockets, which are for those in a hurry, and then to the bus.
func (s *Sender) broadcast(frame *pb.Envelope, toBus bool) (err error) {
	if s.closed {
		return nats.ErrConnectionClosed
	}
	if s.buffer, err = appendFrame(newRecord(s.buffer), frame); err != nil {
		return err
	}
	for _, p := range s.peers {
		if p.socket != nil {
			p.socket.write(s.buffer)
		}
	}
	if !toBus {
		return nil
	}
	return s.conn.nats.Publish(s.subject, s.buffer[prefixSize:])
}

func (s *Sender) publish(subject string, frame *pb.Envelope) (err error) {
	if s.buffer, err = appendFrame(s.buffer[:0], frame); err != nil {
		return err
	}
	return s.conn.nats.Publish(subject, s.buffer)
}

// Probe tells the receivers how far the output has come, so that they can count
// what they have lost, and asks for their feedback.
func (s *Sender) Probe() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.probe()
	for _, p := range s.peers {
		if p.lane != nil {
			p.lane.probe()
		}
	}
}

func (s *Sender) probe() {
	// A probe that is lost is sent again by whoever waits for its answer.
	_ = s.broadcast(s.newProbe(), true)
}

func (s *Sender) newProbe() *pb.Envelope {
	return &pb.Envelope{Source: s.source, Probe: true, Boot: s.boot, Sequence: s.sequence, Position: s.position, Shared: shm.Offer()}
}

// wake signals a channel of capacity 1 without ever blocking.
func wake(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
