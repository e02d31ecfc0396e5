package bus

import (
	"bytes"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

// kept is a sender's last message, without its metadata. The sender's lock guards it.
type kept struct {
	// value's buffer is used again for each message.
	value value.Value
	// sequence is 0 if there is none, or the last was too large to copy.
	sequence uint64
	sent     time.Time
}

func (k *kept) set(v value.Value, sequence uint64, sent time.Time) {
	if len(v.Data) >= leastShared {
		k.sequence = 0
		return
	}
	k.value.Type, k.value.Encoding, k.value.Data = v.Type, v.Encoding, append(k.value.Data[:0], v.Data...)
	k.sequence, k.sent = sequence, sent
}

// Latest answers a request for the last message. One of 16 KiB or more is not kept.
func (s *Sender) Latest() *pb.ActionResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	k := &s.kept
	if k.sequence == 0 || k.sequence != s.sequence {
		return &pb.ActionResult{NothingSent: s.sequence == 0}
	}
	return &pb.ActionResult{Age: durationpb.New(time.Since(k.sent)), Latest: &pb.Envelope{
		Source: s.source, Sequence: k.sequence, TimeUnixNano: k.sent.UnixNano(),
		Type: k.value.Type, Encoding: k.value.Encoding, Payload: bytes.Clone(k.value.Data),
	}}
}
