package bus

import (
	"context"
	"errors"
	"slices"
	"time"

	"agentkit/dataflow/shm"
	"agentkit/internal/value"
	pb "agentkit/proto/agentkit/v1"
)

const (
	// leastShared is the smallest payload that goes through shared memory.
	leastShared = 16 << 10
	// sharedCost is what such a payload counts for in the window, unless it is over hugeShared.
	// It is under a chunk, so that a receiver need not answer before it has handled one.
	sharedCost = chunkSize / 2
	hugeShared = 64 << 20
	// tapGrace is how long a payload is kept for taps, which never confirm one.
	tapGrace = 500 * time.Millisecond
)

// Loan is a buffer to fill and send. It is for one goroutine, and must not be copied.
type Loan struct {
	// Data holds what an earlier use left. It is aligned to 8 bytes, and is nil once the loan has ended.
	Data []byte

	sender *Sender
	// One of these is set until then.
	shared *shm.Buffer
	heap   *[]byte
}

// Borrow lends size bytes, of shared memory where that serves and otherwise of the heap. It never waits.
func (s *Sender) Borrow(size int) (Loan, error) {
	if size < 0 {
		return Loan{}, errors.New("the size is negative")
	}
	if err := checkSize("a value", size, MaxPayload); err != nil {
		return Loan{}, err
	}
	l := Loan{sender: s, shared: s.takeShared(size)}
	if l.shared != nil {
		l.Data = l.shared.Data
		return l, nil
	}
	if l.heap, _ = s.spare.Get().(*[]byte); l.heap == nil || len(*l.heap) < size {
		l.heap = new(make([]byte, size&^7+8))
	}
	l.Data = (*l.heap)[:size:size]
	return l, nil
}

// Send is [Sender.Send] for the loan's bytes, and ends the loan.
func (l *Loan) Send(ctx context.Context, encoding pb.Encoding, metadata map[string]string) error {
	if l.Data == nil {
		return errors.New("the buffer has been sent or returned already")
	}
	v, shared := value.Value{Encoding: encoding, Data: l.Data}, l.shared
	l.shared = nil
	defer l.Return()
	return l.sender.send(ctx, v, metadata, shared)
}

// Return ends the loan, if it has not ended.
func (l *Loan) Return() {
	if l.shared != nil {
		l.sender.pool.Put(l.shared, 0)
	}
	if l.heap != nil {
		l.sender.spare.Put(l.heap)
	}
	l.Data, l.shared, l.heap = nil, nil, nil
}

// takeShared returns nil unless a payload of this size should go through shared memory, and can.
func (s *Sender) takeShared(size int) *shm.Buffer {
	if size < leastShared || size > MaxPayload {
		return nil
	}
	s.mu.Lock()
	useful := slices.ContainsFunc(s.peers, (*peer).mayMap) || time.Now().Before(s.taps.mapping)
	s.mu.Unlock()
	if !useful {
		return nil
	}
	return s.pool.Take(size)
}

func (p *peer) mayMap() bool { return p.isLocal() && (p.latest == nil || p.latest.GetMaps()) }

// needsChunks reports whether someone listens on this machine's routes who cannot map shared memory.
func (s *Sender) needsChunks(now time.Time) bool {
	return now.Before(s.taps.plain) || slices.ContainsFunc(s.peers, func(p *peer) bool { return p.isLocal() && !p.mayMap() })
}

func costOfShared(size int) int {
	if size > hugeShared {
		return window
	}
	return sharedCost
}

func (s *Sender) progress() shm.Progress {
	s.mu.Lock()
	defer s.mu.Unlock()
	progress := shm.Progress{Confirmed: s.sequence, Seen: s.sequence}
	for _, p := range s.peers {
		if !p.mayMap() {
			continue
		}
		progress.Seen = min(progress.Seen, p.latest.GetSequence())
		if !p.lagging {
			progress.Confirmed = min(progress.Confirmed, p.latest.GetSequence())
		}
	}
	if time.Now().Before(s.taps.mapping) {
		progress.Grace = tapGrace
		if s.taps.answered {
			progress.Reserve = pendingBytes // the burst that a tap can take over the bus
		}
	}
	return progress
}
