package bus

import (
	"encoding/binary"
	"testing"
)

// An input counts the answers to its pings, so one that was dropped would hold up every later Sync.
func TestASocketsBacklogKeepsTheAnswersToPings(t *testing.T) {
	frame := binary.LittleEndian.AppendUint32(nil, chunkSize)
	frame = append(frame, make([]byte, chunkSize)...)
	s := new(socket)
	for i := range 3 * maxUnsent / chunkSize {
		if s.keep(frame); i < 2 {
			s.keep(newRecord(nil))
		}
	}
	answers := 0
	rest, ok := EachRecord(s.unsent, func(record []byte) bool {
		if len(record) == 0 {
			answers++
		}
		return true
	})
	if answers != 2 || len(rest) > 0 || !ok {
		t.Errorf("%d of 2 answers wait, and %d bytes are no record", answers, len(rest))
	}
	for range maxUnsent / 2 {
		s.keep(newRecord(nil))
	}
	if len(s.unsent) > maxUnsent+prefixSize {
		t.Errorf("answers alone have grown it to %d bytes", len(s.unsent))
	}
}
