package serial

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// writeSlack is how much longer than its time on the wire a write may take.
	writeSlack = 500 * time.Millisecond
	// courtesy is how long an urgent write lets another go on.
	courtesy = 100 * time.Millisecond
)

var (
	errStalled     = errors.New("the device is not taking data")
	errInterrupted = errors.New("the write was cut short to make the device safe")
)

// Write sends data, and on a link of lines its line ending. Once begun it does not
// heed ctx, since half a command may mean something else.
func (l *Link) Write(ctx context.Context, data string) error { return l.write(ctx, data, nil) }

// write calls begin, under the link's lock, just before the first byte goes out.
func (l *Link) write(ctx context.Context, data string, begin func()) error {
	select {
	case l.writing <- struct{}{}:
		defer func() { <-l.writing }()
	case <-time.After(writeSlack):
		return fmt.Errorf("%w: serial port %s is busy with another write", ErrNotSent, l.options.Name)
	}
	if err := context.Cause(ctx); err != nil {
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}
	return l.send(data, begin)
}

// WriteUrgently is like [Link.Write], but cuts short a write that is in its way.
func (l *Link) WriteUrgently(data string) error {
	for {
		select {
		case l.writing <- struct{}{}:
			defer func() { <-l.writing }()
			return l.send(data, nil)
		case <-time.After(courtesy):
		}
		l.mu.Lock()
		if l.interrupt != nil {
			l.interrupt(errInterrupted)
		}
		l.mu.Unlock()
	}
}

func (l *Link) send(data string, begin func()) error {
	data += l.options.Ending
	if l.torn {
		data = l.options.Ending + data
	}
	ctx, interrupt := context.WithCancelCause(context.Background())
	defer interrupt(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, l.options.Settings.WireTime(len(data))+writeSlack, errStalled)
	defer cancel()

	l.mu.Lock()
	port, err := l.port, l.down
	if err == nil && time.Now().Before(l.bootedAt) {
		err = fmt.Errorf("serial port %s has just been opened, and boot_time is not over", l.options.Name)
	}
	if err == nil && begin != nil {
		begin()
	}
	l.interrupt = interrupt
	l.mu.Unlock()
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNotSent, err)
	}

	err = port.Send(ctx, []byte(data))
	if l.torn = err != nil; l.torn {
		return fmt.Errorf("writing to serial port %s: %w", l.options.Name, err)
	}
	return nil
}
