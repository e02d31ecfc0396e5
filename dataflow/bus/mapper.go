package bus

import (
	"errors"
	"sync/atomic"

	"agentkit/dataflow/shm"
	pb "agentkit/proto/agentkit/v1"
)

// mapper finds the payloads that one output has put in shared memory.
type mapper struct {
	reader shm.Reader
	// able is the boot of the sender whose memory this process is known to map.
	able atomic.Uint64
}

func (m *mapper) maps(boot uint64) bool { return boot != 0 && m.able.Load() == boot }

// try looks at the offer in a probe.
func (m *mapper) try(probe *pb.Envelope) {
	if offer := probe.GetShared(); offer != nil && !m.maps(probe.GetBoot()) && shm.CanMap(offer) {
		m.able.Store(probe.GetBoot())
	}
}

// resolve makes a frame that names shared memory into the whole message, and reports whether it
// did. If it did not, the frame is a chunk like any other, or else an error says why the message is lost.
func (m *mapper) resolve(frame *pb.Envelope) (whole bool, hold *shm.Hold, err error) {
	chunked := len(frame.GetPayload()) > 0
	if frame.GetShared() == nil || chunked && !m.maps(frame.GetBoot()) {
		return false, nil, nil
	}
	if frame.GetChunk().GetTotal() > MaxPayload {
		return false, nil, errors.New("its descriptor is damaged: the size is over the limit")
	}
	data, hold, err := m.reader.Read(frame.GetShared(), frame.GetChunk().GetTotal())
	if errors.Is(err, shm.ErrUnable) {
		m.able.Store(0)
	}
	switch {
	case err == nil:
		frame.Payload, frame.Chunk, frame.Shared = data, nil, nil
		return true, hold, nil
	case chunked:
		return false, nil, nil
	}
	return false, nil, err
}
