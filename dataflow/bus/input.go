package bus

import (
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/shm"
	pb "agentkit/proto/agentkit/v1"
)

// gapDelay spaces the feedback that tells a sender of drops.
const gapDelay = 20 * time.Millisecond

// Hooks are called at once, however busy the inbox's consumer is. Any may be nil.
type Hooks struct {
	// Command marks an input whose senders are given beacons. It vets each message
	// on arrival; one that it refuses is dropped, and does not hold off the timeout.
	Command func(*pb.Envelope) bool
	// Silence is called after the input times out or recovers; [Inbox.TimedOut] says which.
	Silence func()
	// Late is called for each message that is dropped by [Inbox.DropLate].
	Late func()
	// Trouble is told of a fault of the transport. Its text goes on from the input's name.
	Trouble func(error)
}

// input is the receiving end of one wire.
type input struct {
	inbox           *Inbox
	wire            *pb.Wire
	hooks           Hooks
	size            int
	conn            *Conn
	feedbackSubject string
	// feedbackOrder keeps a newer feedback from being overtaken by an older one.
	feedbackOrder sync.Mutex
	// record belongs to the holder of that lock.
	record []byte
	mapper mapper
	// door is set on a direct input.
	door *door

	// The inbox's lock guards the rest.
	queue     queue
	overtaken chan struct{}
	// These belong to awaitQuickConsumer.
	caughtUp  chan struct{}
	slowUntil time.Time

	senderBoot, sequence, position uint64
	creditSent, positionSent       uint64
	gapTimer                       *time.Timer
	// unconfirmed is set while the sender keeps shared memory for this input's sake.
	unconfirmed bool

	received, shared, dropped uint64
	// These drops have still to be told, by the next message taken and the next one queued.
	missedAtFront, missedAtBack uint64

	lastHeard             time.Time
	timeoutTimer          *time.Timer
	timeouts              uint64
	timedOut, timeoutTold bool

	closed, failed, closeTold bool
	stopped                   bool
}

func (in *input) isTimer() bool { return in.wire.GetTimer() != nil }

// lossless is never true of a timer, which has no sender to slow.
func (in *input) lossless() bool { return in.wire.GetBackpressure() && !in.isTimer() }

func (in *input) beacons() bool {
	return in.wire.GetRemote() || in.hooks.Command != nil && !in.isTimer()
}

// accept queues a message that is no part of a sender's sequence.
func (in *input) accept(e *pb.Envelope) {
	vetted := in.vet(e)
	in.inbox.mu.Lock()
	recovered := in.enqueue(e, nil, vetted)
	in.inbox.mu.Unlock()
	in.deliver(recovered, vetted)
}

func (in *input) vet(e *pb.Envelope) bool {
	if in.hooks.Command != nil {
		return in.hooks.Command(e)
	}
	if e.GetLate() == 0 || !in.inbox.dropLate.Load() {
		return true
	}
	if in.hooks.Late != nil {
		in.hooks.Late()
	}
	return false
}

// enqueue takes over hold, and reports whether e ends a timeout.
func (in *input) enqueue(e *pb.Envelope, hold *shm.Hold, vetted bool) (recovered bool) {
	if !vetted || in.closed || in.stopped {
		hold.Release()
		in.dropAtBack(1)
		return false
	}
	limit := in.size
	if in.lossless() {
		// Credits keep the queue at its size. This only stops a sender that
		// ignores them, and leaves room for what the owner injects.
		limit = 2*in.size + 16
	}
	if in.queue.count >= limit {
		oldest := in.queue.pop()
		oldest.hold.Release()
		in.missedAtFront += oldest.missed
		in.dropAtFront()
	}
	in.inbox.arrivals++
	in.received++
	in.queue.push(entry{envelope: e, hold: hold, arrival: in.inbox.arrivals, missed: in.missedAtBack})
	in.missedAtBack = 0
	in.checkOvertaken()

	if in.timeoutTimer == nil {
		return false
	}
	in.lastHeard = time.Now()
	if !in.timedOut {
		return false
	}
	in.timedOut = false
	in.timeoutTimer.Reset(in.wire.GetTimeout().AsDuration())
	return true
}

func (in *input) deliver(recovered, queued bool) {
	if recovered {
		in.tellSilence()
	}
	if queued {
		in.inbox.alert()
	}
}

func (in *input) checkOvertaken() {
	if in.overtaken != nil && !in.lossless() && in.queue.count >= in.size {
		close(in.overtaken)
		in.overtaken = nil
	}
}

func (in *input) dropAtFront() {
	in.missedAtFront++
	in.drop(1)
}

func (in *input) dropAtBack(count uint64) {
	in.missedAtBack += count
	in.drop(count)
}

func (in *input) drop(count uint64) {
	in.dropped += count
	if in.gapTimer == nil && !in.isTimer() && !in.stopped {
		in.gapTimer = time.AfterFunc(gapDelay, in.sendFeedback)
	}
}

func (in *input) credit() uint64 {
	return in.sequence + uint64(max(0, in.size-in.queue.count))
}

// owesCredit is true once half the queue has come free since the last feedback.
func (in *input) owesCredit() bool {
	return in.lossless() && in.credit() >= in.creditSent+uint64(in.size+1)/2
}

func (in *input) sendFeedback() {
	in.feedbackOrder.Lock()
	defer in.feedbackOrder.Unlock()
	in.inbox.mu.Lock()
	if in.stopped { // its emptied queue is no room
		in.inbox.mu.Unlock()
		return
	}
	in.excuseSilence()
	in.creditSent, in.positionSent, in.unconfirmed = in.credit(), in.position, false
	if in.gapTimer != nil {
		in.gapTimer.Stop()
		in.gapTimer = nil
	}
	feedback := &pb.Feedback{
		Input:        in.wire.GetInput(),
		ReceiverBoot: in.inbox.clock.Boot(), SenderBoot: in.senderBoot,
		Credit: in.creditSent, Position: in.position, Dropped: in.dropped, Sequence: in.sequence, Maps: in.mapper.maps(in.senderBoot),
	}
	in.inbox.mu.Unlock()
	if in.beacons() {
		feedback.Beacon = in.inbox.clock.Beacon()
	}
	// A sender that waits for lost feedback probes for it.
	if l := in.door.current(); l != nil {
		in.record, _ = proto.MarshalOptions{}.MarshalAppend(newRecord(in.record), feedback)
		l.write(in.record)
		return
	}
	if in.door != nil {
		feedback.DirectKey = in.door.key
	}
	_ = in.conn.publish(in.feedbackSubject, feedback)
}

func (in *input) trouble(err error) {
	if in.hooks.Trouble != nil {
		in.hooks.Trouble(err)
	}
}

func (in *input) armTimeout() {
	if timeout := in.wire.GetTimeout().AsDuration(); timeout > 0 {
		in.lastHeard = time.Now()
		in.timeoutTimer = time.AfterFunc(timeout, in.checkTimeout)
	}
}

// checkTimeout runs once per timeout period, which spares a timer reset per message.
func (in *input) checkTimeout() {
	in.inbox.mu.Lock()
	in.excuseSilence()
	left := in.wire.GetTimeout().AsDuration() - time.Since(in.lastHeard)
	expired := left <= 0 && !in.stopped
	if expired {
		in.timedOut, in.timeoutTold = true, false
		in.timeouts++
	} else if !in.stopped {
		in.timeoutTimer.Reset(left)
	}
	in.inbox.mu.Unlock()
	if expired {
		in.tellSilence()
		in.inbox.alert()
	}
}

// excuseSilence stops the timeout while this input's own full queue holds its sender
// back. Commands get no such excuse: an actuator that cannot take them has a fault.
func (in *input) excuseSilence() {
	if in.timeoutTimer != nil && in.lossless() && in.hooks.Command == nil && in.sequence >= in.creditSent {
		in.lastHeard = time.Now()
	}
}

func (in *input) tellSilence() {
	if in.hooks.Silence != nil {
		in.hooks.Silence()
	}
}

func (in *input) isStopped() bool {
	in.inbox.mu.Lock()
	defer in.inbox.mu.Unlock()
	return in.stopped
}

func (in *input) stop() {
	in.stopped = true
	for in.queue.count > 0 {
		in.queue.pop().hold.Release()
	}
	in.mapper.reader.Close()
	in.door.close()
	for _, timer := range []*time.Timer{in.timeoutTimer, in.gapTimer} {
		if timer != nil {
			timer.Stop()
		}
	}
}
