package bus

import (
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"

	"agentkit/dataflow/shm"
	pb "agentkit/proto/agentkit/v1"
)

// ear is one subscription or socket of an input, and belongs to its goroutine.
type ear struct {
	input            *input
	reader           frameReader
	stream, injected assembler
}

// hear takes one frame off the bus.
func (e *ear) hear(m *nats.Msg) {
	in, frame := e.input, e.reader.read(m.Data)
	switch {
	case frame == nil:
	case frame.GetSequence() == 0 && !frame.GetProbe():
		if whole := e.injected.add(frame, MaxPost); whole != nil {
			if in.wire.GetRemote() || in.inbox.OnBoard {
				in.inbox.clock.adopt(whole)
			}
			in.accept(whole)
		}
	case !in.door.carries(frame.GetBoot()):
		if !frame.GetProbe() {
			in.door.noteDetour(frame.GetBoot())
		}
		e.take(frame)
	}
}

// arrival is a message whose last frame has come.
type arrival struct {
	envelope *pb.Envelope
	hold     *shm.Hold
	// shared is set if its payload was in shared memory, and lost if it could not be had from there.
	shared, lost bool
}

// join returns no envelope until frame completes a message.
func (e *ear) join(frame *pb.Envelope) arrival {
	in := e.input
	if in.wire.GetRemote() {
		whole := e.stream.add(frame, MaxPayload)
		if whole != nil {
			in.inbox.clock.adopt(whole)
		}
		return arrival{envelope: whole}
	}
	whole, hold, err := in.mapper.resolve(frame)
	if err != nil && !errors.Is(err, shm.ErrReused) {
		in.trouble(fmt.Errorf("lost a message: %w", err))
	}
	if whole || err != nil {
		e.stream = assembler{}
		return arrival{envelope: frame, hold: hold, shared: true, lost: !whole}
	}
	return arrival{envelope: e.stream.add(frame, MaxPayload)}
}

// take handles a frame of the sender's sequence.
func (e *ear) take(frame *pb.Envelope) {
	in, position := e.input, frame.GetPosition()
	var got arrival
	early := in.isEarly(frame)
	if frame.GetProbe() {
		in.mapper.try(frame)
	} else if !early {
		got = e.join(frame)
	}
	confirmEvery := uint64(chunkSize)
	if in.wire.GetRemote() {
		confirmEvery = leastChunk
	}
	vetted := got.envelope != nil && !got.lost && in.vet(got.envelope)

	in.inbox.mu.Lock()
	if vetted {
		in.awaitQuickConsumer()
	}
	answer := in.follow(frame) || early || position-in.positionSent >= confirmEvery
	in.position = position
	recovered := false
	if got.envelope.GetSequence() > in.sequence {
		in.sequence = got.envelope.GetSequence()
		before := in.received
		recovered = in.enqueue(got.envelope, got.hold, vetted)
		if got.shared {
			in.shared, in.unconfirmed = in.shared+in.received-before, true
		}
	} else {
		got.hold.Release()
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
