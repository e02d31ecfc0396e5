package mqtt

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"time"

	"github.com/eclipse/paho.golang/packets"
	"github.com/eclipse/paho.golang/paho"
)

// maxPacket leaves room for a topic and properties beside the payload.
const maxPacket = MaxPayload + 64<<10

// wire vets each packet before paho reads it. Paho would allocate whatever a
// header claims, and would hand on what has sat in a stalled link for any time.
type wire struct {
	net.Conn
	// fail is told of a read error first, since paho may report only what follows from it.
	fail func(error)
	// silence is how long each packet after the first may take.
	silence time.Duration

	in     *bufio.Reader
	packet bytes.Reader
	// last is when the previous packet came, if any has.
	last time.Time
}

func (w *wire) Read(p []byte) (int, error) {
	if w.packet.Len() == 0 {
		packet, err := w.next()
		if err != nil {
			w.fail(err)
			return 0, err
		}
		w.packet.Reset(packet)
	}
	return w.packet.Read(p)
}

func (w *wire) next() ([]byte, error) {
	first := w.last.IsZero()
	packet, err := readPacket(w.in, first)
	// The deadline alone misses the case that this process was the one frozen.
	if errors.Is(err, os.ErrDeadlineExceeded) || !first && time.Since(w.last) > w.silence {
		return nil, fmt.Errorf("it was silent for %s", w.silence)
	}
	if err != nil {
		return nil, err
	}
	w.last = time.Now()
	return packet, w.SetReadDeadline(w.last.Add(w.silence))
}

// pinger only pings, and leaves it to the wire to notice silence.
type pinger struct {
	paho.Pinger
	every time.Duration
}

// Run gets the keep-alive in seconds, which the broker may have changed.
func (p pinger) Run(ctx context.Context, conn net.Conn, keepAlive uint16) error {
	if keepAlive > 0 {
		p.every = min(p.every, time.Duration(keepAlive)*time.Second)
	}
	ticker := time.NewTicker(p.every * 3 / 4) // early, as Mosquitto counts in whole seconds
	defer ticker.Stop()
	for {
		select {
		case <-ticker.C:
			if _, err := packets.NewControlPacket(packets.PINGREQ).WriteTo(conn); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// readPacket returns one whole packet. The first must be the answer to CONNECT.
func readPacket(in *bufio.Reader, first bool) ([]byte, error) {
	kind, err := in.ReadByte()
	if err != nil {
		return nil, err
	}
	if first && kind != packets.CONNACK<<4 {
		return nil, refusal{errors.New("its answer is not MQTT; check the port, and whether it needs mqtts://")}
	}
	length, err := binary.ReadUvarint(in)
	if err != nil {
		return nil, err
	}
	if length > maxPacket {
		return nil, fmt.Errorf("it sent a packet of %d bytes, above the agreed limit of %d", length, maxPacket)
	}
	header := binary.AppendUvarint([]byte{kind}, length)
	packet := make([]byte, len(header)+int(length))
	copy(packet, header)
	if _, err := io.ReadFull(in, packet[len(header):]); err != nil {
		return nil, err
	}
	if first {
		return packet, checkGreeting(packet)
	}
	return packet, nil
}

func checkGreeting(packet []byte) error {
	// Before version 5 the answer had no properties, and so four bytes.
	if len(packet) == 4 && packet[3] < 0x80 {
		return errOldBroker
	}
	if len(packet) == 4 {
		return connectError(packet[3])
	}
	parsed, err := packets.ReadPacket(bytes.NewReader(packet))
	if err != nil {
		return fmt.Errorf("its answer is malformed: %w", err)
	}
	answer := parsed.Content.(*packets.Connack)
	switch {
	case answer.ReasonCode != packets.ConnackSuccess:
		return connectError(answer.ReasonCode)
	case answer.Properties.AuthMethod != "":
		return refusal{errors.New("it asks for enhanced authentication, which is not supported")}
	}
	return nil
}
