package pipe

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// tap is the writer's own read end of the pipe, or nil where there is no /proc.
type tap struct{ file *os.File }

func newTap(read, write *os.File) tap {
	raw, err := write.SyscallConn()
	if err != nil {
		return tap{}
	}
	// A pipe of one page is writable only when it is empty, which makes
	// "the child has read it" an event that can be waited for.
	if raw.Control(func(fd uintptr) { _, err = unix.FcntlInt(fd, unix.F_SETPIPE_SZ, os.Getpagesize()) }) != nil || err != nil {
		return tap{}
	}
	// Opened anew, since a copy would share its blocking mode with the child.
	file, _ := os.OpenFile(fmt.Sprintf("/proc/self/fd/%d", read.Fd()), os.O_RDONLY|unix.O_NONBLOCK, 0)
	return tap{file: file}
}

func (t tap) close() {
	if t.file != nil {
		_ = t.file.Close()
	}
}

func (w *Writer) awaitRead(line []byte, withdraw <-chan struct{}) (bool, error) {
	if w.tap.file == nil {
		return true, nil
	}
	done, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		select {
		case <-withdraw:
			_ = w.file.SetWriteDeadline(time.Now())
		case <-done:
		}
	}()
	err := w.awaitEmpty()
	close(done)
	<-watched
	_ = w.file.SetWriteDeadline(time.Time{})
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		return err == nil, err
	}

	unread := w.takeBack()
	if unread == len(line) {
		return false, nil
	}
	// The child has the start of the line, so it must get the rest.
	if _, err := w.file.Write(line[len(line)-unread:]); err != nil {
		return false, err
	}
	err = w.awaitEmpty()
	return err == nil, err
}

func (w *Writer) awaitEmpty() error {
	raw, err := w.file.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Write(func(fd uintptr) bool {
		// A poll, unlike an ioctl, also tells the kernel that someone waits.
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 0)
		for errors.Is(err, unix.EINTR) {
			ready, err = unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}, 0)
		}
		return ready > 0 || err != nil
	})
}

// takeBack empties the pipe in one read, and returns how much it held.
func (w *Writer) takeBack() (unread int) {
	if raw, err := w.tap.file.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { unread, _ = unix.Read(int(fd), make([]byte, os.Getpagesize())) })
	}
	return max(unread, 0)
}
