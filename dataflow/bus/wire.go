package bus

import (
	"bytes"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// The generated code takes a third of each end's time on small messages, and more once a
// large payload has pushed it out of the cache. So the fields that every message has are coded
// here, with those of a shared one, and a frame with any other is left to the generated code.
// The bytes are the same either way.

// The tags of those fields, as they appear on the wire.
const (
	tagSource   = 1<<3 | byte(protowire.BytesType)
	tagSequence = 2<<3 | byte(protowire.VarintType)
	tagTime     = 3<<3 | byte(protowire.Fixed64Type)
	tagType     = 4<<3 | byte(protowire.BytesType)
	tagEncoding = 6<<3 | byte(protowire.VarintType)
	tagPayload  = 7<<3 | byte(protowire.BytesType)
	tagBoot     = 8<<3 | byte(protowire.Fixed64Type)
	tagPosition = 9<<3 | byte(protowire.VarintType)
	tagChunk    = 10<<3 | byte(protowire.BytesType)
	tagEpoch    = 13<<3 | byte(protowire.VarintType)
	// tagShared is followed by a second byte, 1.
	tagShared = 17<<3 | byte(protowire.BytesType)

	tagOffset = 1<<3 | byte(protowire.VarintType)
	tagTotal  = 2<<3 | byte(protowire.VarintType)

	tagPid        = 1<<3 | byte(protowire.VarintType)
	tagFd         = 2<<3 | byte(protowire.VarintType)
	tagID         = 3<<3 | byte(protowire.Fixed64Type)
	tagGeneration = 4<<3 | byte(protowire.VarintType)
)

// appendFrame appends e's binary form to b. Its source and type must be valid UTF-8.
func appendFrame(b []byte, e *pb.Envelope) ([]byte, error) {
	if len(e.Metadata) > 0 || len(e.Beacons) > 0 || e.Probe || e.RollCall || e.Late > 0 || e.Held > 0 {
		return proto.MarshalOptions{}.MarshalAppend(b, e)
	}
	b = appendBytes(b, tagSource, e.Source)
	b = appendVarint(b, tagSequence, e.Sequence)
	b = appendFixed(b, tagTime, uint64(e.TimeUnixNano))
	b = appendBytes(b, tagType, e.Type)
	b = appendVarint(b, tagEncoding, uint64(e.Encoding))
	b = appendBytes(b, tagPayload, e.Payload)
	b = appendFixed(b, tagBoot, e.Boot)
	b = appendVarint(b, tagPosition, e.Position)
	if c := e.Chunk; c != nil {
		b = append(b, tagChunk, 0)
		b = withLength(appendVarint(appendVarint(b, tagOffset, c.Offset), tagTotal, c.Total), len(b))
	}
	b = appendVarint(b, tagEpoch, e.Epoch)
	if d := e.Shared; d != nil {
		b = append(b, tagShared, 1, 0)
		start := len(b)
		b = appendVarint(appendVarint(b, tagPid, uint64(d.Pid)), tagFd, uint64(d.Fd))
		b = withLength(appendVarint(appendFixed(b, tagID, d.Id), tagGeneration, d.Generation), start)
	}
	return b, nil
}

// withLength writes the length of a short message into the byte before its start.
func withLength(b []byte, start int) []byte {
	b[start-1] = byte(len(b) - start)
	return b
}

func appendBytes[T string | []byte](b []byte, tag byte, v T) []byte {
	if len(v) == 0 {
		return b
	}
	return append(protowire.AppendVarint(append(b, tag), uint64(len(v))), v...)
}

func appendVarint(b []byte, tag byte, v uint64) []byte {
	if v == 0 {
		return b
	}
	return protowire.AppendVarint(append(b, tag), v)
}

func appendFixed(b []byte, tag byte, v uint64) []byte {
	if v == 0 {
		return b
	}
	return protowire.AppendFixed64(append(b, tag), v)
}

// frameReader decodes the frames of one subscription. It keeps the last source
// and type, which seldom change, so that frames can share them.
type frameReader struct {
	source, kind string
	// copies is set where the data is overwritten after each frame.
	copies bool
}

// read returns nil if data is no envelope. Unless it copies, the payload may be a part of data.
func (r *frameReader) read(data []byte) *pb.Envelope {
	e := new(pb.Envelope)
	if r.readPlain(data, e) || proto.Unmarshal(data, e) == nil {
		return e
	}
	return nil
}

// readPlain gives up at the first thing that appendFrame would not have written itself.
func (r *frameReader) readPlain(data []byte, e *pb.Envelope) bool {
	for len(data) > 0 {
		tag, number, text, rest, ok := nextField(data)
		switch tag {
		case tagSource:
			ok = ok && reuse(&r.source, text)
			e.Source = r.source
		case tagSequence:
			e.Sequence = number
		case tagTime:
			e.TimeUnixNano = int64(number)
		case tagType:
			ok = ok && reuse(&r.kind, text)
			e.Type = r.kind
		case tagEncoding:
			e.Encoding = pb.Encoding(number)
		case tagPayload:
			if r.copies {
				text = bytes.Clone(text)
			}
			e.Payload = text[:len(text):len(text)]
		case tagBoot:
			e.Boot = number
		case tagPosition:
			e.Position = number
		case tagEpoch:
			e.Epoch = number
		case tagChunk:
			ok = ok && e.Chunk == nil
			e.Chunk = new(pb.Chunk)
			ok = ok && readChunk(text, e.Chunk)
		case tagShared:
			ok = ok && e.Shared == nil
			e.Shared = new(pb.SharedBuffer)
			ok = ok && readShared(text, e.Shared)
		default:
			return false
		}
		if !ok {
			return false
		}
		data = rest
	}
	return true
}

func readChunk(data []byte, c *pb.Chunk) bool {
	for len(data) > 0 {
		tag, number, _, rest, ok := nextField(data)
		switch tag {
		case tagOffset:
			c.Offset = number
		case tagTotal:
			c.Total = number
		default:
			ok = false
		}
		if data = rest; !ok {
			return false
		}
	}
	return true
}

func readShared(data []byte, d *pb.SharedBuffer) bool {
	for len(data) > 0 {
		tag, number, _, rest, ok := nextField(data)
		switch tag {
		case tagPid:
			d.Pid = uint32(number)
		case tagFd:
			d.Fd = uint32(number)
		case tagID:
			d.Id = number
		case tagGeneration:
			d.Generation = number
		default:
			ok = false
		}
		if data = rest; !ok {
			return false
		}
	}
	return true
}

// nextField takes the first field off data, which is not empty. It has a number or a text.
func nextField(data []byte) (tag byte, number uint64, text, rest []byte, ok bool) {
	tag, data = data[0], data[1:]
	if tag == tagShared {
		if data, ok = bytes.CutPrefix(data, []byte{1}); !ok {
			return 0, 0, nil, nil, false
		}
	}
	size := -1
	switch protowire.Type(tag & 7) {
	case protowire.VarintType:
		number, size = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		number, size = protowire.ConsumeFixed64(data)
	case protowire.BytesType:
		text, size = protowire.ConsumeBytes(data)
	}
	return tag, number, text, data[max(size, 0):], size >= 0
}

// reuse makes last equal to text, unless that is not valid UTF-8.
func reuse(last *string, text []byte) bool {
	if *last == string(text) {
		return true
	}
	if !utf8.Valid(text) {
		return false
	}
	*last = string(text)
	return true
}
