// Package shm passes large payloads between the processes of one Linux machine without a copy.
//
// A buffer is a sealed memfd, which a reader opens through /proc. It has no name in any
// file system, so the kernel frees it when the last process lets go, however that ends.
//
// A reader holds a shared flock for as long as it reads, and the writer needs the exclusive
// one to begin a new generation. So no message, lost or late, can cause a torn read: a reader
// that comes too late finds another generation, and one that dies loses its lock.
package shm

import "encoding/binary"

// headerSize keeps a payload aligned as Arrow prefers.
const headerSize = 64

// header is the start of a buffer: its generation, and the size of its payload.
type header []byte

func (h header) read() (generation, size uint64) {
	return binary.LittleEndian.Uint64(h), binary.LittleEndian.Uint64(h[8:])
}

func (h header) write(generation, size uint64) {
	binary.LittleEndian.PutUint64(h, generation)
	binary.LittleEndian.PutUint64(h[8:], size)
}
