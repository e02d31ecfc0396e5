package shm

import (
	"math/bits"
	"slices"
	"sync"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

const (
	// MaxBuffers and maxBytes bound one pool.
	MaxBuffers = 64
	maxBytes   = 1 << 30
	// spareBuffers is how large a pool grows for the sake of readers that are not waited for.
	spareBuffers = 16
	// poolIdle is how long a pool keeps a buffer that it has no use for.
	poolIdle = 5 * time.Second
)

// Progress says which messages no reader has yet to come for.
type Progress struct {
	// Confirmed is the last message that every reader that is waited for has locked, or given up.
	Confirmed uint64
	// Seen is the same for all readers that answer.
	Seen uint64
	// Grace is how long those that never answer are given.
	Grace time.Duration
	// Reserve is the size up to which the pool keeps to Grace, even if it then has no buffer to lend.
	Reserve int
}

// Pool holds the buffers of one output. It is safe for concurrent use.
type Pool struct {
	progress func() Progress

	mu sync.Mutex
	// idle are those not on loan, in the order of their return.
	idle         []*Buffer
	count, bytes int
	trimming     *time.Timer
	closed       bool
}

// Buffer is on loan from [Pool.Take] until [Pool.Put].
type Buffer struct {
	// Data is the place for the payload. It holds what an earlier use left.
	Data []byte

	file       *file
	generation uint64
	// sequence is that of the message in it, or 0.
	sequence uint64
	returned time.Time
}

// Descriptor names the buffer's current use.
func (b *Buffer) Descriptor() *pb.SharedBuffer { return b.file.describe(b.generation) }

func (b *Buffer) capacity() int { return len(b.file.data) - headerSize }

// NewPool returns an empty pool. It holds no lock while it calls progress.
func NewPool(progress func() Progress) *Pool { return &Pool{progress: progress} }

// Take lends a buffer that nobody reads. It never waits, and returns nil if it has none and can make none.
func (p *Pool) Take(size int) *Buffer {
	progress, now := p.progress(), time.Now()
	recent := func(b *Buffer) bool { return b.sequence > 0 && now.Sub(b.returned) < progress.Grace }
	spare := func(b *Buffer) bool {
		return b.sequence <= progress.Confirmed && (p.bytes >= progress.Reserve || !recent(b))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return nil
	}
	// The latest is still in the processor's cache, and taking it lets the others be trimmed.
	for i, b := range slices.Backward(p.idle) {
		if b.sequence <= progress.Seen && !recent(b) && b.begin(size) {
			return p.remove(i)
		}
	}
	capacity := capacityFor(size)
	if p.count >= spareBuffers || !p.hasRoom(capacity) {
		for i, b := range p.idle {
			if spare(b) && b.begin(size) {
				return p.remove(i)
			}
		}
	}
	p.discard(func(b *Buffer) bool { return !p.hasRoom(capacity) && spare(b) && b.unread() })
	if !p.hasRoom(capacity) {
		return nil
	}
	f, err := create(headerSize + capacity)
	if err != nil {
		return nil
	}
	b := &Buffer{file: f}
	if !b.begin(size) {
		f.close()
		return nil
	}
	p.count, p.bytes = p.count+1, p.bytes+capacity
	return b
}

// capacityFor adds up to a quarter, so that payloads of about one size share buffers.
func capacityFor(size int) int {
	step := 1 << max(0, bits.Len(uint(size))-3)
	return (size + step - 1) / step * step
}

func (p *Pool) hasRoom(capacity int) bool {
	return p.count < MaxBuffers && capacity <= maxBytes-p.bytes
}

func (p *Pool) remove(i int) *Buffer {
	b := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return b
}

// begin starts a new generation, if the buffer suits size and nobody reads it.
func (b *Buffer) begin(size int) bool {
	if size > b.capacity() || size < b.capacity()/2 || !b.file.lockToWrite() {
		return false
	}
	b.generation++
	header(b.file.data).write(b.generation, uint64(size))
	b.file.unlock()
	b.Data = b.file.data[headerSize : headerSize+size : headerSize+size]
	return true
}

func (b *Buffer) unread() bool {
	defer b.file.unlock()
	return b.file.lockToWrite()
}

// Put ends a loan. Sequence is that of the message which was sent in the buffer, or 0 if none was.
func (p *Pool) Put(b *Buffer, sequence uint64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b.Data, b.sequence, b.returned = nil, sequence, time.Now()
	p.idle = append(p.idle, b)
	if p.closed {
		p.discard(func(*Buffer) bool { return true })
	} else if p.trimming == nil {
		p.trimming = time.AfterFunc(poolIdle, p.trim)
	}
}

// trim also lets go of buffers that a reader has kept. They last for as long as it maps them.
func (p *Pool) trim() {
	confirmed := p.progress().Confirmed
	p.mu.Lock()
	defer p.mu.Unlock()
	p.discard(func(b *Buffer) bool { return b.sequence <= confirmed && time.Since(b.returned) >= poolIdle })
	if p.trimming = nil; len(p.idle) > 0 {
		p.trimming = time.AfterFunc(poolIdle/2, p.trim)
	}
}

func (p *Pool) discard(unneeded func(*Buffer) bool) {
	p.idle = slices.DeleteFunc(p.idle, func(b *Buffer) bool {
		if !unneeded(b) {
			return false
		}
		p.count, p.bytes = p.count-1, p.bytes-b.capacity()
		b.file.close()
		return true
	})
}

// Close lets go of every buffer, of those on loan when they come back. Readers keep what they hold.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closed = true
	if p.trimming != nil {
		p.trimming.Stop()
	}
	p.discard(func(*Buffer) bool { return true })
}
