package bus

import (
	"fmt"
	"iter"

	pb "agentkit/proto/agentkit/v1"
)

const (
	// MaxPayload is the largest value that an output can send.
	MaxPayload = 256 << 20
	// MaxPost is the largest message sent outside a stream, such as an action's result.
	MaxPost = 8 << 20
	// maxMetadata bounds the keys and values of one message together.
	maxMetadata = 64 << 10
	// chunkSize is small enough that a halt never waits long behind a frame.
	chunkSize = 64 << 10
)

func checkSize(what string, size, limit int) error {
	if size > limit {
		return fmt.Errorf("%s of %d bytes is over the limit of %d", what, size, limit)
	}
	return nil
}

// frames yields e once for each chunk of its payload, changed to hold that chunk.
// Only the first frame keeps the metadata, and the descriptor of shared memory.
func frames(e *pb.Envelope) iter.Seq[*pb.Envelope] {
	return func(yield func(*pb.Envelope) bool) {
		whole := e.GetPayload()
		if len(whole) <= chunkSize {
			yield(e)
			return
		}
		for offset := 0; offset < len(whole); offset += chunkSize {
			e.Payload = whole[offset:min(offset+chunkSize, len(whole))]
			e.Chunk = &pb.Chunk{Offset: uint64(offset), Total: uint64(len(whole))}
			if !yield(e) {
				return
			}
			e.Metadata, e.Shared = nil, nil
		}
	}
}

// assembler joins the frames of one sender's chunked payloads.
type assembler struct {
	first *pb.Envelope
}

// add returns the whole message once frame completes it. A message that lacks a
// frame, or claims to be over limit, is never returned.
func (a *assembler) add(frame *pb.Envelope, limit int) *pb.Envelope {
	chunk, first := frame.GetChunk(), a.first
	a.first = nil
	switch {
	case chunk == nil:
		return frame
	case chunk.GetTotal() > uint64(limit):
		return nil
	case chunk.GetOffset() == 0:
		first = frame
		first.Payload = append(make([]byte, 0, chunk.GetTotal()), frame.GetPayload()...)
	case first != nil && sameMessage(first, frame) && chunk.GetOffset() == uint64(len(first.GetPayload())):
		first.Payload = append(first.Payload, frame.GetPayload()...)
	default:
		return nil
	}
	switch have, want := uint64(len(first.GetPayload())), first.GetChunk().GetTotal(); {
	case have == want:
		first.Chunk, first.Shared = nil, nil
		return first
	case have < want:
		a.first = first
	}
	return nil
}

// sameMessage looks beyond the sequence number, which injected messages lack and
// a Send that was cancelled halfway leaves to the next.
func sameMessage(a, b *pb.Envelope) bool {
	return a.GetBoot() == b.GetBoot() && a.GetSequence() == b.GetSequence() &&
		a.GetTimeUnixNano() == b.GetTimeUnixNano() && a.GetChunk().GetTotal() == b.GetChunk().GetTotal()
}
