package bus_test

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

const chunk = bus.ChunkSize

// pattern returns bytes in which a misplaced chunk shows.
func pattern(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(data) // it never fails
	return data
}

func sizeNearABoundary(t *rapid.T) int {
	return max(0, rapid.IntRange(0, 6).Draw(t, "chunks")*chunk+rapid.IntRange(-2, 2).Draw(t, "beyond"))
}

// sized are the transports for a test that picks its own sizes.
var sized = slices.DeleteFunc(slices.Clone(every), func(tr transport) bool { return tr.size == 0 })

// expectSize takes a message of any size, and notes if the transport has no use for shared memory at that.
func (rx *receiver) expectSize(size int) (bus.Event, error) {
	if size < bus.LeastShared || size <= chunk && rx.rig.transport.oldTap {
		rx.unshared++
	}
	event, err := rx.Next(rx.rig.ctx)
	rx.report()
	return event, err
}

func TestPayloadsAroundTheChunkSizeArriveWhole(t *testing.T) {
	over(t, sized, func(r *rig) {
		wire := lossless(2)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		noise := pattern(7 * chunk)
		rapid.Check(r.T, func(t *rapid.T) {
			payload := noise[rapid.IntRange(0, 1000).Draw(t, "start"):][:sizeNearABoundary(t)]
			metadata := rapid.MapOfN(rapid.String(), rapid.String(), 0, 2).Draw(t, "metadata")
			if err := tx.Send(r.ctx, blob(payload), metadata); err != nil {
				t.Fatal(err)
			}
			event, err := rx.expectSize(len(payload))
			got := event.Envelope
			if err != nil || event.Missed != 0 || got.GetChunk() != nil || got.GetShared() != nil ||
				!bytes.Equal(got.GetPayload(), payload) || !maps.Equal(got.GetMetadata(), metadata) {
				t.Fatalf("got %d bytes with %v after %d missed: %v", len(got.GetPayload()), got.GetMetadata(), event.Missed, err)
			}
		})
	})
}

func TestAPayloadLargerThanEveryBufferArrives(t *testing.T) {
	payload := pattern(40 << 20)
	over(t, sized, func(r *rig) {
		wire := lossless(1)
		rx, tx := r.receiver("rx", wire), r.sender(to("rx", wire))
		r.must(tx.Send(r.ctx, blob(payload), nil))
		if got := rx.next().Envelope.GetPayload(); !bytes.Equal(got, payload) {
			r.Fatalf("got %d other bytes", len(got))
		}
	})
}

func TestLostFramesNeverYieldATornMessage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		add, size := bus.NewAssembler(), sizeNearABoundary(t)
		for n := range 4 {
			// Equal sizes, and sequence numbers that may repeat, as after a cancelled Send.
			payload := bytes.Repeat([]byte{byte(n)}, size)
			frames := bus.Frames(&pb.Envelope{Boot: 1, Sequence: rapid.Uint64Range(1, 2).Draw(t, "sequence"), TimeUnixNano: int64(n), Payload: payload})
			from := rapid.IntRange(0, len(frames)).Draw(t, "first lost")
			kept := slices.Delete(slices.Clone(frames), from, rapid.IntRange(from, len(frames)).Draw(t, "next kept"))
			for i, frame := range kept {
				whole, due := add(frame, bus.MaxPayload), i == len(frames)-1
				if (whole != nil) != due || due && !bytes.Equal(whole.GetPayload(), payload) {
					t.Fatalf("message %d, with %d of %d frames: got %d bytes", n, i+1, len(frames), len(whole.GetPayload()))
				}
			}
		}
	})
}

func TestAMessageThatLostAFrameCountsAsMissed(t *testing.T) {
	over(t, forgeable, func(r *rig) {
		rx, tx := r.receiver("rx", lossy(4)), r.forger()
		frames := bus.Frames(&pb.Envelope{Boot: forgedBoot, Sequence: 2, Payload: pattern(3 * chunk)})
		tx.send(tx.numbered(1), frames[0], frames[2], tx.numbered(3))
		rx.expect(1, 0)
		rx.expect(3, 1)
	})
}

// FuzzAssembler reads four bytes a frame: its message, total, offset and length.
// Each payload byte is a function of its message and place, so any mix-up shows.
func FuzzAssembler(f *testing.F) {
	const limit = 200
	f.Add([]byte{1, 9, 0, 4, 1, 9, 4, 5})
	f.Add([]byte{1, 9, 0, 4, 2, 9, 4, 5})
	f.Add([]byte{1, 9, 0, 4, 1, 8, 4, 5, 1, 9, 0, 12})
	f.Add([]byte{1, 250, 0, 250})
	f.Fuzz(func(t *testing.T, script []byte) {
		content := func(message, total byte, offset, length int) []byte {
			data := make([]byte, length)
			for i := range data {
				data[i] = 31*message + 17*total + byte(offset+i)
			}
			return data
		}
		add := bus.NewAssembler()
		for ; len(script) >= 4; script = script[4:] {
			message, total, offset, length := script[0], script[1], script[2], script[3]
			whole := add(&pb.Envelope{
				Sequence: uint64(message), Payload: content(message, total, int(offset), int(length)),
				Chunk: &pb.Chunk{Offset: uint64(offset), Total: uint64(total)},
			}, limit)
			if whole != nil && (total > limit || !bytes.Equal(whole.GetPayload(), content(message, total, 0, int(total)))) {
				t.Fatalf("message %d of %d bytes came out as %v", message, total, whole.GetPayload())
			}
		}
	})
}
