package bus

import (
	"bytes"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	pb "agentkit/proto/agentkit/v1"
)

// The generated code takes a third of each end's time on small messages. So the
// fields that every message has are coded here, and a frame with any other is
// left to the generated code. The bytes are the same either way.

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
	tagEpoch    = 13<<3 | byte(protowire.VarintType)
)

// appendFrame appends e's binary form to b. Its source and type must be valid UTF-8.
func appendFrame(b []byte, e *pb.Envelope) ([]byte, error) {
	if len(e.Metadata) > 0 || e.Chunk != nil || len(e.Beacons) > 0 || e.Probe || e.RollCall || e.Late > 0 || e.Held > 0 || e.Shared != nil {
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
	return appendVarint(b, tagEpoch, e.Epoch), nil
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
		var number uint64
		var text []byte
		tag, size := data[0], -1
		switch protowire.Type(tag & 7) {
		case protowire.VarintType:
			number, size = protowire.ConsumeVarint(data[1:])
		case protowire.Fixed64Type:
			number, size = protowire.ConsumeFixed64(data[1:])
		case protowire.BytesType:
			text, size = protowire.ConsumeBytes(data[1:])
		}
		ok := size >= 0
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
		default:
			return false
		}
		if !ok {
			return false
		}
		data = data[1+size:]
	}
	return true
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
