package shm

import (
	"bytes"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	pb "agentkit/proto/agentkit/v1"
)

const (
	// maxHolds and maxHeldBytes keep one reader from emptying a pool. They allow for a full
	// queue of the default size, the message being handled and the one that arrives.
	maxHolds     = 12
	maxHeldBytes = maxBytes / 2
	// sweepInterval is how long a mapping stays without use: at least once this, and at most twice.
	sweepInterval = time.Second
)

// Reader maps the buffers of one output. The zero Reader is ready, and is safe for concurrent use.
type Reader struct {
	mu               sync.Mutex
	mappings         map[uint64]*mapping
	holds, heldBytes int
	sweeping         *time.Timer
	closed           bool
}

type mapping struct {
	*file
	holds int
	// used is cleared by each sweep.
	used bool
}

// Hold keeps a payload from being overwritten or unmapped. It begins with one reference.
type Hold struct {
	reader     *Reader
	mapping    *mapping
	size       int
	references atomic.Int32
}

// Read returns a payload in place, read-only, and what holds it there. While the reader
// holds its share of the pool already, it returns a copy and no Hold.
func (r *Reader) Read(d *pb.SharedBuffer, size uint64) ([]byte, *Hold, error) {
	data, hold, crowded, err := r.hold(d, size)
	if !crowded {
		return data, hold, err
	}
	defer hold.Release()
	return bytes.Clone(data), nil, nil
}

func (r *Reader) hold(d *pb.SharedBuffer, size uint64) (data []byte, hold *Hold, crowded bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	m, err := r.find(d)
	if err != nil {
		return nil, nil, false, err
	}
	if len(m.data) < headerSize || size > uint64(len(m.data)-headerSize) {
		return nil, nil, false, fmt.Errorf("its descriptor is damaged: %d bytes do not fit its shared memory", size)
	}
	if m.holds == 0 && !m.lockToRead() {
		return nil, nil, false, ErrReused
	}
	switch generation, written := header(m.data).read(); {
	case generation > d.GetGeneration():
		err = ErrReused
	case generation != d.GetGeneration() || written != size:
		err = fmt.Errorf("its descriptor is damaged: it names %d bytes of generation %d, and its shared memory holds %d of generation %d",
			size, d.GetGeneration(), written, generation)
	}
	if err != nil {
		if m.holds == 0 {
			m.unlock()
		}
		return nil, nil, false, err
	}
	hold = &Hold{reader: r, mapping: m, size: int(size)}
	hold.references.Store(1)
	m.holds, r.holds, r.heldBytes = m.holds+1, r.holds+1, r.heldBytes+hold.size
	end := headerSize + hold.size
	return m.data[headerSize:end:end], hold, r.holds > maxHolds || r.heldBytes > maxHeldBytes, nil
}

func (r *Reader) find(d *pb.SharedBuffer) (*mapping, error) {
	if r.closed {
		return nil, ErrReused
	}
	m := r.mappings[d.GetId()]
	if m == nil {
		if len(r.mappings) >= MaxBuffers {
			r.unmap(func(*mapping) bool { return true })
		}
		f, err := open(d)
		if err != nil {
			return nil, err
		}
		if r.mappings == nil {
			r.mappings = map[uint64]*mapping{}
		}
		m = &mapping{file: f}
		r.mappings[d.GetId()] = m
	}
	m.used = true
	if r.sweeping == nil {
		r.sweeping = time.AfterFunc(sweepInterval, r.sweep)
	}
	return m, nil
}

// sweep is what frees the memory of a writer that has died.
func (r *Reader) sweep() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unmap(func(m *mapping) bool { return !m.used })
	for _, m := range r.mappings {
		m.used = false
	}
	if r.sweeping = nil; len(r.mappings) > 0 && !r.closed {
		r.sweeping = time.AfterFunc(sweepInterval, r.sweep)
	}
}

// unmap spares the mappings that are held.
func (r *Reader) unmap(unneeded func(*mapping) bool) {
	for id, m := range r.mappings {
		if m.holds == 0 && unneeded(m) {
			m.close()
			delete(r.mappings, id)
		}
	}
}

// Close unmaps every buffer, those that are held when they are released.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.sweeping != nil {
		r.sweeping.Stop()
	}
	r.unmap(func(*mapping) bool { return true })
}

// Retain adds a reference. The caller must have one.
func (h *Hold) Retain() { h.references.Add(1) }

// Release drops a reference. After the last, the payload must not be touched. A nil Hold does nothing.
func (h *Hold) Release() {
	if h == nil || h.references.Add(-1) != 0 {
		return
	}
	r, m := h.reader, h.mapping
	r.mu.Lock()
	defer r.mu.Unlock()
	r.holds, r.heldBytes = r.holds-1, r.heldBytes-h.size
	if m.holds--; m.holds == 0 {
		m.unlock()
	}
	if r.closed {
		r.unmap(func(*mapping) bool { return true })
	}
}
