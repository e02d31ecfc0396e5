package record

import (
	"encoding/binary"
	"hash/crc32"
	"time"

	"agentkit/dataflow/bus"
)

const (
	// Version is that of the files which this build writes, and the latest that it reads.
	Version = 1
	// Extension is the usual end of a recording's name.
	Extension = ".akrec"

	magic        = "\x89AKREC\r\n"
	preambleSize = 16
	headerSize   = 28
	maxSource    = 1<<16 - 1
	maxDetails   = 1 << 20
	// sentinel begins every record, so that a reader can search quickly for the next one.
	sentinel = 0xA7
)

// The kinds of record. A reader skips any other.
const (
	kindStart   = 'S'
	kindOutput  = 'O'
	kindMessage = 'M'
	kindGap     = 'G'
	kindDrops   = 'D'
	kindEnd     = 'E'
)

var le = binary.LittleEndian

// checksum is CRC-32C. Its table is made on first use, so that a node's process does not pay for it.
func checksum(parts ...[]byte) (sum uint32) {
	table := crc32.MakeTable(crc32.Castagnoli)
	for _, part := range parts {
		sum = crc32.Update(sum, table, part)
	}
	return sum
}

func preamble(version uint32) []byte {
	data := le.AppendUint32([]byte(magic), version)
	return le.AppendUint32(data, checksum(data))
}

// header comes before a record's source, details and payload, and gives their sizes.
type header struct {
	kind                     byte
	source, details, payload int
	at                       time.Duration
	// sum covers those three parts.
	sum uint32
}

func (h header) size() int64 { return int64(headerSize + h.source + h.details + h.payload) }

// encode takes the record's offset into the header's own checksum, so that a record
// within a payload, or out of its place, is never taken for one.
func (h header) encode(offset int64) []byte {
	data := append(make([]byte, 0, headerSize), sentinel, h.kind)
	data = le.AppendUint16(data, uint16(h.source))
	data = le.AppendUint32(data, uint32(h.details))
	data = le.AppendUint32(data, uint32(h.payload))
	data = le.AppendUint64(data, uint64(h.at))
	data = le.AppendUint32(data, h.sum)
	return le.AppendUint32(data, headerSum(data, offset))
}

func headerSum(data []byte, offset int64) uint32 {
	return checksum(le.AppendUint64(nil, uint64(offset)), data[:headerSize-4])
}

func decodeHeader(data []byte, offset int64) (_ header, ok bool) {
	if data[0] != sentinel {
		return header{}, false
	}
	details, payload := le.Uint32(data[4:]), le.Uint32(data[8:])
	if details > maxDetails || payload > bus.MaxPayload || le.Uint32(data[24:]) != headerSum(data, offset) {
		return header{}, false
	}
	return header{
		kind: data[1], source: int(le.Uint16(data[2:])), details: int(details), payload: int(payload),
		at: time.Duration(le.Uint64(data[12:])), sum: le.Uint32(data[20:]),
	}, true
}
