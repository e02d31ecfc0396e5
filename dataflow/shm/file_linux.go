package shm

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"

	"golang.org/x/sys/unix"

	pb "agentkit/proto/agentkit/v1"
)

// maxFile is more than any buffer needs, and fits an int on every machine.
const maxFile = 1 << 30

var pid = uint32(os.Getpid())

func name(id uint64) string { return fmt.Sprintf("agentkit-%016x", id) }

// create makes a buffer that cannot shrink, so that no mapping of it can fault.
func create(size int) (*file, error) {
	f := &file{pid: pid, id: rand.Uint64()}
	var err error
	if f.fd, err = unix.MemfdCreate(name(f.id), unix.MFD_CLOEXEC|unix.MFD_ALLOW_SEALING); err != nil {
		return nil, err
	}
	if err = unix.Ftruncate(f.fd, int64(size)); err == nil {
		_, err = unix.FcntlInt(uintptr(f.fd), unix.F_ADD_SEALS, unix.F_SEAL_SHRINK|unix.F_SEAL_GROW|unix.F_SEAL_SEAL)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f.mapped(size, unix.PROT_READ|unix.PROT_WRITE)
}

// open maps another process's buffer, read-only.
func open(d *pb.SharedBuffer) (*file, error) {
	// O_PATH opens nothing yet: a wrong descriptor might name a device or a pipe.
	place, err := unix.Open(fmt.Sprintf("/proc/%d/fd/%d", d.GetPid(), d.GetFd()), unix.O_PATH|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ESRCH) {
		return nil, errGone
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnable, err)
	}
	defer func() { _ = unix.Close(place) }()
	own := fmt.Sprintf("/proc/self/fd/%d", place)
	if target, _ := os.Readlink(own); target != "/memfd:"+name(d.GetId())+" (deleted)" {
		return nil, errGone
	}
	f := &file{pid: d.GetPid(), id: d.GetId()}
	if f.fd, err = unix.Open(own, unix.O_RDONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnable, err)
	}
	var stat unix.Stat_t
	seals, err := unix.FcntlInt(uintptr(f.fd), unix.F_GET_SEALS, 0)
	if err != nil || seals&unix.F_SEAL_SHRINK == 0 || unix.Fstat(f.fd, &stat) != nil || stat.Size > maxFile {
		f.close()
		return nil, errors.New("its shared memory is not sealed, or is too large")
	}
	return f.mapped(int(stat.Size), unix.PROT_READ)
}

func (f *file) mapped(size, access int) (_ *file, err error) {
	if size == 0 {
		return f, nil
	}
	if f.data, err = unix.Mmap(f.fd, 0, size, access, unix.MAP_SHARED); err != nil {
		f.close()
		return nil, fmt.Errorf("%w: %w", ErrUnable, err)
	}
	return f, nil
}

func (f *file) lockToRead() bool  { return f.flock(unix.LOCK_SH | unix.LOCK_NB) }
func (f *file) lockToWrite() bool { return f.flock(unix.LOCK_EX | unix.LOCK_NB) }
func (f *file) unlock()           { f.flock(unix.LOCK_UN) }

// flock never blocks, so the scheduler need not hear of it.
func (f *file) flock(how uintptr) bool {
	_, _, errno := unix.RawSyscall(unix.SYS_FLOCK, uintptr(f.fd), how, 0)
	return errno == 0
}

func (f *file) close() {
	if f.data != nil {
		_ = unix.Munmap(f.data)
	}
	_ = unix.Close(f.fd)
}
