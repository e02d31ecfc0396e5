package bus

import (
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// poller is an epoll set. Of the sets that hold a socket, the kernel wakes only the first in
// which a thread waits, or else all.
type poller struct {
	file *os.File
	raw  syscall.RawConn
	// alarm is an eventfd, in a poller that is no bell.
	alarm  *os.File
	events [8]unix.EpollEvent
}

func makePoller(inRuntime bool) (*poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(fd, inRuntime) // which is how NewFile decides
	p := &poller{file: os.NewFile(uintptr(fd), "epoll")}
	p.raw, _ = p.file.SyscallConn() // fails only for a nil file
	return p, nil
}

// newBell returns a poller for [poller.onRing].
func newBell() (*poller, error) { return makePoller(true) }

// onRing calls heard at once, and then whenever a socket has news, until that returns false.
func (p *poller) onRing(heard func() bool) {
	_ = p.raw.Read(func(uintptr) bool { return !heard() })
}

// newPoller returns a poller for [poller.wait].
func newPoller() (*poller, error) {
	p, err := makePoller(false)
	if err != nil {
		return nil, err
	}
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC)
	if err == nil {
		p.alarm = os.NewFile(uintptr(fd), "eventfd")
		err = p.watch(fd, unix.EPOLLIN|unix.EPOLLET) // each write is an edge, so it is never read
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// add does nothing on a nil poller. A socket leaves the set when it is closed.
func (p *poller) add(fd int) error {
	if p == nil {
		return nil
	}
	return p.watch(fd, unix.EPOLLIN|unix.EPOLLEXCLUSIVE)
}

func (p *poller) watch(fd int, events uint32) (err error) {
	if closed := p.raw.Control(func(own uintptr) {
		err = unix.EpollCtl(int(own), unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)})
	}); closed != nil {
		return closed
	}
	return err
}

// wait blocks its thread, and appends the descriptors that are ready. It reports whether it ended before
// the limit. It is for one goroutine. The caller must see to each socket, since no bell may have rung.
func (p *poller) wait(limit time.Duration, ready []int) (_ []int, early bool) {
	_ = p.raw.Control(func(own uintptr) {
		n, err := unix.EpollWait(int(own), p.events[:], int(limit.Milliseconds()))
		for _, event := range p.events[:max(n, 0)] {
			ready = append(ready, int(event.Fd))
		}
		early = n > 0 || err == unix.EINTR
	})
	return ready, early
}

// interrupt ends the current wait, or the next.
func (p *poller) interrupt() { _, _ = p.alarm.Write([]byte{1, 0, 0, 0, 0, 0, 0, 0}) }

func (p *poller) close() {
	if p != nil {
		_ = p.file.Close()
		_ = p.alarm.Close()
	}
}
