package bus

import (
	"sync"
	"time"

	"github.com/nats-io/nats.go"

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

	// The inbox's lock guards the rest.
	queue     queue
	overtaken chan struct{}
	// These belong to awaitQuickConsumer.
	caughtUp  chan struct{}
	slowUntil time.Time

	senderBoot, sequence, position uint64
	creditSent, positionSent       uint64
	gapTimer                       *time.Timer

	received, dropped uint64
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

// ear is one subscription of an input, and belongs to its goroutine.
type ear struct {
	input            *input
	reader           frameReader
	stream, injected assembler
}

// hear takes one frame off the bus.
func (e *ear) hear(m *nats.Msg) {
	in, frame := e.input, e.reader.read(m.Data)
	if frame == nil {
		return
	}
	if frame.GetSequence() == 0 && !frame.GetProbe() {
		if whole := e.injected.add(frame, MaxPost); whole != nil {
			if in.wire.GetRemote() || in.inbox.OnBoard {
				in.inbox.clock.adopt(whole)
			}
			in.accept(whole)
		}
		return
	}
	position := frame.GetPosition()
	var whole *pb.Envelope
	early := in.isEarly(frame)
	if !frame.GetProbe() && !early {
		whole = e.stream.add(frame, MaxPayload)
	}
	confirmEvery := uint64(chunkSize)
	if in.wire.GetRemote() {
		confirmEvery = leastChunk
		if whole != nil {
			in.inbox.clock.adopt(whole)
		}
	}
	vetted := whole != nil && in.vet(whole)

	in.inbox.mu.Lock()
	if vetted {
		in.awaitQuickConsumer()
	}
	answer := in.follow(frame) || early || position-in.positionSent >= confirmEvery
	in.position = position
	recovered := false
	if whole != nil && whole.GetSequence() > in.sequence {
		in.sequence = whole.GetSequence()
		recovered = in.enqueue(whole, vetted)
	}
	answer = answer || in.owesCredit()
	in.inbox.mu.Unlock()

	in.deliver(recovered, vetted)
	if answer {
		in.sendFeedback()
	}
}

// previous is the sequence number of the message before a frame.
func previous(frame *pb.Envelope) uint64 {
	if frame.GetProbe() {
		return frame.GetSequence()
	}
	return frame.GetSequence() - 1
}

// isEarly reports whether a message before frame is missing that its sender would send again.
func (in *input) isEarly(frame *pb.Envelope) bool {
	if frame.GetHeld() == 0 {
		return false
	}
	in.inbox.mu.Lock()
	defer in.inbox.mu.Unlock()
	return frame.GetBoot() != in.senderBoot || previous(frame) > in.sequence
}

// follow counts the messages that were lost for good before frame, and reports
// whether the sender waits for an answer.
func (in *input) follow(frame *pb.Envelope) bool {
	before := previous(frame)
	before -= min(before, uint64(frame.GetHeld()))
	if frame.GetBoot() != in.senderBoot {
		in.senderBoot, in.sequence = frame.GetBoot(), before
		return true
	}
	if before > in.sequence {
		in.dropAtBack(before - in.sequence)
		in.sequence = before
	}
	return frame.GetProbe()
}

// accept queues a message that is no part of a sender's sequence.
func (in *input) accept(e *pb.Envelope) {
	vetted := in.vet(e)
	in.inbox.mu.Lock()
	recovered := in.enqueue(e, vetted)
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

// enqueue reports whether e ends a timeout.
func (in *input) enqueue(e *pb.Envelope, vetted bool) (recovered bool) {
	if !vetted || in.closed {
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
		in.missedAtFront += in.queue.pop().missed
		in.dropAtFront()
	}
	in.inbox.arrivals++
	in.received++
	in.queue.push(entry{envelope: e, arrival: in.inbox.arrivals, missed: in.missedAtBack})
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
		wake(in.inbox.ready)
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
	in.excuseSilence()
	in.creditSent, in.positionSent = in.credit(), in.position
	if in.gapTimer != nil {
		in.gapTimer.Stop()
		in.gapTimer = nil
	}
	feedback := &pb.Feedback{
		Input:        in.wire.GetInput(),
		ReceiverBoot: in.inbox.clock.Boot(), SenderBoot: in.senderBoot,
		Credit: in.creditSent, Position: in.position, Dropped: in.dropped, Sequence: in.sequence,
	}
	in.inbox.mu.Unlock()
	if in.beacons() {
		feedback.Beacon = in.inbox.clock.Beacon()
	}
	// A sender that waits for lost feedback probes for it.
	_ = in.conn.publish(in.feedbackSubject, feedback)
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
		wake(in.inbox.ready)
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

func (in *input) stopTimers() {
	in.stopped = true
	for _, timer := range []*time.Timer{in.timeoutTimer, in.gapTimer} {
		if timer != nil {
			timer.Stop()
		}
	}
}
