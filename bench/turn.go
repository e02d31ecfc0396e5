package main

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"time"

	"agentkit/bench/internal/gauge"
)

// This file is the method. The SDK and bare nats.go supply only a function that
// sends and a callback that receives.

const (
	messageSize = 64
	// pace leaves every process asleep again before the next timed message.
	pace = time.Millisecond
	// floodBatch is how many messages a flood sends between two looks at the clock.
	floodBatch = 256
)

// A message starts with its stamp and its index in the turn, then a byte of these flags.
const (
	indexAt, flagsAt = 8, 16

	flagTimed = 1
	flagLast  = 2
)

// order asks a sender for one turn.
type order struct {
	// Flood sends as fast as possible. Otherwise each message is paced and timed.
	Flood  bool
	Length time.Duration
}

// outcome is what a receiver saw of one turn.
type outcome struct {
	Sent, Received uint64
	// Took runs from the first send to the last receipt of a flood.
	Took time.Duration
	// Micros holds each timed message's one-way latency.
	Micros []float64
	// cpu is what the sender, the server and the receiver used together. The bench adds it.
	cpu time.Duration
}

// obey carries out orders until there are no more.
func obey(orders io.Reader, send func([]byte) error) error {
	for decoder := json.NewDecoder(orders); ; {
		var o order
		if err := decoder.Decode(&o); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := o.carryOut(send); err != nil {
			return err
		}
	}
}

func (o order) carryOut(send func([]byte) error) error {
	message := make([]byte, messageSize)
	began := gauge.Monotonic()
	stamp := began
	for index := uint64(0); message[flagsAt]&flagLast == 0; index++ {
		if !o.Flood {
			time.Sleep(pace)
			message[flagsAt], stamp = flagTimed, gauge.Monotonic()
		}
		if !o.Flood && stamp-began >= o.Length || o.Flood && index%floodBatch == 0 && gauge.Monotonic()-began >= o.Length {
			message[flagsAt] |= flagLast
		}
		binary.LittleEndian.PutUint64(message, uint64(stamp))
		binary.LittleEndian.PutUint64(message[indexAt:], index)
		if err := send(message); err != nil {
			return err
		}
	}
	return nil
}

// meter counts what arrives, and writes an outcome at each turn's last message.
type meter struct {
	outcomes io.Writer
	turn     outcome
}

func (m *meter) receive(message []byte) error {
	m.turn.Received++
	flags := message[flagsAt]
	if flags == 0 {
		return nil
	}
	age := gauge.Monotonic() - time.Duration(binary.LittleEndian.Uint64(message))
	if flags&flagTimed != 0 {
		m.turn.Micros = append(m.turn.Micros, float64(age)/float64(time.Microsecond))
	}
	if flags&flagLast == 0 {
		return nil
	}
	turn := m.turn
	turn.Sent, turn.Took, m.turn = binary.LittleEndian.Uint64(message[indexAt:])+1, age, outcome{}
	return json.NewEncoder(m.outcomes).Encode(turn)
}
