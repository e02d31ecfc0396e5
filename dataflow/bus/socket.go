package bus

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"net"
	"os"
	"sync"
	"sync/atomic"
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
//
// It is kept out of the runtime's poller, which would wake a thread for each record
// that arrives, and another for each that the far end takes.
type socket struct {
	// file is for writes that may block, and fd for all else until the socket is closed.
	file *os.File
	fd   int
	// bell rings when there is something to read that no idle consumer was woken for.
	bell *poller
	// ended is set when reading should stop, and done is closed when it has.
	ended atomic.Bool
	done  chan struct{}
	// reads counts those that brought something, and echoes the empty records.
	reads, echoes atomic.Uint32
	echoed        chan struct{}

	// reading guards the next four. Nobody waits for it: they set due, which its holder looks at afterwards.
	reading sync.Mutex
	handle  func(record []byte) bool
	// buffer begins with what has been read and not yet handled.
	buffer []byte
	filled int
	broken bool
	due    atomic.Bool

	mu sync.Mutex
	// unsent holds whole records, which wait for the goroutine that is flushing.
	unsent           []byte
	flushing, closed bool
	pings            uint32
}

// newSocket takes over conn. If first is not nil, one who waits there is woken before the bell rings.
// The socket lasts until its read returns.
func newSocket(conn *net.UnixConn, first *poller) (_ *socket, err error) {
	s := &socket{done: make(chan struct{}), echoed: make(chan struct{}, 1), buffer: make([]byte, 4<<10)}
	if s.file, err = detach(conn); err != nil {
		return nil, err
	}
	s.fd = int(s.file.Fd())
	if s.bell, err = newBell(); err == nil {
		err = errors.Join(first.add(s.fd), s.bell.add(s.fd))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	s.reading.Lock() // until there is a handler
	return s, nil
}

// newRecord empties b, and leaves room for the length. What is appended to it can be written.
func newRecord(b []byte) []byte { return append(b[:0], 0, 0, 0, 0) }

// write sends a record or keeps a copy of it. A broken socket shows to its reader.
func (s *socket) write(record []byte) {
	binary.LittleEndian.PutUint32(record, uint32(len(record)-prefixSize))
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return
	}
	if s.flushing {
		s.keep(record)
	} else if rest := record[sendNow(s.fd, record):]; len(rest) > 0 {
		s.flushing = true
		go s.flush(bytes.Clone(rest))
	}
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
		_, err := s.file.Write(batch)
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

// hangUp ends the socket without waiting. Its reader then closes it.
func (s *socket) hangUp() {
	s.ended.Store(true)
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		shutDown(s.fd)
	}
}

func (s *socket) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	_ = s.file.Close()
	s.bell.close()
}
