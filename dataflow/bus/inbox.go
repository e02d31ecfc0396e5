package bus

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"agentkit/dataflow/shm"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// stallGap is the time without a pulse that shows that this process was frozen.
const stallGap = 1500 * time.Millisecond

// ErrDrained is returned by [Inbox.Next] when nothing more will come.
var ErrDrained = errors.New("every input has closed")

// EventKind tells what happened on an input.
type EventKind int

// The kinds of [Event].
const (
	// Woken carries nothing: [Inbox.Wake] was called.
	Woken EventKind = iota
	Received
	// TimedOut comes after the input's earlier messages, once for each silence.
	TimedOut
	// Closed comes after the input's last message.
	Closed
)

// Event is the next thing for a node to handle.
type Event struct {
	Kind EventKind
	// Input counts the inputs in the order in which they were added.
	Input int
	// Envelope's payload may lie in shared memory, and is then valid until the next [Inbox.Next] or [Inbox.Close].
	Envelope *pb.Envelope
	// Missed is how many messages were dropped or lost just before this one.
	Missed uint64
	// Failed says that the input closed because of a failure upstream.
	Failed bool

	hold *shm.Hold
}

// Value returns a message's payload, with its lease if it lies in shared memory.
func (e Event) Value() value.Value {
	v := value.In(e.Envelope)
	if e.hold != nil {
		v.Lease = e.hold
	}
	return v
}

// Inbox holds the queues of a node's inputs, for one consumer. Arrivals never
// wait for that consumer, so the queues are the only place where messages pile up.
type Inbox struct {
	// OnBoard, if set before the first Add, says that the core is on another machine.
	OnBoard bool

	node  string
	clock *Clock
	conn  *Conn
	// lossy carries the drop_oldest inputs. The server may cut off a connection
	// that is flooded, and must not take control or lossless messages with it.
	lossy   *Conn
	ready   chan struct{}
	lookout lookout
	// finishDespiteTimers ends the inbox with its wired inputs.
	finishDespiteTimers bool
	dropLate            atomic.Bool
	// lent is the hold of the message that the consumer has.
	lent atomic.Pointer[shm.Hold]

	mu       sync.Mutex
	inputs   []*input
	arrivals uint64
	pulse    time.Time
	// idled is set when the consumer runs out of work, and cleared when an input waits for it to.
	idled     bool
	stalled   bool
	woken     bool
	drainTold bool
}

// NewInbox returns an inbox with no inputs.
func NewInbox(conn *Conn, node string, clock *Clock, finishDespiteTimers bool) *Inbox {
	return &Inbox{
		node: node, clock: clock, conn: conn, finishDespiteTimers: finishDespiteTimers,
		ready: make(chan struct{}, 1), pulse: time.Now(),
	}
}

// Add starts listening on one wire, and starts its timeout. All inputs are added
// before any method but TimedOut, DropLate and Wake is called.
func (b *Inbox) Add(wire *pb.Wire, hooks Hooks) error {
	in := &input{inbox: b, caughtUp: make(chan struct{}, 1), wire: wire, hooks: hooks, size: max(1, int(wire.GetQueueSize()))}
	if wire.GetDirect() && !wire.GetRemote() && !in.isTimer() {
		b.lookout.open()
		var err error
		if in.door, err = openDoor(in); err != nil {
			in.trouble(fmt.Errorf("has `transport: direct`, but uses the bus: %w", err))
		}
	}
	b.mu.Lock()
	b.inputs = append(b.inputs, in)
	in.armTimeout()
	b.mu.Unlock()
	if in.isTimer() {
		return nil
	}
	in.conn = b.conn
	if !wire.GetBackpressure() {
		if b.lossy == nil {
			lossy, err := Dial(b.conn.access, b.conn.options...)
			if err != nil {
				return err
			}
			b.lossy = lossy
		}
		in.conn = b.lossy
	}
	in.feedbackSubject = b.conn.Feedback(wire.GetNode(), wire.GetOutput(), b.node)
	for _, subject := range b.conn.heardOn(b.node, wire) {
		if err := in.conn.subscribe(subject, (&ear{input: in}).hear); err != nil {
			return err
		}
	}
	if in.door != nil {
		go in.door.serve()
	}
	in.sendFeedback()
	return nil
}

// Sync returns once the server knows of every input, and all that it or a socket held for them is queued.
func (b *Inbox) Sync(ctx context.Context) error {
	err := b.conn.Sync(ctx)
	if b.lossy != nil {
		err = errors.Join(err, b.lossy.Sync(ctx))
	}
	for _, in := range b.inputs {
		err = errors.Join(err, in.door.sync(ctx))
	}
	return err
}

// RunTimers feeds the timer inputs, from when start is closed until ctx ends, and then closes them.
func (b *Inbox) RunTimers(ctx context.Context, start <-chan struct{}) {
	var timers sync.WaitGroup
	for _, in := range b.inputs {
		if in.isTimer() {
			timers.Go(func() {
				defer b.CloseInput(in.wire.GetInput(), false)
				select {
				case <-start:
					in.tick(ctx)
				case <-ctx.Done():
				}
			})
		}
	}
	timers.Wait()
}

func (in *input) tick(ctx context.Context) {
	ticker := time.NewTicker(in.wire.GetTimer().AsDuration())
	defer ticker.Stop()
	for count := uint64(1); ctx.Err() == nil; count++ {
		tick := &pb.Envelope{
			Sequence: count, Epoch: in.inbox.clock.Epoch(), TimeUnixNano: time.Now().UnixNano(),
			Encoding: pb.Encoding_ENCODING_JSON, Payload: strconv.AppendUint(nil, count, 10),
		}
		if in.hooks.Command != nil {
			tick.Beacons = []*pb.Beacon{in.inbox.clock.Beacon()}
		}
		in.accept(tick)
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// CloseInput ends an input after what it has queued; a timer's ticks are discarded.
// Call Sync first, so that nothing is still on its way.
func (b *Inbox) CloseInput(name string, failed bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, in := range b.inputs {
		if in.wire.GetInput() == name && !in.closed {
			in.closed, in.failed = true, failed
			if in.isTimer() {
				in.queue = queue{}
			}
			b.alert()
		}
	}
}

// DropLate says whether to drop late messages on arrival. They then do not hold off a timeout.
func (b *Inbox) DropLate(drop bool) { b.dropLate.Store(drop) }

// VoidQueued takes the epoch from the messages that wait, so that nothing made of them is obeyed.
// It leaves ticks, which do not age, and commands, which have beacons.
func (b *Inbox) VoidQueued() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, in := range b.inputs {
		if in.isTimer() || in.hooks.Command != nil {
			continue
		}
		for _, waiting := range in.queue.ring {
			if waiting.envelope != nil {
				waiting.envelope.Epoch = 0
			}
		}
	}
}

// Wake makes Next return a Woken event, ahead of any message.
func (b *Inbox) Wake() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.woken = true
	b.alert()
}

// Pulse must be called about once a second. A longer gap means that the process
// was frozen, and that a backlog may wait in its sockets.
func (b *Inbox) Pulse() {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.stalled = b.stalled || now.Sub(b.pulse) > stallGap
	b.pulse = now
}

// Next waits for the next event. Messages come in order of arrival.
// It returns ErrDrained once, and goes on serving Wake after that.
func (b *Inbox) Next(ctx context.Context) (Event, error) {
	b.lent.Swap(nil).Release()
	for ctx.Err() == nil {
		b.mu.Lock()
		if b.stalled || time.Since(b.pulse) > stallGap {
			b.stalled, b.pulse = false, time.Now()
			b.mu.Unlock()
			// Let the backlog run through the queues, which keep only its newest end.
			_ = b.Sync(ctx)
			b.mu.Lock()
		}
		event, from, ok := b.take()
		owed := from != nil && from.owesCredit()
		drained := !ok && !b.drainTold && b.drained()
		b.drainTold = b.drainTold || drained
		if !ok {
			b.noteIdle()
			// Shared memory is confirmed only now, where that delays no handler.
			if i := slices.IndexFunc(b.inputs, func(in *input) bool { return in.unconfirmed }); i >= 0 {
				from, owed = b.inputs[i], true
			}
		}
		b.mu.Unlock()
		if owed {
			from.sendFeedback()
		}
		if ok {
			b.lent.Store(event.hold)
			return event, nil
		}
		if drained {
			return Event{}, ErrDrained
		}
		if owed {
			continue
		}
		b.await(ctx)
	}
	return Event{}, context.Cause(ctx)
}

// take removes the next event, and returns the input if that frees room in its queue.
func (b *Inbox) take() (Event, *input, bool) {
	if b.woken {
		b.woken = false
		return Event{Kind: Woken}, nil, true
	}
	oldest := -1
	for i, in := range b.inputs {
		switch {
		case in.queue.count > 0:
			if in.isTimer() && b.drained() {
				continue
			}
			if oldest < 0 || in.queue.front().arrival < b.inputs[oldest].queue.front().arrival {
				oldest = i
			}
		case in.timedOut && !in.timeoutTold:
			in.timeoutTold = true
			return Event{Kind: TimedOut, Input: i}, nil, true
		case in.closed && !in.closeTold:
			in.closeTold = true
			return Event{Kind: Closed, Input: i, Failed: in.failed}, nil, true
		}
	}
	if oldest < 0 {
		return Event{}, nil, false
	}
	in := b.inputs[oldest]
	next := in.queue.pop()
	event := Event{Kind: Received, Input: oldest, Envelope: next.envelope, Missed: in.missedAtFront + next.missed, hold: next.hold}
	in.missedAtFront = 0
	return event, in, true
}

// Drained reports whether every input that counts has closed and been worked off.
func (b *Inbox) Drained() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.drained()
}

func (b *Inbox) drained() bool {
	wired, ticking := false, false
	for _, in := range b.inputs {
		switch {
		case in.isTimer():
			ticking = ticking || !in.closeTold
		case !in.closeTold:
			return false
		default:
			wired = true
		}
	}
	if ticking {
		return wired && b.finishDespiteTimers
	}
	return len(b.inputs) > 0
}

// TimedOut reports whether the named input is past its timeout now.
func (b *Inbox) TimedOut(name string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.inputs, func(in *input) bool { return in.timedOut && in.wire.GetInput() == name })
}

// Overtaken returns a channel that is closed when the message last taken from an
// input would have been dropped, had it stayed in the queue.
func (b *Inbox) Overtaken(index int) <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	in := b.inputs[index]
	overtaken := make(chan struct{})
	in.overtaken = overtaken
	in.checkOvertaken()
	return overtaken
}

// CountDrop records that the consumer gave up a message that it had taken.
func (b *Inbox) CountDrop(index int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.inputs[index].dropAtFront()
}

// Beacon gives a fresh reading of the clock to the senders of commands, and to those on
// other machines. The latter also rely on it to make up for feedback that was lost.
func (b *Inbox) Beacon() {
	for _, in := range b.inputs {
		if in.beacons() {
			in.sendFeedback()
		}
	}
}

// NeedsBeacons reports whether an input judges messages by the clock, which must
// then be shown every [BeaconInterval].
func (b *Inbox) NeedsBeacons() bool {
	return slices.ContainsFunc(b.inputs, func(in *input) bool { return in.beacons() || b.OnBoard && !in.isTimer() })
}

// Reports returns each input's counts.
func (b *Inbox) Reports() []*pb.InputReport {
	b.mu.Lock()
	defer b.mu.Unlock()
	reports := make([]*pb.InputReport, len(b.inputs))
	for i, in := range b.inputs {
		reports[i] = &pb.InputReport{
			Input: in.wire.GetInput(), Received: in.received, Dropped: in.dropped, Timeouts: in.timeouts, TimedOut: in.timedOut,
			Direct: in.door.current() != nil, Shared: in.shared,
		}
	}
	return reports
}

// Close stops the timeouts, and drops the queues and the inbox's own connection and sockets.
func (b *Inbox) Close() {
	b.mu.Lock()
	for _, in := range b.inputs {
		in.stop()
	}
	b.mu.Unlock()
	b.lent.Swap(nil).Release()
	b.lookout.poller.close()
	if b.lossy != nil {
		b.lossy.Close()
	}
}
