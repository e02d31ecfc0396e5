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

// offer writes no more than the pipe holds until the child has begun to read, so
// that a line of any length can be taken back.
func (w *Writer) offer(line []byte, withdraw <-chan struct{}) (bool, error) {
	if w.tap.file == nil {
		return w.write(line)
	}
	offered, err := w.file.Write(line[:min(len(line), os.Getpagesize())])
	if err != nil {
		return false, err
	}
	unread := 0
	if err := w.awaitEmptyUnless(withdraw); errors.Is(err, os.ErrDeadlineExceeded) {
		unread = readNow(w.tap.file, make([]byte, offered))
	} else if err != nil {
		return false, err
	}
	if unread == offered {
		return false, nil
	}
	// The child has the start of the line, so it must get the rest.
	if rest := line[offered-unread:]; len(rest) > 0 {
		if _, err = w.file.Write(rest); err == nil {
			err = w.awaitEmpty()
		}
	}
	return err == nil, err
}

func (w *Writer) awaitEmptyUnless(withdraw <-chan struct{}) error {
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
	return err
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
