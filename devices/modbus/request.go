package modbus

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// The function codes.
const (
	readCoils      = 1
	readDiscretes  = 2
	readHoldings   = 3
	readInputs     = 4
	writeCoil      = 5
	writeRegister  = 6
	writeRegisters = 16

	// exceptionFlag is set in the function code of a refusal.
	exceptionFlag = 0x80
)

// request is a message, and what its reply must look like. Both start with the unit.
type request struct {
	message []byte
	// The reply is prefix and then size bytes of data.
	prefix []byte
	size   int
}

func header(p Point, function byte) []byte {
	return binary.BigEndian.AppendUint16([]byte{p.Unit, function}, p.Address)
}

func readRequest(p Point) request {
	function := map[string]byte{"coil": readCoils, "discrete": readDiscretes, "holding": readHoldings, "input": readInputs}[p.Table]
	size := 2 * p.Count()
	if p.IsBit() {
		size = 1
	}
	return request{message: append(header(p, function), 0, byte(p.Count())), prefix: []byte{p.Unit, function, byte(size)}, size: size}
}

// writeOneRequest is answered with itself.
func writeOneRequest(p Point, function byte, data []byte) request {
	message := append(header(p, function), data...)
	return request{message: message, prefix: message}
}

func writeManyRequest(p Point, data []byte) request {
	prefix := append(header(p, writeRegisters), 0, byte(p.Count()))
	return request{message: slices.Concat(prefix, []byte{byte(len(data))}, data), prefix: prefix}
}

// replyLength says how long the reply at the start of received is, or 0 if that is
// not yet, or not at all, a whole reply to r.
func (r request) replyLength(received []byte) int {
	refusal := []byte{r.message[0], r.message[1] | exceptionFlag}
	if length := len(r.prefix) + r.size; bytes.HasPrefix(received, r.prefix) && len(received) >= length {
		return length
	}
	if bytes.HasPrefix(received, refusal) && len(received) > len(refusal) {
		return len(refusal) + 1
	}
	return 0
}

// data takes a reply that replyLength has measured.
func (r request) data(reply []byte) ([]byte, error) {
	if reply[1]&exceptionFlag != 0 {
		return nil, Exception(reply[2])
	}
	return reply[len(r.prefix):], nil
}
