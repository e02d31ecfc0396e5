package main

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"
	"unsafe"

	"agentkit/bench/internal/gauge"
)

// This file is the method, which ../rust/src/method.rs and ../python/method.py repeat step for step.
//
// The sender and the receiver dial the benchmark at FOLDER/ROLE, say their process id, and then
// speak in lines of numbers. Times are nanoseconds of CLOCK_MONOTONIC.
//
//	to the sender:     SIZE BORROWED PAUSE LENGTH MARK
//	from the sender:   SENT BEGAN
//	from the receiver: NOW ADDRESS DAMAGED HANDLED BYTES LAST AGE...
//
// Byte i of a message is i mod 251, but its first and last 8 bytes are both its stamp: the time at
// which it was ready to send. A mark is one message that has a rising number in place of the
// stamp. It ends a turn: the receiver checks its every byte, and reports what came before it.

const (
	stampSize  = 8
	marksBelow = 1 << 20
	// leastMessages make a turn, however short.
	leastMessages = 3
	mostSamples   = 4096
)

// outlet is the two ways to send.
type outlet struct {
	copy   func(data []byte) error
	borrow func(size int, fill func(lent []byte)) error
}

func dial(folder, role string) (net.Conn, error) {
	control, err := net.Dial("unix", filepath.Join(folder, role))
	if err != nil {
		return nil, err
	}
	return control, say(control, uint64(os.Getpid()))
}

func say(control io.Writer, numbers ...uint64) error {
	var line []byte
	for _, n := range numbers {
		line = append(strconv.AppendUint(line, n, 10), ' ')
	}
	_, err := control.Write(append(line, '\n'))
	return err
}

func monotonic() uint64 { return uint64(gauge.Monotonic()) }

func resized(pattern []byte, size int) []byte {
	if len(pattern) == size {
		return pattern
	}
	period := make([]byte, 251)
	for i := range period {
		period[i] = byte(i)
	}
	return bytes.Repeat(period, size/len(period)+1)[:size]
}

func stamp(data []byte, mark uint64) (now uint64) {
	now = monotonic()
	if mark == 0 {
		mark = now
	}
	binary.LittleEndian.PutUint64(data, mark)
	binary.LittleEndian.PutUint64(data[len(data)-stampSize:], mark)
	return now
}

// obey carries out orders until there are no more.
func obey(control io.ReadWriter, out outlet) error {
	var own []byte
	for orders := bufio.NewReader(control); ; {
		var size, borrowed int
		var pause, length, mark uint64
		if _, err := fmt.Fscanln(orders, &size, &borrowed, &pause, &length, &mark); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		own = resized(own, size)
		var sent, least uint64 = 0, 1
		if mark == 0 {
			least = leastMessages
		}
		began := monotonic()
		now := began
		fill := func(lent []byte) {
			copy(lent, own)
			now = stamp(lent, mark)
		}
		for ; sent < least || now-began < length; sent++ {
			time.Sleep(time.Duration(pause))
			var err error
			if borrowed == 1 {
				err = out.borrow(size, fill)
			} else {
				now = stamp(own, mark)
				err = out.copy(own)
			}
			if err != nil {
				return err
			}
		}
		if err := say(control, sent, began); err != nil {
			return err
		}
	}
}

// meter counts and times what arrives, and reports at each mark.
type meter struct {
	control io.Writer
	pattern []byte
	// mark is the latest, and marked is when it came. A message from before that is a straggler.
	mark, marked uint64
	turn
}

type turn struct {
	damaged, handled, bytes, last uint64
	ages                          []uint64
}

func (m *meter) receive(data []byte) error {
	end := len(data) - stampSize
	head, tail := binary.LittleEndian.Uint64(data), binary.LittleEndian.Uint64(data[end:])
	now := monotonic()
	switch {
	case head != tail:
		m.damaged++
	case head < marksBelow && head > m.mark:
		m.pattern = resized(m.pattern, len(data))
		if end > stampSize && !bytes.Equal(data[stampSize:end], m.pattern[stampSize:end]) {
			m.damaged++
		}
		address := uint64(uintptr(unsafe.Pointer(&data[0])))
		report := append([]uint64{now, address, m.damaged, m.handled, m.bytes, m.last}, m.ages...)
		m.mark, m.marked, m.turn = head, now, turn{}
		return say(m.control, report...)
	case head > m.marked:
		m.handled++
		m.bytes += uint64(len(data))
		m.last = now
		if len(m.ages) < mostSamples {
			m.ages = append(m.ages, now-head)
		}
	}
	return nil
}
