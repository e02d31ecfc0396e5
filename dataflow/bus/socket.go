package bus

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	// prefixSize is that of the length before each record.
	prefixSize = 4
	// maxRecord is above a chunk with the most metadata.
	maxRecord = 256 << 10
	// maxUnsent bounds what waits for a reader that has stopped. Beyond it, the older half is dropped.
	maxUnsent = 4 << 20
	// keySize is that of Feedback.direct_key.
	keySize = 32
)

// addressOf names an input's socket. It is abstract, so it goes with its process, and
// can be reached from where loopback can.
func addressOf(key []byte) *net.UnixAddr {
	return &net.UnixAddr{Net: "unix", Name: "@agentkit-" + hex.EncodeToString(key[:keySize/2])}
}

// socket carries the records of a direct edge, both ways. A write never blocks.
type socket struct {
	conn *net.UnixConn
	raw  syscall.RawConn
	// done is closed when reading has ended.
	done chan struct{}
	// reads counts those that brought something, and echoes the empty records.
	reads, echoes atomic.Uint32
	echoed        chan struct{}

	mu sync.Mutex
	// unsent holds whole records, which wait for the goroutine that is flushing.
	unsent   []byte
	flushing bool
	pings    uint32
	// attempt is what try has yet to write. Both are fields to spare allocations.
	attempt []byte
	try     func(fd uintptr) bool
}

func newSocket(conn *net.UnixConn) *socket {
	s := &socket{conn: conn, done: make(chan struct{}), echoed: make(chan struct{}, 1)}
	s.raw, _ = conn.SyscallConn() // fails only for a nil conn
	s.try = func(fd uintptr) bool {
		s.attempt = s.attempt[sendNow(fd, s.attempt):]
		return true
	}
	return s
}

// newRecord empties b, and leaves room for the length. What is appended to it can be written.
func newRecord(b []byte) []byte { return append(b[:0], 0, 0, 0, 0) }

// write sends a record or keeps a copy of it. A broken socket shows to its reader.
func (s *socket) write(record []byte) {
	binary.LittleEndian.PutUint32(record, uint32(len(record)-prefixSize))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.flushing {
		s.keep(record)
		return
	}
	s.attempt = record
	if s.raw.Write(s.try) == nil && len(s.attempt) > 0 {
		s.flushing = true
		go s.flush(append([]byte(nil), s.attempt...))
	}
	s.attempt = nil
}

func (s *socket) keep(record []byte) {
	if len(s.unsent) > maxUnsent {
		newer, empty := s.unsent, 0
		for len(newer) > maxUnsent/2 {
			size := binary.LittleEndian.Uint32(newer)
			if newer = newer[prefixSize+size:]; size == 0 {
				empty += prefixSize
			}
		}
		// Pings and their answers stay, since sync counts them.
		s.unsent = s.unsent[:min(empty, maxUnsent/4)]
		clear(s.unsent)
		s.unsent = append(s.unsent, newer...)
	}
	s.unsent = append(s.unsent, record...)
}

// flush ends when nothing waits, or the socket closes.
func (s *socket) flush(batch []byte) {
	for len(batch) > 0 {
		_, err := s.conn.Write(batch)
		s.mu.Lock()
		if batch, s.unsent = s.unsent, batch[:0]; err != nil || len(batch) == 0 {
			batch, s.unsent, s.flushing = nil, nil, false
		}
		s.mu.Unlock()
	}
}

// backlogged reports whether some record would be lost with this process.
func (s *socket) backlogged() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.flushing
}

var errBadRecord = errors.New("a record on its socket is damaged")

// read hands on each record, which is valid only during that call, until the socket closes or
// handle refuses one. It then closes the socket, and reports whether the other end was at fault.
func (s *socket) read(handle func(record []byte) bool) (err error) {
	defer close(s.done)
	defer s.close()
	buffer, filled := make([]byte, 4<<10), 0
	// One call spans the socket's life, and returns false to wait for more.
	_ = s.raw.Read(func(fd uintptr) bool {
		for {
			n, open := receiveNow(fd, buffer[filled:])
			if n == 0 {
				return !open
			}
			s.reads.Add(1)
			rest, ok := eachRecord(buffer[:filled+n], handle)
			if !ok {
				err = errBadRecord
				return true
			}
			if filled+n == len(buffer) && len(buffer) <= maxRecord {
				buffer = make([]byte, min(2*len(buffer), prefixSize+maxRecord))
			}
			filled = copy(buffer, rest)
		}
	})
	return err
}

// eachRecord returns the start of a record that is not yet whole.
func eachRecord(data []byte, handle func(record []byte) bool) (rest []byte, ok bool) {
	for len(data) >= prefixSize {
		size := binary.LittleEndian.Uint32(data)
		if size > maxRecord {
			return nil, false
		}
		end := prefixSize + int(size)
		if end > len(data) {
			break
		}
		if !handle(data[prefixSize:end]) {
			return nil, false
		}
		data = data[end:]
	}
	return data, true
}

// sync returns once all that the other end has written is handled. That end echoes an
// empty record behind its backlog; one that is frozen is given up when the socket falls silent.
func (s *socket) sync(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	s.mu.Lock()
	s.pings++
	ping := s.pings
	s.mu.Unlock()
	s.write(newRecord(nil))
	silence := time.NewTicker(patience)
	defer silence.Stop()
	for reads := s.reads.Load(); s.echoes.Load() < ping; {
		select {
		case <-s.echoed:
		case <-s.done:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-silence.C:
			if reads == s.reads.Load() && !s.unread() {
				return nil
			}
			reads = s.reads.Load()
		}
	}
	return nil
}

func (s *socket) noteEcho() {
	s.echoes.Add(1)
	wake(s.echoed)
}

func (s *socket) unread() (some bool) {
	_ = s.raw.Control(func(fd uintptr) { some = unreadBytes(fd) > 0 })
	return some
}

// close waits for a handler that is running, so it must not be called under a lock that one takes.
func (s *socket) close() { _ = s.conn.Close() }

// hangUp ends the socket without waiting. Its reader then closes it.
func (s *socket) hangUp() {
	_ = s.conn.SetDeadline(time.Unix(1, 0))
	_ = s.conn.CloseRead()
}
