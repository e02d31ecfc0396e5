package adbd

import (
	"encoding/binary"
	"errors"
	"io"
)

const (
	headerSize = 24

	version, maxPayload       = 0x01000001, 1 << 20
	oldVersion, oldMaxPayload = 0x01000000, 4096

	// The first argument of an AUTH.
	authToken, authSignature, authPublicKey = 1, 2, 3
)

// packet is the unit between a server and a phone. Its header is the command's four letters, then little-endian
// numbers of 32 bits: two arguments, the data's length, the sum of its bytes, and the command inverted.
type packet struct {
	command    string
	arg0, arg1 uint32
	data       []byte
}

func (p packet) encode() []byte {
	var sum uint32
	for _, b := range p.data {
		sum += uint32(b)
	}
	encoded := append(make([]byte, 0, headerSize+len(p.data)), p.command...)
	for _, number := range []uint32{p.arg0, p.arg1, uint32(len(p.data)), sum, ^binary.LittleEndian.Uint32(encoded)} {
		encoded = binary.LittleEndian.AppendUint32(encoded, number)
	}
	return append(encoded, p.data...)
}

// readPacket ignores the sum, which newer servers leave out.
func readPacket(r io.Reader, limit uint32) (packet, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return packet{}, err
	}
	number := func(i int) uint32 { return binary.LittleEndian.Uint32(header[4*i:]) }
	if number(5) != ^number(0) || number(3) > limit {
		return packet{}, errors.New("not a packet of adb's, or too long a one")
	}
	p := packet{command: string(header[:4]), arg0: number(1), arg1: number(2), data: make([]byte, number(3))}
	_, err := io.ReadFull(r, p.data)
	return p, err
}
