package bus

import (
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// ChunkSize is the most payload that one frame holds.
const ChunkSize = chunkSize

// LeastShared is the smallest payload that goes through shared memory.
const LeastShared = leastShared

// AppendFrame is the encoder of frames.
var AppendFrame = appendFrame

// EachRecord is the splitter of a socket's bytes.
func EachRecord(data []byte, handle func(record []byte) bool) (rest []byte, ok bool) {
	for {
		record, rest, ok := cutRecord(data)
		if record == nil {
			return rest, ok
		}
		if !handle(record) {
			return nil, false
		}
		data = rest
	}
}

// NewFrameReader returns the decoder of one subscription.
func NewFrameReader() func([]byte) *pb.Envelope { return new(frameReader).read }

// NewAssembler returns the function that joins one sender's frames.
func NewAssembler() func(frame *pb.Envelope, limit int) *pb.Envelope { return new(assembler).add }

// Frames returns a copy of each frame of e.
func Frames(e *pb.Envelope) (all []*pb.Envelope) {
	for frame := range frames(e) {
		all = append(all, proto.CloneOf(frame))
	}
	return all
}

// Subscribe tells of each message on subject, whatever it holds.
func (c *Conn) Subscribe(subject string, handle func(subject string)) error {
	return c.subscribe(subject, func(m *nats.Msg) { handle(m.Subject) })
}

// Window returns that of the lane to a node's input "in".
func (s *Sender) Window(node string) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.peer(node, "in").lane.window
}

// Guard returns the lock without which the inbox does nothing.
func (b *Inbox) Guard() sync.Locker { return &b.mu }

// Guard returns the lock without which the sender does nothing.
func (s *Sender) Guard() sync.Locker { return &s.mu }

// LapseTaps stands for the second after which a new sender no longer assumes a tap.
func (s *Sender) LapseTaps() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taps.mapping = time.Time{}
}
