package modbus

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"agentkit/devices/serial"
)

const (
	maxFrame = 256
	// minGap is the silence between frames that the standard sets above 19200 baud.
	minGap = 1750 * time.Microsecond
)

var errUnplugged = errors.New("the serial port was unplugged or failed")

// rtu finds a reply by its shape and checksum, since USB adapters blur the gaps between frames.
type rtu struct {
	name     string
	settings serial.Settings
	port     serial.Port
	// received is closed when the port has failed.
	received chan []byte
}

// RTU returns the units on a serial port. It opens the port on first use, and again after a failure.
func RTU(port string, settings serial.Settings, timeout time.Duration) Device {
	return newClient(&rtu{name: port, settings: settings}, port, timeout)
}

func (t *rtu) exchange(ctx context.Context, r request) ([]byte, error) {
	err := t.awaitGap(ctx)
	if errors.Is(err, errUnplugged) {
		err = t.awaitGap(ctx) // it may be back
	}
	if err != nil {
		return nil, err
	}
	if err := t.port.Send(ctx, withCRC(r.message)); err != nil {
		return nil, fmt.Errorf("writing: %w", err)
	}
	var received []byte
	for {
		select {
		case data, open := <-t.received:
			if !open {
				t.close()
				return nil, errUnplugged
			}
			received = append(received[max(0, len(received)-maxFrame):], data...)
			if reply := findReply(r, received); reply != nil {
				return reply, nil
			}
		case <-ctx.Done():
			if len(received) > 0 {
				return nil, advise(ctx, ", only garbled bytes; check baud, parity and the wiring, and that no two units share a number")
			}
			return nil, advise(ctx, " in time; check unit, baud, parity and that A and B are not swapped, or raise timeout")
		}
	}
}

func advise(ctx context.Context, advice string) error {
	err := context.Cause(ctx)
	if errors.Is(err, errNoReply) {
		return fmt.Errorf("%w%s", err, advice)
	}
	return err
}

// awaitGap opens the port if need be, and discards what comes until the wire is quiet.
func (t *rtu) awaitGap(ctx context.Context) error {
	if t.port == nil {
		port, err := serial.Open(t.name, t.settings)
		if err != nil {
			return err
		}
		t.port, t.received = port, make(chan []byte, 64)
		go listen(port, t.received)
	}
	for gap := max(minGap, t.settings.WireTime(7)/2); ; {
		select {
		case _, open := <-t.received:
			if !open {
				t.close()
				return errUnplugged
			}
		case <-time.After(gap):
			if len(t.received) == 0 {
				return nil
			}
		case <-ctx.Done():
			return advise(ctx, ", as the wire is never quiet; check for a second client on it, and its bias resistors")
		}
	}
}

// listen closes the port as soon as it fails, so that a replugged adapter gets its name back.
func listen(port serial.Port, received chan<- []byte) {
	defer close(received)
	defer func() { _ = port.Close() }()
	for {
		buffer := make([]byte, maxFrame)
		n, err := port.Read(buffer)
		if err != nil {
			return
		}
		select {
		case received <- buffer[:n]:
		default: // noise, with no request waiting
		}
	}
}

func (t *rtu) close() {
	if t.port == nil {
		return
	}
	_ = t.port.Close()
	for range t.received {
		continue
	}
	t.port = nil
}

// findReply skips noise, and the late replies of other units.
func findReply(r request, received []byte) []byte {
	for ; len(received) > 0; received = received[1:] {
		if n := r.replyLength(received); n > 0 && bytes.HasPrefix(received, withCRC(received[:n])) {
			return received[:n]
		}
	}
	return nil
}

func withCRC(message []byte) []byte {
	crc := uint16(0xffff)
	for _, b := range message {
		crc ^= uint16(b)
		for range 8 {
			crc = crc>>1 ^ 0xa001*(crc&1)
		}
	}
	return binary.LittleEndian.AppendUint16(slices.Clone(message), crc)
}
