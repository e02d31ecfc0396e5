package bus

import (
	"context"
	"encoding/binary"
	"errors"
	"time"
)

var errBadRecord = errors.New("a record on its socket is damaged")

// read hands on each record, which is valid only during that call, until the socket ends or handle
// refuses one. It then closes the socket, and reports whether the other end was at fault.
// Handle may be called on other goroutines, one call at a time.
func (s *socket) read(handle func(record []byte) bool) error {
	defer close(s.done)
	defer s.close()
	s.handle = handle
	s.reading.Unlock()
	s.bell.onRing(func() bool {
		s.readAll()
		return !s.ended.Load()
	})
	s.reading.Lock() // for good
	if s.broken {
		return errBadRecord
	}
	return nil
}

// readAll handles what the socket has, or leaves that to a goroutine that is at it.
func (s *socket) readAll() {
	for s.due.Store(true); s.due.Load() && s.reading.TryLock(); s.reading.Unlock() {
		s.due.Store(false)
		for s.handleRecords(len(s.buffer)); s.receive(); {
			s.handleRecords(len(s.buffer))
		}
	}
}

// readOne is readAll for a consumer, which cannot empty its queue while it reads. It handles
// one record, and leaves any more to another goroutine. It reports whether it had its turn.
func (s *socket) readOne() bool {
	if s.due.Store(true); !s.reading.TryLock() {
		return false
	}
	s.due.Store(false)
	size := len(s.buffer)
	got := s.receive()
	s.handleRecords(1)
	more := s.filled > 0 || len(s.buffer) > size
	if s.reading.Unlock(); more || s.due.Load() {
		go s.readAll()
	}
	return got
}

// receive reports whether it added to the buffer, which grows whenever that fills it.
func (s *socket) receive() bool {
	if s.ended.Load() || s.filled == len(s.buffer) {
		return false
	}
	n, open := receiveNow(s.fd, s.buffer[s.filled:])
	if !open && !s.holdsRecord() {
		s.hangUp()
	}
	if n == 0 {
		return false
	}
	s.reads.Add(1)
	if s.filled += n; s.filled == len(s.buffer) && len(s.buffer) <= maxRecord {
		s.buffer = append(s.buffer, make([]byte, len(s.buffer))...)
	}
	return true
}

func (s *socket) holdsRecord() bool {
	record, _, _ := cutRecord(s.buffer[:s.filled])
	return record != nil
}

func (s *socket) handleRecords(most int) {
	data := s.buffer[:s.filled]
	for ; most > 0 && !s.ended.Load(); most-- {
		record, rest, ok := cutRecord(data)
		if s.broken = !ok || record != nil && !s.handle(record); s.broken {
			s.hangUp()
		}
		if data = rest; record == nil {
			break
		}
	}
	s.filled = copy(s.buffer, data)
}

// cutRecord returns no record until data holds a whole one.
func cutRecord(data []byte) (record, rest []byte, ok bool) {
	if len(data) < prefixSize {
		return nil, data, true
	}
	size := binary.LittleEndian.Uint32(data)
	if size > maxRecord {
		return nil, nil, false
	}
	end := prefixSize + int(size)
	if end > len(data) {
		return nil, data, true
	}
	return data[prefixSize:end], data[end:], true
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

func (s *socket) unread() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.closed && unreadBytes(s.fd) > 0
}
