package serial

import (
	"context"
	"errors"
	"os"
	"time"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"
)

// drainPoll is how often Send asks whether its bytes have left. The kernel's own
// wait for that cannot be interrupted.
const drainPoll = 2 * time.Millisecond

// tty is a port on a descriptor of its own. The library's descriptor is inherited
// by children and cannot be woken from a write, so it only applies the settings.
type tty struct{ *os.File }

func open(name string, settings Settings) (Port, error) {
	file, err := os.OpenFile(name, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if errors.Is(err, unix.EBUSY) {
		return nil, errBusy
	}
	if err != nil {
		return nil, err
	}
	t := tty{file}
	if err := t.take(settings); err != nil {
		file.Close()
		return nil, err
	}
	return t, nil
}

// take locks with flock, which unlike TIOCEXCL binds root too, and ends with a killed owner.
func (t tty) take(settings Settings) error {
	err := t.control(func(fd int) error { return unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) })
	if errors.Is(err, unix.EWOULDBLOCK) {
		return errBusy
	}
	if err != nil {
		return err
	}
	// Not the last close of the port, so DTR stays up and a board is reset only once.
	configured, err := serial.Open(t.Name(), settings.mode())
	if err != nil {
		return err
	}
	return configured.Close()
}

func (t tty) control(call func(fd int) error) error {
	raw, err := t.SyscallConn()
	if err != nil {
		return err
	}
	var result error
	if err := raw.Control(func(fd uintptr) { result = call(int(fd)) }); err != nil {
		return err
	}
	return result
}

func (t tty) Send(ctx context.Context, data []byte) error {
	if err := t.SetWriteDeadline(time.Time{}); err != nil {
		return err
	}
	woken := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(woken)
		_ = t.SetWriteDeadline(time.Now()) // it fails only on a closed port
	})
	_, err := t.Write(data)
	if !stop() {
		<-woken
	}
	if err == nil {
		err = t.drain(ctx)
	}
	if err != nil && ctx.Err() != nil {
		_ = t.control(func(fd int) error { return unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCOFLUSH) })
		return context.Cause(ctx)
	}
	return err
}

func (t tty) drain(ctx context.Context) error {
	for {
		var queued uint32
		err := t.control(func(fd int) (err error) { queued, err = unix.IoctlGetUint32(fd, unix.TIOCOUTQ); return err })
		if err != nil || queued == 0 {
			return err
		}
		if err := sleep(ctx, drainPoll); err != nil {
			return err
		}
	}
}
