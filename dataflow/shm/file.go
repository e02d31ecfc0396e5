package shm

import (
	"errors"
	"sync"

	pb "agentkit/proto/agentkit/v1"
)

var (
	// ErrReused says that a message was overwritten before this reader came to it.
	ErrReused = errors.New("its shared memory has been used again")
	// ErrUnable says that this process lacks the right or the resources to map a buffer.
	ErrUnable = errors.New("its shared memory cannot be mapped")

	errGone = errors.New("its shared memory is not there: the sender has ended, or the descriptor is damaged")
)

// file is this process's own descriptor and mapping of one buffer.
type file struct {
	// pid is the writer's.
	pid  uint32
	id   uint64
	fd   int
	data []byte
}

func (f *file) describe(generation uint64) *pb.SharedBuffer {
	return &pb.SharedBuffer{Pid: f.pid, Fd: uint32(f.fd), Id: f.id, Generation: generation}
}

// Offer returns an empty buffer that lasts as long as this process, or nil if it can make none.
var Offer = sync.OnceValue(func() *pb.SharedBuffer {
	f, err := create(0)
	if err != nil {
		return nil
	}
	return f.describe(0)
})

// CanMap reports whether this process can read the buffers of the one that made an offer.
func CanMap(offer *pb.SharedBuffer) bool {
	f, err := open(offer)
	if err == nil {
		f.close()
	}
	return err == nil
}
