package record

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"google.golang.org/protobuf/proto"

	"agentkit/dataflow/bus"
	pb "agentkit/proto/agentkit/v1"
)

// writer appends records to a file. After an error of the file it writes no more.
type writer struct {
	out    *bufio.Writer
	offset int64
}

func newWriter(out io.Writer) *writer {
	w := &writer{out: bufio.NewWriterSize(out, 64<<10), offset: preambleSize}
	_, _ = w.out.Write(preamble(Version)) // it only fills the buffer
	return w
}

func (w *writer) write(e Entry) error {
	kind, details, err := describe(e)
	if err != nil {
		return err
	}
	source, payload := []byte(e.Source), e.Message.GetPayload()
	if len(source) > maxSource || len(details) > maxDetails || len(payload) > bus.MaxPayload {
		return fmt.Errorf("a message of %.80q is over the limits of a recording", e.Source)
	}
	h := header{kind: kind, source: len(source), details: len(details), payload: len(payload), at: e.At, sum: checksum(source, details, payload)}
	for _, part := range [][]byte{h.encode(w.offset), source, details, payload} {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
	}
	w.offset += h.size()
	return nil
}

func describe(e Entry) (kind byte, details []byte, err error) {
	var of any
	switch m := e.Message; {
	case m != nil:
		details, err = proto.MarshalOptions{Deterministic: true}.Marshal(&pb.Envelope{
			Sequence: m.GetSequence(), TimeUnixNano: m.GetTimeUnixNano(), Boot: m.GetBoot(),
			Type: m.GetType(), Encoding: m.GetEncoding(), Metadata: m.GetMetadata(),
		})
		return kindMessage, details, err
	case e.Start != nil:
		kind, of = kindStart, e.Start
	case e.Gap != nil:
		kind, of = kindGap, e.Gap
	case e.Drops != nil:
		kind, of = kindDrops, e.Drops
	case e.End != nil:
		kind, of = kindEnd, e.End
	default:
		return kindOutput, nil, nil
	}
	details, err = json.Marshal(of)
	return kind, details, err
}
