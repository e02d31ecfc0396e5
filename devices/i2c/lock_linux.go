package i2c

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

const (
	lockPoll     = 2 * time.Millisecond
	lockPatience = 5 * time.Second
	// turnstiles is the offset of the locks that make a queue, beyond every address.
	turnstiles = 0x100
)

// lock takes the chip until the device is closed. The lock is one byte of the device
// file, at the chip's address, so it needs no file of its own and dies with its process.
//
// Whoever is next in line holds a second lock while it waits. That keeps a process
// that reads without pause from taking the chip back each time.
func (d *device) lock(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, lockPatience,
		fmt.Errorf("other processes have kept it for %s: read it less often, or look for one that is frozen", lockPatience))
	defer cancel()
	chip := int64(d.address)
	for _, offset := range []int64{turnstiles + chip, chip} {
		if err := d.awaitLock(ctx, offset); err != nil {
			return err
		}
	}
	return d.setLock(unix.F_UNLCK, turnstiles+chip)
}

func (d *device) awaitLock(ctx context.Context, offset int64) error {
	for {
		if err := d.setLock(unix.F_WRLCK, offset); !errors.Is(err, unix.EAGAIN) {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(lockPoll):
		}
	}
}

func (d *device) setLock(kind int16, offset int64) error {
	return unix.FcntlFlock(d.file.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: kind, Start: offset, Len: 1})
}
