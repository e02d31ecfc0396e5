package bus_test

import (
	"bytes"
	"testing"

	"google.golang.org/protobuf/proto"
	"pgregory.net/rapid"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

func drawEnvelope(t *rapid.T) *pb.Envelope {
	e := &pb.Envelope{
		Source: rapid.String().Draw(t, "source"), Sequence: rapid.Uint64().Draw(t, "sequence"),
		TimeUnixNano: rapid.Int64().Draw(t, "time"), Type: rapid.String().Draw(t, "type"),
		Encoding: pb.Encoding(rapid.Int32().Draw(t, "encoding")), Payload: rapid.SliceOfN(rapid.Byte(), 0, 300).Draw(t, "payload"),
		Boot: rapid.Uint64().Draw(t, "boot"), Position: rapid.Uint64().Draw(t, "position"),
		Epoch: rapid.Uint64().Draw(t, "epoch"),
	}
	switch rapid.IntRange(0, 13).Draw(t, "rare field") {
	case 6:
		e.Metadata = map[string]string{"key": "value"}
	case 7:
		e.Chunk = drawChunk(t)
	case 8:
		e.Beacons = []*pb.Beacon{{Boot: 1}}
	case 9:
		e.Probe = true
	case 10:
		e.RollCall = true
	case 11:
		e.Late = 1
	case 12:
		e.Held = 1
	case 13:
		e.Chunk, e.Shared = drawChunk(t), &pb.SharedBuffer{
			Pid: rapid.Uint32().Draw(t, "pid"), Fd: rapid.Uint32().Draw(t, "fd"),
			Id: rapid.Uint64().Draw(t, "id"), Generation: rapid.Uint64().Draw(t, "generation"),
		}
	}
	return e
}

func drawChunk(t *rapid.T) *pb.Chunk {
	return &pb.Chunk{Offset: rapid.Uint64().Draw(t, "offset"), Total: rapid.Uint64().Draw(t, "total")}
}

func TestANewEnvelopeFieldIsNotOverlooked(t *testing.T) {
	if got := new(pb.Envelope).ProtoReflect().Descriptor().Fields().Len(); got != 17 {
		t.Fatalf("Envelope has %d fields; teach appendFrame and drawEnvelope the new ones", got)
	}
	if got := new(pb.Chunk).ProtoReflect().Descriptor().Fields().Len() + new(pb.SharedBuffer).ProtoReflect().Descriptor().Fields().Len(); got != 6 {
		t.Fatalf("Chunk and SharedBuffer have %d fields; teach appendFrame and drawEnvelope the new ones", got)
	}
}

func TestFramesAreCodedAsTheGeneratedCodeDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		read := bus.NewFrameReader()
		for range 3 {
			e := drawEnvelope(t)
			want, _ := proto.Marshal(e) // an error would show as a difference
			got, err := bus.AppendFrame([]byte("kept"), e)
			if err != nil || !bytes.Equal(got, append([]byte("kept"), want...)) {
				t.Fatalf("got %x, %v; want %x after the prefix", got, err, want)
			}
			if back := read(want); !proto.Equal(back, e) {
				t.Fatalf("read back %v", back)
			}
			if len(want) > 0 {
				want[rapid.IntRange(0, len(want)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "damage")
				checkRead(t, read, want[:rapid.IntRange(0, len(want)).Draw(t, "length")])
			}
		}
	})
}

func checkRead(t rapid.TB, read func([]byte) *pb.Envelope, data []byte) {
	want := new(pb.Envelope)
	if proto.Unmarshal(data, want) != nil {
		want = nil
	}
	if got := read(data); !proto.Equal(got, want) {
		t.Fatalf("%x: got %v, want %v", data, got, want)
	}
}

func FuzzFrameReader(f *testing.F) {
	for _, seed := range []string{"", "\x0a\x01a\x10\x01\x3a\x02hi", "\x0a\x01\xff", "\x3a\x09short", "\x10\x01\x10\x00", "\x60\x01", "\xf8\x01\x01"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) { checkRead(t, bus.NewFrameReader(), data) })
}
