package bus

import (
	"bytes"
	"encoding/binary"
	"net"
	"time"

	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// redialPause spaces the attempts on one input's socket.
const redialPause = time.Second

// connect takes up an input's offer of a socket, and reports whether it did so now.
// The sender then waits for that input as for a newcomer, so that no message on
// the bus can overtake one on the socket.
func (s *Sender) connect(p *peer, feedback *pb.Feedback) bool {
	key := feedback.GetDirectKey()
	if !hasDirect || len(key) != keySize || s.closed {
		return false
	}
	// The input would ignore what is still on the bus for it.
	wouldLose := p.GetBackpressure() && feedback.GetSenderBoot() == s.boot && (feedback.GetPosition() != s.position || s.outgoing.Chunk != nil)
	if bytes.Equal(key, p.key) && (p.socket != nil || wouldLose || time.Since(p.dialled) < redialPause) {
		return false
	}
	socket, err := dial(key)
	if err != nil {
		if p.socket == nil {
			p.key, p.dialled = key, time.Now()
		}
		return false
	}
	p.hangUp()
	p.socket, p.key, p.dialled = socket, key, time.Now()
	p.latest, p.added = nil, p.dialled
	p.socket.write(binary.LittleEndian.AppendUint64(append(newRecord(nil), key[keySize/2:]...), s.boot))
	go s.hearSocket(p, p.socket)
	s.probe()
	return true
}

func dial(key []byte) (*socket, error) {
	conn, err := net.DialUnix("unix", nil, addressOf(key))
	if err != nil {
		return nil, err
	}
	return newSocket(conn, nil)
}

// hearSocket takes an input's feedback until its socket closes.
func (s *Sender) hearSocket(p *peer, socket *socket) {
	// Whatever ends it, the edge is back on the bus.
	_ = socket.read(func(record []byte) bool {
		if len(record) == 0 {
			socket.write(newRecord(nil))
			return true
		}
		feedback := new(pb.Feedback)
		if proto.Unmarshal(record, feedback) != nil {
			return false
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if p.socket == socket {
			s.hearLocal(p, feedback)
		}
		return true
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.socket == socket {
		p.socket = nil
		s.probe()
		wake(s.confirmed)
	}
}

func (p *peer) hangUp() {
	if p.socket != nil {
		p.socket.hangUp()
		p.socket = nil
	}
}
