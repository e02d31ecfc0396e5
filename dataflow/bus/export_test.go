package bus

import (
	"github.com/nats-io/nats.go"
	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// ChunkSize is the most payload that one frame holds.
const ChunkSize = chunkSize

// AppendFrame is the encoder of frames.
var AppendFrame = appendFrame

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
